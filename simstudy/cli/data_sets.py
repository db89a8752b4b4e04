"""Showing and saving the data set of a replay."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simstudy.errors import ConfigError
from simstudy.store.files import replacing
from simstudy.summarise.spreadsheet import write_csv


def show_data(data: tuple[Any, ...], save: Path | None) -> None:
    """Done before the estimator runs, in case it kills the process."""
    arrays = _named(data)
    for name, values in arrays.items():
        print(f"{name} = {np.array2string(values, threshold=200, separator=', ', prefix=f'{name} = ')}")
    if save is not None:
        _save(arrays, save)
        print(f"Saved the data to {save}")
    print(flush=True)


def _named(data: tuple[Any, ...]) -> dict[str, np.ndarray]:
    names = "xy" if len(data) <= 2 else [f"x{position + 1}" for position in range(len(data))]
    arrays: dict[str, np.ndarray] = {}
    for name, part in zip(names, data, strict=False):
        if isinstance(part, Mapping | pd.DataFrame):
            prefix = f"{name}." if len(data) > 1 else ""
            arrays |= {f"{prefix}{key}": np.asarray(part[key]) for key in part}
        else:
            arrays[name] = np.asarray(part)
    return arrays


def _save(arrays: dict[str, Any], path: Path) -> None:
    if path.exists():
        raise ConfigError(f"{path} exists, and is left as it is. Save under another name.")
    if path.suffix not in (".csv", ".npz"):
        raise ConfigError(f"Cannot save as {path.name}. End the name with .csv or .npz.")
    try:
        if path.suffix == ".csv":
            write_csv(pd.DataFrame(_columns(arrays)), path)
        else:
            with replacing(path) as temporary:
                np.savez(temporary, **arrays)
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _columns(arrays: dict[str, np.ndarray]) -> dict[str, pd.Series]:
    """A column a sample, or several for a matrix. A short one ends in blanks."""
    columns = {}
    for name, values in arrays.items():
        matrix = np.atleast_1d(values).reshape(len(np.atleast_1d(values)), -1)
        for position, column in enumerate(matrix.T, start=1):
            columns[name if values.ndim < 2 else f"{name}_{position}"] = pd.Series(column)
    return columns
