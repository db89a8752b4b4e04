"""A study's design from a file: a row a cell of the study, a column a parameter."""

import ast
import re
from os import PathLike
from typing import Any

import numpy as np

from simstudy.datafile.numbers import MISSING, is_number, numbers
from simstudy.datafile.rows import refuse_totals
from simstudy.datafile.source import read_cells
from simstudy.datafile.table import DataColumn, DataTable, ReadOptions
from simstudy.errors import DataError
from simstudy.literals import unquoted

BOOLEANS = {"true": True, "false": False}
CODE = re.compile(r"0\d+")
ERROR_CELL = re.compile(r"#[A-Z/0]+[!?]")
INTEGER = re.compile(r"[+-]?\d+")
PLAIN_FORMAT = "Save the design as a UTF-8 CSV file, with decimal points and no thousands separators."


def read_design(path: str | PathLike[str]) -> tuple[list[dict[str, Any]], list[int]]:
    """Read a table of design rows.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, workbook, Parquet or Stata file, whose header holds parameters' names.

    Returns
    -------
    rows : list of dict
        A mapping for each row. A whole number is an int, another number a float, `(4, 4)` or `[4, 4]` a
        tuple, an empty cell None, and the rest text. A column that holds only true and false gives bools,
        and one that holds a code with a leading zero, such as `007`, stays text throughout. A number such as
        `1.10` is an `Unquoted`, since it may be for a parameter that takes text.
    lines : list of int
        Each row's number in the file, as in a spreadsheet.

    Examples
    --------
    >>> read_design("design.csv")  # doctest: +SKIP
    ([{'n': 10, 'share': 0.5}, {'n': 20, 'share': 0.25}], [2, 3])
    """
    try:
        table = read_cells(path, [], ReadOptions(), others=True)
        refuse_totals(table)
        columns = {column.name: _values(column) for column in _named_columns(table)}
    except DataError as error:
        # A study has no --decimal, --encoding or other options for reading, so give a remedy that it has.
        sentences = str(error).split(". ")
        if not any(" --" in sentence for sentence in sentences[1:]):
            raise
        raise DataError(f"{sentences[0]}. {PLAIN_FORMAT}") from None
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    return rows, table.columns[0].cells.index.tolist()


def _named_columns(table: DataTable) -> list[DataColumn]:
    """A first column without a name holds R's row names or pandas's index. Any other must be empty."""
    table.require_distinct_names()
    for place, column in enumerate(table.columns[1:], 2):
        if not column.name and any(map(column.text, range(len(table)))):
            raise DataError(f"Column {place} of {table.source} has values but no name. Name or remove it.")
    return [column for column in table.columns if column.name]


def _values(column: DataColumn) -> list[Any]:
    texts = [column.text(index) for index in range(len(column.cells))]
    for index, text in enumerate(texts):
        if ERROR_CELL.fullmatch(text):
            raise DataError(f"Column {column.name!r}: {column.cite(index)}. Correct the formula.")
    present = {text.lower() for text in texts} - set(MISSING)
    if not present or any(map(CODE.fullmatch, texts)):
        return [text or None for text in texts]
    if present <= BOOLEANS.keys():
        return [unquoted(text, BOOLEANS.get(text.lower())) for text in texts]

    values: list[Any] = [_tuple_or_text(column, index) for index in range(len(texts))]
    # NA is a missing number in a column of numbers, but may be a code in any other.
    all_numbers = all(map(is_number, present))
    numeric = np.flatnonzero([all_numbers or is_number(text) for text in texts])
    if len(numeric):
        for index, value in zip(numeric.tolist(), numbers(column.take(numeric)).tolist(), strict=True):
            values[index] = unquoted(texts[index], _number(texts[index], value))
    return values


def _number(text: str, value: float) -> int | float | None:
    if np.isnan(value):
        return None
    if INTEGER.fullmatch(text):
        return int(text)  # a seed may have more digits than a float keeps
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _tuple_or_text(column: DataColumn, index: int) -> tuple[Any, ...] | str | None:
    text = column.text(index)
    if text[:1] + text[-1:] not in ("()", "[]"):
        return text or None
    if text[0] == "(" and "," not in text and is_number(text[1:-1]):
        raise DataError(
            f"Column {column.name!r}: {column.cite(index)}. "
            "Write a negative number with a minus sign, and a tuple of one in square brackets."
        )
    if column.decimal == "," and re.search(r"\d,\d", text) and re.search(r", |;", text):
        raise DataError(f"Column {column.name!r}: {column.cite(index)}. Use decimal points inside brackets.")
    try:
        return _as_tuples(ast.literal_eval(f"[{text[1:-1]}]"))
    except (ValueError, SyntaxError, TypeError):
        return text


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value
