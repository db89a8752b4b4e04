"""A column as numbers, whichever decimal mark it uses. Missing values become NaN."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.datafile.table import DataColumn, is_text
from simstudy.errors import DataError

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null")
PADDING = ' \t\r\n\u00a0"'  # quotes stay in a cell when a space follows the delimiter
SPACES = " \u00a0\u202f'’"
GROUPING = {".": "," + SPACES, ",": "." + SPACES}
WHOLE = r"(\d+|[1-9]\d{0,2}([%s]\d{3})+)"
GROUPED = r"[1-9]\d{0,2}\.\d{3}"
NUMBER = {
    mark: rf"^[+-]?(({WHOLE % group}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|inf|infinity)$"
    for mark, group in GROUPING.items()
}


class NotNumbers(DataError):
    """A column that cannot be read as numbers. `reason` says why, for a list of skipped columns."""

    def __init__(self, column: DataColumn, fault: str, remedy: str = "", *, reason: str = "") -> None:
        super().__init__(f"Column {column.name!r}: {fault}. {remedy}".strip())
        self.reason = reason or fault


def implied_decimal(rows: Iterable[Iterable[str]], *, usual: Callable[[], str | None]) -> str | None:
    """The decimal mark of the cells that can be read one way only, or None if they disagree."""
    marks = set()
    for cell in {cell.strip().lower() for cells in rows for cell in cells}:
        fitting = [mark for mark, pattern in NUMBER.items() if re.match(pattern, cell)]
        if len(fitting) == 1:
            marks.add(fitting[0])
    return usual() if not marks else marks.pop() if len(marks) == 1 else None


def point_unless_grouping(columns: Iterable[pa.ChunkedArray]) -> str | None:
    """A point, unless a column has 1.234 beside 987, where it may well mark thousands."""
    for text in filter(is_text, columns):
        if all(_matches(text, rf"^\s*[+-]?{form}\s*$", missing=False).any() for form in (GROUPED, r"\d+")):
            return None
    return "."


def numbers(column: DataColumn) -> np.ndarray:
    """The column as floats. True and false are 1 and 0; any other text is an error that names its row."""
    cells = column.cells
    if column.stored is not None:
        # Stored numbers have no decimal mark to misread, so 0 stands in for them while the text is read.
        written = np.isnan(column.stored)
        text = replace(column, cells=pc.if_else(written, cells, "0"), stored=None)
        return np.where(written, numbers(text), column.stored)
    if is_text(cells):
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
    text = pc.replace_substring(text, "−", "-")
    mark = _decimal_mark(column, text)
    bare = pc.replace_substring_regex(text, f"[{GROUPING[mark]}]", "")
    return pc.replace_substring(bare, mark, ".").cast(pa.float64())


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
        rule = f" with --decimal {column.decimal}" if column.decimal_given else ""
        raise NotNumbers(
            column,
            f"{column.cite(words.argmax())}, which is not a number{rule}",
            "Correct it, or leave the cell empty to drop the row.",
            reason="it holds text" if words.sum() + text.null_count == len(text) and not rule else "",
        )
    first, second = sorted(rows.argmax() for rows in misfit.values())
    raise NotNumbers(column, f"{column.cite(first)} but {column.cite(second)}", "Use one decimal mark.")


def _matches(text: pa.ChunkedArray, pattern: str, *, missing: bool) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).fill_null(missing).to_numpy()
