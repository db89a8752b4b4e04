"""The columns of a table that was made elsewhere: their names, and their values as arrays."""

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from simstudy.config.study import FIELDS
from simstudy.errors import DataError, suggest
from simstudy.store.rows import Floats

# The names that broom and rsimsum's data sets use, in lower case and with "_" for ".".
OTHER_NAMES = {
    "estimator": ("method", "model"),
    "replication": ("dataset", "rep", "i"),
    "estimand": ("term",),
    "estimate": ("b", "theta"),
    "se": ("std_error",),
    "df": (),
    "lower": ("conf_low",),
    "upper": ("conf_high",),
    "p_value": (),
}


def with_our_names(frame: pd.DataFrame, kept: list[str]) -> pd.DataFrame:
    """A view in which each column that the table lacks is found under another name, if not one of `kept`."""
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"The table must be a pandas DataFrame, not a {type(frame).__name__}.")
    if frame.columns.has_duplicates:
        raise DataError(f"The table has two columns named {frame.columns[frame.columns.duplicated()][0]!r}.")
    spellings = {name: str(name).strip().lower().replace(".", "_") for name in frame if name not in kept}
    renamed = {}
    for ours, others in OTHER_NAMES.items():
        found = [name for name, spelling in spellings.items() if spelling == ours]
        found = found or [name for name, spelling in spellings.items() if spelling in others]
        if ours in frame or not found:
            continue
        if len(found) > 1:
            raise DataError(
                f"Both {found[0]!r} and {found[1]!r} could be the {ours}. Rename one to {ours!r}."
            )
        renamed[found[0]] = ours
    view = frame.copy(deep=False)
    view.columns = pd.Index([renamed.get(name, name) for name in frame])
    return view


def result_columns(frame: pd.DataFrame, losses: list[str], groups: list[str]) -> dict[str, Floats]:
    """The returned fields that the table has, and the losses."""
    if taken := set(losses) & set(FIELDS):
        raise DataError(f"losses cannot name {min(taken)!r}, which is a returned field. Rename that column.")
    fields = [name for name in FIELDS if name in frame and name not in groups]
    columns = {name: numbers(frame, name) for name in [*losses, *fields]}
    if columns.keys() <= {"se", "df"}:
        raise DataError(
            "The table needs a column 'estimate', 'lower', 'upper' or 'p_value', or one named in losses=[…]. "
            f"It has {', '.join(map(str, frame.columns))}."
        )
    rules = {}
    if "se" in columns:
        rules["'se' is negative"] = columns["se"] < 0
    if "df" in columns:
        rules["'df' is not above 0"] = columns["df"] <= 0
    if "p_value" in columns:
        rules["'p_value' lies outside [0, 1]"] = (columns["p_value"] < 0) | (columns["p_value"] > 1)
    if "lower" in columns and "upper" in columns:
        rules["'lower' is above 'upper'"] = columns["lower"] > columns["upper"]
    for fault, rows in rules.items():
        if rows.any():
            raise DataError(f"{fault} in row {frame.index[rows.argmax()]}. Mend it, or mark it with NaN.")
    return columns


def numbers(frame: pd.DataFrame, name: str) -> Floats:
    require(frame, name)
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


def require(frame: pd.DataFrame, name: str) -> None:
    if name not in frame:
        raise DataError(f"The table has no column {name!r}. {suggest(str(name), map(str, frame.columns))}")
