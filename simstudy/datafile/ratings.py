"""Columns of ordered categories, such as low, medium and high. They count as 1, 2, 3 and so on."""

from collections.abc import Sequence
from dataclasses import replace

from simstudy.datafile.numbers import is_number
from simstudy.datafile.table import DataColumn, DataTable, folded
from simstudy.errors import DataError


def with_ratings(table: DataTable, order: str | Sequence[str] | None) -> DataTable:
    """Give `order` to each column that holds one of its words, and note how every rating is coded."""
    columns = list(map(_with_own_order, table.columns))
    if order is not None:
        columns = _with_order(columns, order)
    names: dict[tuple[str, ...], list[str]] = {}
    for column in columns:
        if column.categories:
            names.setdefault(column.categories, []).append(column.name)
    notes = [f"Ratings in {', '.join(own)}: {_coding(categories)}." for categories, own in names.items()]
    return DataTable(table.source, columns, (*table.notes, *notes))


def _with_own_order(column: DataColumn) -> DataColumn:
    """The categories of an ordered categorical, if they are words."""
    categories = tuple(column.cells.cat.categories) if getattr(column.cells.dtype, "ordered", False) else ()
    has_words = any(isinstance(name, str) and not is_number(name) for name in categories)
    return replace(column, categories=tuple(map(str, categories))) if has_words else column


def _with_order(columns: list[DataColumn], order: str | Sequence[str]) -> list[DataColumn]:
    categories = tuple(str(name).strip() for name in (order.split(",") if isinstance(order, str) else order))
    keys = {folded(name) for name in categories if name}
    if len(keys) < max(len(categories), 2):
        raise DataError(f"--order must list different categories, such as low,medium,high; got {order!r}")
    # A rating such as 0, 1+, 2+ must not capture the numeric columns that hold a 0.
    words = {key for key in keys if not is_number(key)}
    rated = [
        column.cells.dtype.kind == "O" and not words.isdisjoint(map(folded, column.distinct()[1]))
        for column in columns
    ]
    if not any(rated):
        raise DataError(
            f"No column in use holds a word of --order {','.join(categories)}. "
            "Check their spelling, or leave it out if the ratings are numbers."
        )
    return [
        replace(column, categories=categories) if is_rated else column
        for column, is_rated in zip(columns, rated, strict=True)
    ]


def _coding(categories: tuple[str, ...]) -> str:
    return ", ".join(f"{code} = {name}" for code, name in enumerate(categories, 1))
