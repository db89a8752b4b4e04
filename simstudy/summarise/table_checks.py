"""What `summarize` and `from_table` ask of a table, and the messages for one that falls short."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable, is_list_like

from simstudy.config.study import FIELDS
from simstudy.errors import ConfigError, DataError, suggest
from simstudy.plan.analysis import check_null_value
from simstudy.plan.options import spelled
from simstudy.store.manifest import Manifest
from simstudy.summarise.frames import SUMMARY
from simstudy.summarise.levels import null_cells
from simstudy.summarise.table_columns import require

_KEYS = ["estimator", "replication"]
_NUMBER_DATA_SETS = "The column `replication` must number the data sets, and not the rows."


def check_labels(frame: pd.DataFrame, groups: list[str]) -> None:
    for name in _KEYS:
        if name not in frame:
            raise DataError(
                f"The table needs a column {name!r}, and has {', '.join(map(str, frame.columns)) or 'none'}. "
                f"Rename one with frame.rename(columns={{'…': {name!r}}})."
            )
    for name in _keys(frame):
        if name not in groups and (missing := int(frame[name].isna().sum())):
            raise DataError(f"Column {name!r} is empty in {missing} of the rows. Fill or drop them.")
    if frame.empty:
        raise DataError("The table has no rows.")
    for name in groups:
        require(frame, name)
        if name in _KEYS or name in SUMMARY:
            raise DataError(f"by cannot name {name!r}, which has a meaning of its own. Drop or rename it.")


def checked_settings(level: Any, alpha: Any, null_value: Any, null_when: Any, reference: Any) -> Manifest:
    """A manifest with these settings, and no design yet."""
    alphas = list(alpha) if is_list_like(alpha) else [] if alpha is None else [alpha]
    for key, value, example in (("level", level, 0.95), *(("alpha", each, 0.01) for each in alphas)):
        if not (_is_finite(value) and 0 < value < 1):
            raise DataError(f"{key} must lie between 0 and 1, like {example}, not {value!r}.")
    if not _are_finite(null_value):
        raise DataError(f"null_value must be a finite number, or one for each estimand, not {null_value!r}.")
    if not isinstance(null_when, Mapping | None):
        raise DataError(f'null_when must be a mapping, such as {{"delta": 0}}, not {null_when!r}.')
    return Manifest(
        name="table",
        cells=[],
        parameters=[],
        sizes=[],
        estimators=[],
        metrics=[],
        level=float(level),
        alpha=list(dict.fromkeys(map(float, alphas))),
        null_value={str(name): float(value) for name, value in null_value.items()}
        if isinstance(null_value, Mapping)
        else float(null_value),
        null_when={name: spelled(value) for name, value in (null_when or {}).items()},
        reference=None if reference is None else str(reference),
    )


def check_truth(truth: object, estimands: Sequence[str | None]) -> None:
    if not (truth is None or isinstance(truth, str) or _are_finite(truth)):
        raise DataError(
            f"truth must be a finite number, one for each estimand, or a column's name, not {truth!r:.60}."
        )
    for name in map(str, truth) if isinstance(truth, Mapping) else ():
        if name not in estimands:
            raise DataError(
                f"truth names {name!r}, which is no estimand. {suggest(name, filter(None, estimands))}"
            )


def check_names(manifest: Manifest) -> None:
    """The settings may name only what the table has."""
    if manifest.reference is not None and manifest.reference not in manifest.estimators:
        hint = suggest(manifest.reference, manifest.estimators)
        raise DataError(f"There is no estimator {manifest.reference!r}. {hint}")
    try:
        check_null_value(manifest.null_value, (cell.quantity for cell in manifest.cells))
        if manifest.null_when:
            null_cells(manifest)
    except ConfigError as error:
        raise DataError(str(error)) from None


def check_not_sparse(shape: tuple[int, ...], rows: int) -> None:
    """`shape` counts a cell's estimands, estimators and replications."""
    if math.prod(shape) > max(20 * rows, 1_000_000):
        raise DataError(f"Few of the table's rows share a replication. {_NUMBER_DATA_SETS}")


def check_shared(present: np.ndarray, estimators: list[str]) -> None:
    """`present` says which replications each of a cell's estimators has."""
    shares = present[:, present.sum(axis=0) > 1].any(axis=1)
    if len(estimators) > 1 and not shares.all():
        raise DataError(
            f"Estimator {estimators[shares.argmin()]!r} shares no replication with the others of its cell. "
            f"{_NUMBER_DATA_SETS} If each estimator had its own data, summarise them one at a time."
        )


def check_one_cell(frame: pd.DataFrame) -> None:
    """Replications numbered straight through several cells leave no repeats to give the cells away."""
    factors = _factors(frame)
    if factors and not frame.duplicated(_keys(frame)).any():
        of_replication = frame[factors].groupby(frame["replication"].to_numpy()).nunique().max() <= 1
        if found := [name for name in factors if of_replication[name]]:
            raise DataError(
                f"The table seems to hold several cells. Pass by={found} to summarise each, "
                "or by=[] to pool them."
            )


def repeated_rows(cell: pd.DataFrame) -> DataError:
    estimator, replication = cell.loc[cell.duplicated(_keys(cell)).to_numpy(), _KEYS].astype(object).iloc[0]
    factors = _factors(cell)
    remedy = (
        f"Name the columns that tell cells apart, as in by={factors}." if factors else "Drop the repeats."
    )
    return DataError(f"Estimator {estimator!r} has replication {replication} twice in one cell. {remedy}")


def _factors(frame: pd.DataFrame) -> list[str]:
    """The other columns whose values recur, as those of a design's factors do."""
    others = [name for name in frame if name not in (*_keys(frame), *FIELDS, "error", "warning")]
    # A column of lists or arrays cannot be counted, and is no factor.
    others = [name for name in others if frame[name].dtype != object or frame[name].map(is_hashable).all()]
    most = max(2, frame["replication"].nunique() // 2) if others else 0
    return [name for name in others if 1 < frame[name].nunique() <= most]


def _keys(frame: pd.DataFrame) -> list[str]:
    """The columns that tell the rows of a cell apart."""
    return [*_KEYS, "estimand"] if "estimand" in frame else _KEYS


def _are_finite(values: object) -> bool:
    return all(map(_is_finite, values.values() if isinstance(values, Mapping) else [values]))


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and bool(np.isfinite(float(value)))
