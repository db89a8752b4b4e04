"""Rows that are not one subject each: blank ones, units below the header, totals, and rows with a count."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from simstudy.datafile.numbers import LIMIT, MISSING, is_number, numbers
from simstudy.datafile.table import TEXT, DataColumn, DataTable, folded
from simstudy.errors import DataError, counted

SAMPLED_ROWS = 100
SAMPLED_COLUMNS = 10
MOST_SUBJECTS = 10_000_000
COUNT_NAMES = ("count", "freq", "frequency")
SUMMARY = re.compile(r"((grand |sub-?)?totals?|sum|mean|average|median|sd|std)[:.]?")


def without_blank_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """They must not be counted among the rows with a missing value."""
    blank = frame.index
    for _, cells in frame.items():
        text = cells.reindex(blank).astype(TEXT)
        blank = blank[text.isna() | text.str.isspace()]
        if blank.empty:
            return frame
    return frame.drop(blank)


def without_units(table: DataTable) -> DataTable:
    """Leave out a first row that has no number, repeats no value, and has text above a column of numbers."""
    filled = [column for column in table.columns if folded(column.text(0)) not in MISSING]
    if any(is_number(column.text(0)) or LIMIT.match(column.text(0)) for column in filled):
        return table
    below = slice(1, SAMPLED_ROWS)
    numeric = [column for column in filled if np.isfinite(_numbers_or_nan(column.take(below))).any()]
    if not numeric or any(_recurs(column, 0) for column in filled):
        return table
    note = f"Left out as a row of units: {numeric[0].cite(0)} under {numeric[0].name}."
    return table.take(slice(1, None), note)


def without_totals(table: DataTable, wanted: Sequence[str]) -> DataTable:
    """Leave out a last or first row that holds the sums of the others. Refuse one that only looks like it."""
    for index in (-1, 0):
        columns = table.columns[:SAMPLED_COLUMNS]
        columns += [table[name] for name in wanted if all(table[name] is not other for other in columns)]
        numeric = [column for column in columns if is_number(column.text(index))]
        sums = sum(_is_sum(column, index) for column in numeric)
        title = next((column for column in columns if _is_summary_title(column, index)), None)
        if sums >= (1 if title else max(2, len(numeric) / 2)):
            note = f"Left out as a row of totals: row {columns[0].cells.index[index]}."
            table = table.take(np.delete(np.arange(len(table)), index), note)
            # Means or subtotals may stand next to the totals.
            return without_totals(table, wanted)
        if title and numeric:
            raise DataError(
                f"In {table.source}, {title.cite(index)}, so it seems to summarise the other rows. "
                "Remove the row, or rename that cell if it is data."
            )
    return table


def refuse_totals(table: DataTable) -> None:
    """For a design, whose sizes may well add up by chance, and whose labels may be `mean` or `median`."""
    title = next((column for column in table.columns if "total" in folded(column.text(-1))), None)
    if title and any(_is_sum(column, -1) for column in table.columns):
        raise DataError(
            f"In {table.source}, {title.cite(-1)} beside a sum. Remove the row, or rename that cell."
        )


def repeated_by_count(table: DataTable, name: str, wanted: Sequence[str]) -> DataTable:
    """Each row as many times as its cell in column `name` says, without that column."""
    column = table[name]
    if any(table[other] is column for other in wanted):
        raise DataError(f"Column {column.name!r} cannot be the --count and be analysed too.")
    counts = numbers(column)
    wrong = ~(np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts)))
    if wrong.any():
        raise DataError(
            f"Column {column.name!r}: {column.cite(wrong.argmax())}, but a --count is 0, 1, 2 and so on."
        )
    if not 0 < counts.sum() <= MOST_SUBJECTS:
        raise DataError(f"--count must add up to between 1 and {MOST_SUBJECTS:,}, got {counts.sum():,.0f}")
    note = f"By column {column.name}, {counted(len(table), 'row')} stand for {int(counts.sum()):,} subjects."
    rest = replace(table, columns=[other for other in table.columns if other is not column])
    return rest.take(np.repeat(np.arange(len(table)), counts.astype(int)), note)


def with_note_on_counts(table: DataTable, wanted: Sequence[str]) -> DataTable:
    """Point to --count if a column that is not `wanted` has a name that frequency tables use."""
    for column in table.columns:
        if folded(column.name) in COUNT_NAMES and folded(column.name) not in map(folded, wanted):
            note = f"Each row counts once. If it stands for several subjects, give --count {column.name}."
            return replace(table, notes=(*table.notes, note))
    return table


def _is_summary_title(column: DataColumn, index: int) -> bool:
    if column.categories or not SUMMARY.fullmatch(folded(column.text(index))):
        return False
    return not _recurs(column, index)


def _is_sum(column: DataColumn, index: int) -> bool:
    """Whether a cell is the sum of three or more others, within 0.1% for rounding."""
    # A total is larger than its terms. A few rows rule out nearly every cell, without reading the column.
    sample = np.append(index, np.arange(1, min(len(column.cells) - 1, SAMPLED_ROWS)))
    total, *terms = np.abs(_numbers_or_nan(column.take(sample)))
    if not 0 < total < np.inf or any(term >= total for term in terms):
        return False
    values = _numbers_or_nan(column)
    others = np.delete(values, index)
    others = others[np.isfinite(others) & (others != 0)]
    return len(others) >= 3 and bool(np.isclose(others.sum(), values[index], rtol=1e-3, atol=0))


def _recurs(column: DataColumn, index: int) -> bool:
    text = column.texts().str.strip().str.lower()
    return bool(text.eq(text.iloc[index]).sum() > 1)


def _numbers_or_nan(column: DataColumn) -> np.ndarray:
    try:
        return numbers(column)
    except DataError:
        return np.full(len(column.cells), np.nan)
