"""A column as numbers, whichever decimal mark it uses. Missing values become NaN."""

import re
import string
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

from simstudy.datafile.header import HEAD_ROWS
from simstudy.datafile.table import PADDING, TEXT, DataColumn, folded
from simstudy.errors import DataError

STATA_MISSING = (".", *(f".{letter}" for letter in string.ascii_lowercase))
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", *STATA_MISSING)
SPACES = " \u00a0\u202f'’"
SIGNS = "%$€£¥"
GROUPING = {".": "," + SPACES, ",": "." + SPACES}
WHOLE = "([0-9]+|[1-9][0-9]{0,2}([%s][0-9]{3})+)"
PREFIX = f"([+−-]?([{SIGNS}][{SPACES}]?)?|[{SIGNS}][{SPACES}]?[+−-])"
SUFFIX = f"(e[+−-]?[0-9]+)?([{SPACES}]?[{SIGNS}])?"
NUMBER = {
    mark: f"{PREFIX}(({WHOLE % group}([{mark}][0-9]*)?|[{mark}][0-9]+){SUFFIX}|inf|infinity)$"
    for mark, group in GROUPING.items()
}
HOLDS_TEXT = "it holds text"
FRACTIONS = (float, np.floating, Decimal)
LIMIT = re.compile(r"([<>]=?|[≤≥])\s*([+-]?[\d.,]+|l+o[dq]|ulo[dq])", re.IGNORECASE)


class NotNumbers(DataError):
    """A column that cannot be read as numbers. `reason` says why, for a list of skipped columns."""

    def __init__(self, column: DataColumn, fault: str, remedy: str = "", *, reason: str = "") -> None:
        super().__init__(f"Column {column.name!r}: {fault}. {remedy}".strip())
        self.reason = reason or fault


def is_number(text: str) -> bool:
    return bool(_fitting_marks(text))


def _fitting_marks(text: str) -> list[str]:
    """The decimal marks with which `text` is a number."""
    return [mark for mark, pattern in NUMBER.items() if re.match(pattern, text.strip(PADDING).lower())]


def implied_decimal(frame: pd.DataFrame, delimiter: str) -> str | None:
    """The decimal mark of the first cells that can be read one way only, or None if they disagree.

    Without such cells it is a point, unless 1.234 may be thousands: between semicolons, or beside 987.
    """
    head = {cell for cell in frame.head(HEAD_ROWS).to_numpy(object).flat if isinstance(cell, str)}
    if marks := {marks[0] for marks in map(_fitting_marks, head) if len(marks) == 1}:
        return marks.pop() if len(marks) == 1 else None
    if delimiter in ",;":
        return "." if delimiter == "," else None
    for _, cells in frame.select_dtypes([object, "string"]).items():
        text = cells.astype(TEXT).str.strip(PADDING + SIGNS + "+-")
        if _matches(text, r"[1-9]\d{0,2}\.\d{3}$").any() and _matches(text, r"\d+$").any():
            return None
    return "."


def numbers(column: DataColumn) -> np.ndarray:
    """The column as floats. True and false are 1 and 0, and ratings 1, 2, …; other text is refused."""
    cells = column.cells
    if column.categories:
        return _from_ratings(column)
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float, na_value=np.nan)
    kind = pd.api.types.infer_dtype(cells)
    if kind == "string":
        return _from_text(column, column.texts())
    if kind.startswith(("date", "time", "period", "bytes")):
        raise NotNumbers(column, f"its values are of type {kind}, not numbers")
    # Numbers that are stored among text have no decimal mark to misread, so 0 stands in for them.
    stored = np.array([cell if isinstance(cell, FRACTIONS) else np.nan for cell in cells], dtype=float)
    written = np.isnan(stored)
    return np.where(written, _from_text(column, column.texts().where(written, "0")), stored)


def _from_text(column: DataColumn, text: pd.Series) -> np.ndarray:
    if (plain := _plain(text, column.decimal)) is not None:
        return plain
    text = text.str.strip(PADDING).str.lower()
    text = text.mask(text.isin(MISSING))
    if (plain := _plain(text, column.decimal)) is not None:
        return plain
    if text.dropna().isin(["true", "false"]).all():
        return text.eq("true").to_numpy(float, na_value=np.nan)
    mark = _decimal_mark(column, text)
    scale = 100 if _common_sign(column, text) == "%" else 1
    bare = text.str.replace(f"[{GROUPING[mark]}{SIGNS}]", "", regex=True).str.replace("−", "-")
    return _floats(bare.str.replace(mark, ".")) / scale


def _plain(text: pd.Series, decimal: str | None) -> np.ndarray | None:
    """The numbers, if they are all written in the simplest way with the file's own decimal mark."""
    if decimal != "." and text.str.contains(".", regex=False).any():
        return None
    try:
        return _floats(text.str.replace(",", ".") if decimal == "," else text)
    except pa.ArrowInvalid:
        return None


def _floats(text: pd.Series) -> np.ndarray:
    return pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _common_sign(column: DataColumn, text: pd.Series) -> str:
    """The per cent or currency sign that every number has, if any has one."""
    signs = text.str.replace(f"[^{SIGNS}]+", "", regex=True)
    if signs.nunique() > 1:
        fault = f"{column.cite(_matches(signs, '.').argmax())}, but other rows lack its sign"
        raise NotNumbers(column, fault, "Write them all in one unit.")
    return str(signs.dropna().iloc[0])


def _from_ratings(column: DataColumn) -> np.ndarray:
    codes = dict.fromkeys(MISSING, np.nan) | {folded(name): i for i, name in enumerate(column.categories, 1)}
    places, texts = column.distinct()
    values = np.array([codes.get(folded(text), 0) for text in texts], dtype=float)[places]
    if (unknown := values == 0).any():
        fault = f"{column.cite(unknown.argmax())}, which is not in --order"
        raise NotNumbers(column, fault, "Correct it, or add it there.")
    return values


def _decimal_mark(column: DataColumn, text: pd.Series) -> str:
    """The one mark with which every cell is a number."""
    marks = [column.decimal] if column.decimal and column.decimal_given else list(NUMBER)
    misfit = {mark: ~_matches(text.fillna("0"), NUMBER[mark]) for mark in marks}
    fitting = [mark for mark in marks if not misfit[mark].any()]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        unexpected = "".join(mark for mark in marks if mark != column.decimal)
        doubtful = _matches(text, f".*[{unexpected}]")
        if doubtful.any():
            raise DataError(
                f"Column {column.name!r}: {column.cite(doubtful.argmax())}, whose mark may be for decimals "
                "or for thousands. Give the decimal mark: --decimal . or --decimal ,"
            )
        return column.decimal or "."
    words = np.logical_and.reduce(list(misfit.values()))
    if words.any():
        raise _not_a_number(column, words.argmax(), only_text=words.sum() == text.count())
    first, second = sorted(rows.argmax() for rows in misfit.values())
    raise NotNumbers(column, f"{column.cite(first)} but {column.cite(second)}", "Use one decimal mark.")


def _not_a_number(column: DataColumn, index: np.integer, *, only_text: bool) -> NotNumbers:
    """The error for a cell of text, with the remedy that suits it."""
    text, place = column.text(index), column.cite(index)
    if LIMIT.match(text):
        remedy = (
            "Write one number for all such cells, beyond the measured values, so that they keep their rank. "
            "Empty cells would drop the lowest or highest values."
        )
        return NotNumbers(column, f"{place}, which is a limit and not a number", remedy)
    if is_number(text) and column.decimal_given:
        fault = f"{place}, which is not a number with --decimal {column.decimal!r}"
        return NotNumbers(column, fault, "Correct it, or give the other mark.")
    fault = f"{place}, which is not a number"
    if only_text:
        remedy = "If these are ratings, list them from the lowest up: --order low,medium,high"
        return NotNumbers(column, fault, remedy, reason=HOLDS_TEXT)
    return NotNumbers(column, fault, "Correct it, or leave the cell empty if the value is missing.")


def _matches(text: pd.Series, pattern: str) -> np.ndarray:
    return text.str.match(pattern).to_numpy(bool, na_value=False)
