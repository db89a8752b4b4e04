"""A column as numbers, whichever decimal mark it uses. Missing values become NaN."""

import re
import string
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.datafile.table import DataColumn, folded
from simstudy.errors import DataError

STATA_MISSING = (".", *(f".{letter}" for letter in string.ascii_lowercase))
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", *STATA_MISSING)
PADDING = ' \t\r\n\u00a0"'  # quotes stay in a cell when a space follows the delimiter
SPACES = " \u00a0\u202f'’"
GROUPING = {".": "," + SPACES, ",": "." + SPACES}
WHOLE = r"(\d+|[1-9]\d{0,2}([%s]\d{3})+)"
GROUPED = r"[1-9]\d{0,2}\.\d{3}"
NUMBER = {
    mark: rf"^[+-]?(({WHOLE % group}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|inf|infinity)$"
    for mark, group in GROUPING.items()
}
SIGNS = "%$€£¥"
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
    bare = text.strip(PADDING + SIGNS).lower().replace("−", "-")
    return [mark for mark, pattern in NUMBER.items() if re.match(pattern, bare)]


def implied_decimal(rows: Iterable[Iterable[str]], *, usual: Callable[[], str | None]) -> str | None:
    """The decimal mark of the cells that can be read one way only, or None if they disagree."""
    fitting = map(_fitting_marks, {cell for cells in rows for cell in cells})
    marks = {marks[0] for marks in fitting if len(marks) == 1}
    if not marks:
        return usual()
    return marks.pop() if len(marks) == 1 else None


def point_unless_grouping(texts: Iterable[pa.ChunkedArray]) -> str | None:
    """A point, unless a column has 1.234 beside 987, where the point may mark thousands."""
    padding = rf"[\s{SIGNS}]*"
    for text in texts:
        forms = (f"^{padding}[+-]?{form}{padding}$" for form in (GROUPED, r"\d+"))
        if all(_matches(text, form, missing=False).any() for form in forms):
            return None
    return "."


def numbers(column: DataColumn) -> np.ndarray:
    """The column as floats. True and false are 1 and 0, and ratings 1, 2, …; other text is refused."""
    cells = column.cells
    if column.categories:
        return _from_ratings(column)
    if column.stored is not None:
        # Stored numbers have no decimal mark to misread, so 0 stands in for them while the text is read.
        written = np.isnan(column.stored)
        text = replace(column, cells=pc.if_else(written, cells, "0"), stored=None)
        return np.where(written, numbers(text), column.stored)
    if column.is_text:
        plain = _plain(cells, column.decimal)
        cells = _from_text(column) if plain is None else plain
    kinds = (
        pa.types.is_integer,
        pa.types.is_floating,
        pa.types.is_decimal,
        pa.types.is_boolean,
        pa.types.is_null,
    )
    if not any(is_kind(cells.type) for is_kind in kinds):
        raise NotNumbers(column, f"its values are of type {cells.type}, not numbers")
    return cells.cast(pa.float64(), safe=False).to_numpy()


def _plain(text: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray | None:
    """The numbers, if they are all written in the simplest way with the file's own decimal mark."""
    if decimal != ".":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".") if decimal else text
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _from_text(column: DataColumn) -> pa.ChunkedArray:
    text = pc.ascii_lower(pc.utf8_trim(column.cells, PADDING))
    text = pc.if_else(pc.is_in(text, pa.array(MISSING)), None, text)
    if (plain := _plain(text, column.decimal)) is not None:
        return plain
    if pc.all(pc.is_in(text.drop_null(), pa.array(["true", "false"]))).as_py():
        return pc.equal(text, "true")
    text, sign = _without_sign(pc.replace_substring(text, "−", "-"))
    mark = _decimal_mark(column, text)
    bare = pc.replace_substring_regex(text, f"[{GROUPING[mark]}]", "")
    values = pc.replace_substring(bare, mark, ".").cast(pa.float64())
    return pc.divide(values, 100) if sign == "%" else values


def _without_sign(text: pa.ChunkedArray) -> tuple[pa.ChunkedArray, str]:
    """The cells without the per cent or currency sign that they all have, if there is one; and that sign."""
    first = next(iter(text.drop_null()[:1].to_pylist()), "")
    for sign in SIGNS:
        if sign in first and pc.all(pc.equal(pc.count_substring(text, sign), 1)).as_py():
            return pc.replace_substring_regex(
                text, f"^(-?)[{sign}][{SPACES}]?|[{SPACES}]?[{sign}]$", r"\1"
            ), sign
    return text, ""


def _from_ratings(column: DataColumn) -> np.ndarray:
    codes = {folded(name): code for code, name in enumerate(column.categories, 1)}
    text = column.cells.fill_null("")
    distinct = pc.unique(text)
    places = pc.index_in(text, distinct).to_numpy()
    keys = [folded(cell.strip(PADDING)) for cell in distinct.to_pylist()]
    unknown = np.array([key not in codes and key not in MISSING for key in keys], dtype=bool)[places]
    if unknown.any():
        fault = f"{column.cite(unknown.argmax())}, which is not in --order"
        raise NotNumbers(column, fault, "Correct it, or add it there.")
    return np.array([codes.get(key, np.nan) for key in keys], dtype=float)[places]


def _decimal_mark(column: DataColumn, text: pa.ChunkedArray) -> str:
    """The one mark with which every cell is a number."""
    marks = [column.decimal] if column.decimal and column.decimal_given else list(NUMBER)
    misfit = {mark: ~_matches(text, NUMBER[mark], missing=True) for mark in marks}
    fitting = [mark for mark in marks if not misfit[mark].any()]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        unexpected = "".join(mark for mark in marks if mark != column.decimal)
        doubtful = _matches(text, f"[{unexpected}]", missing=False)
        if doubtful.any():
            raise DataError(
                f"Column {column.name!r}: {column.cite(doubtful.argmax())}, whose mark may be for decimals "
                "or for thousands. Give the decimal mark: --decimal . or --decimal ,"
            )
        return column.decimal or "."
    words = np.logical_and.reduce(list(misfit.values()))
    if words.any():
        raise _not_a_number(column, words.argmax(), only_text=words.sum() + text.null_count == len(text))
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
    if is_number(text) and any(sign in text for sign in SIGNS):
        return NotNumbers(column, f"{place}, but other rows lack its sign", "Write them all in one unit.")
    if is_number(text) and column.decimal_given:
        fault = f"{place}, which is not a number with --decimal {column.decimal}"
        return NotNumbers(column, fault, "Correct it, or give the other mark.")
    fault = f"{place}, which is not a number"
    if only_text:
        remedy = "If these are ratings, list them from the lowest up: --order low,medium,high"
        return NotNumbers(column, fault, remedy, reason="it holds text")
    return NotNumbers(column, fault, "Correct it, or leave the cell empty if the value is missing.")


def _matches(text: pa.ChunkedArray, pattern: str, *, missing: bool) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).fill_null(missing).to_numpy()
