"""What `summarize` asks of a table, and the messages for one that falls short."""

from numbers import Real

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_hashable, is_numeric_dtype

from simstudy.config.study import FIELDS
from simstudy.errors import DataError, suggest
from simstudy.store.rows import Floats
from simstudy.summarise.frames import SUMMARY

_KEYS = ["estimator", "replication"]


def check_labels(frame: pd.DataFrame, groups: list[str]) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"summarize takes a pandas DataFrame, not a {type(frame).__name__}.")
    if frame.columns.has_duplicates:
        raise DataError(f"The table has two columns named {frame.columns[frame.columns.duplicated()][0]!r}.")
    for name in _KEYS:
        if name not in frame:
            raise DataError(
                f"The table needs a column {name!r}, and has {', '.join(map(str, frame.columns)) or 'none'}. "
                f"Rename one with frame.rename(columns={{'…': {name!r}}})."
            )
        if missing := int(frame[name].isna().sum()):
            raise DataError(f"Column {name!r} is empty in {missing} of the rows. Fill or drop them.")
    if frame.empty:
        raise DataError("The table has no rows.")
    for name in groups:
        _require(frame, name)
        if name in _KEYS or name in SUMMARY:
            raise DataError(f"by cannot name {name!r}, which has a meaning of its own. Drop or rename it.")


def check_settings(truth: object, level: object, null_value: object) -> None:
    if not (truth is None or isinstance(truth, str) or _is_finite(truth)):
        raise DataError(f"truth must be a finite number or a column's name, not {truth!r:.60}.")
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise DataError(f"level must lie between 0 and 1, like 0.95, not {level!r}.")
    if not _is_finite(null_value):
        raise DataError(f"null_value must be a finite number, not {null_value!r}.")


def result_columns(frame: pd.DataFrame, losses: list[str]) -> dict[str, Floats]:
    """The returned fields that the table has, and the losses."""
    if taken := set(losses) & set(FIELDS):
        raise DataError(f"losses cannot name {min(taken)!r}, which is a returned field. Rename that column.")
    columns = {name: numbers(frame, name) for name in [*losses, *(name for name in FIELDS if name in frame)]}
    if columns.keys() <= {"se"}:
        raise DataError(
            "The table needs a column 'estimate', 'lower', 'upper' or 'p_value', or one named in losses=[…]. "
            f"It has {', '.join(map(str, frame.columns))}."
        )
    rules = {}
    if "se" in columns:
        rules["'se' is negative"] = columns["se"] < 0
    if "p_value" in columns:
        rules["'p_value' lies outside [0, 1]"] = (columns["p_value"] < 0) | (columns["p_value"] > 1)
    if "lower" in columns and "upper" in columns:
        rules["'lower' is above 'upper'"] = columns["lower"] > columns["upper"]
    for fault, rows in rules.items():
        if rows.any():
            raise DataError(f"{fault} in row {frame.index[rows.argmax()]}. Mend it, or mark it with NaN.")
    return columns


def numbers(frame: pd.DataFrame, name: str) -> Floats:
    _require(frame, name)
    column = frame[name]
    if not is_numeric_dtype(column):
        column = pd.to_numeric(column.astype(object), errors="coerce")
        if len(text := frame[name][column.isna() & frame[name].notna()]):
            raise DataError(
                f"Column {name!r} must hold numbers, but row {text.index[0]} has {text.iloc[0]!r}."
            )
    return column.to_numpy(dtype=float, na_value=np.nan)


def has_reason(frame: pd.DataFrame) -> np.ndarray:
    """The rows that an `error` column marks as failed. One of numbers means something else."""
    if "error" not in frame or (is_numeric_dtype(frame["error"]) and not is_bool_dtype(frame["error"])):
        return np.zeros(len(frame), dtype=bool)
    return (frame["error"].notna() & ~frame["error"].isin(["", False])).to_numpy(dtype=bool)


def check_one_cell(frame: pd.DataFrame) -> None:
    """Replications numbered straight through several cells leave no repeats to give the cells away."""
    factors = _factors(frame)
    if factors and not frame.duplicated(_KEYS).any():
        of_replication = frame[factors].groupby(frame["replication"].to_numpy()).nunique().max() <= 1
        if found := [name for name in factors if of_replication[name]]:
            raise DataError(
                f"The table seems to hold several cells. Pass by={found} to summarise each, "
                "or by=[] to pool them."
            )


def repeated_rows(cell: pd.DataFrame) -> DataError:
    estimator, replication = cell.loc[cell.duplicated(_KEYS).to_numpy(), _KEYS].astype(object).iloc[0]
    factors = _factors(cell)
    remedy = (
        f"Name the columns that tell cells apart, as in by={factors}." if factors else "Drop the repeats."
    )
    return DataError(f"Estimator {estimator!r} has replication {replication} twice in one cell. {remedy}")


def _factors(frame: pd.DataFrame) -> list[str]:
    """The other columns whose values recur, as those of a design's factors do."""
    others = [name for name in frame if name not in (*_KEYS, *FIELDS, "error", "warning")]
    # A column of lists or arrays cannot be counted, and is no factor.
    others = [name for name in others if frame[name].dtype != object or frame[name].map(is_hashable).all()]
    most = max(2, frame["replication"].nunique() // 2) if others else 0
    return [name for name in others if 1 < frame[name].nunique() <= most]


def _require(frame: pd.DataFrame, name: str) -> None:
    if name not in frame:
        raise DataError(f"The table has no column {name!r}. {suggest(str(name), map(str, frame.columns))}")


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and bool(np.isfinite(float(value)))
