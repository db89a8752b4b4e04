"""The keys `design` and `sizes`, as rows of values by name."""

import itertools
import math
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from simstudy.config import limits
from simstudy.config.study import DesignRow
from simstudy.errors import ConfigError, DataError


def design_rows(design: Any) -> tuple[DesignRow, ...]:
    """From a list of mappings, a data file or a DataFrame."""
    if design is None:
        return ()
    if isinstance(design, str | PathLike):
        from simstudy.datafile.design import read_design

        try:
            rows, numbers = read_design(design)
        except DataError as error:
            raise ConfigError(f"design: {error}") from None
        places = [f"Row {number} of {design}" for number in numbers]
    elif isinstance(design, list | tuple) or hasattr(design, "columns"):
        limits.refuse_above(limits.MAX_CELLS, len(design), "rows of the design")
        rows = _frame_rows(design) if hasattr(design, "columns") else list(design)
        places = [f"Row {number} of the design" for number in range(1, len(rows) + 1)]
    else:
        raise ConfigError(f"design must be a list of mappings, a file or a DataFrame; got {design!r:.100}.")
    if not rows:
        raise ConfigError("design has no rows. Give at least one, or leave the key out.")
    for row, place in zip(rows, places, strict=True):
        if not isinstance(row, Mapping):
            raise ConfigError(f"{place} is {row!r:.100}. Write a mapping, such as {{n: 20, shift: 0.5}}.")
    return tuple(DesignRow(_values(row), place) for row, place in zip(rows, places, strict=True))


def crossed(lists: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every combination of a mapping's lists, as for `sizes: {total: [100, 200], prevalence: 0.2}`."""
    values = [
        each if isinstance(each, list | tuple | range | np.ndarray) else [each] for each in lists.values()
    ]
    limits.refuse_above(limits.MAX_CELLS, math.prod(map(len, values)), "sizes")
    return [_values(dict(zip(lists, combination, strict=True))) for combination in itertools.product(*values)]


def _frame_rows(frame: Any) -> list[dict[str, Any]]:
    if len(set(frame.columns)) < len(frame.columns):
        raise ConfigError("design has two columns of one name. Rename one.")
    # As objects, whole numbers stay whole beside a column of floats.
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _values(row: Mapping[Any, Any]) -> dict[str, Any]:
    """An empty cell leaves the value to the scenario."""
    return {
        str(name): value.item() if isinstance(value, np.generic) else value
        for name, value in row.items()
        if value is not None
    }
