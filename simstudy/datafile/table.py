"""A file's columns before they are understood, and the options that say how to read it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from simstudy.errors import DataError, suggest

ONE_AT_A_TIME = "Name one column at a time; fit's --score may be repeated."


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a file may leave open. Rows are numbered from 1, as in a spreadsheet."""

    order: str | Sequence[str] | None = None
    count: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.header_row is not None and self.header_row < 1:
            raise DataError(f"--header-row must be at least 1, got {self.header_row}")
        if self.decimal not in (None, ".", ","):
            raise DataError(f"--decimal must be '.' or ',', got {self.decimal!r}")
        if self.delimiter is not None and not re.fullmatch(r"tab|\\t|[\t !#-~]", self.delimiter):
            raise DataError(f"--delimiter must be one ASCII character or 'tab', got {self.delimiter!r}")


@dataclass(frozen=True)
class DataColumn:
    """One column's cells, with each one's row number in the file.

    `decimal` is the mark that the rest of the file implies, if any; `decimal_given` if the user stated it.
    Where a workbook mixes numbers with text, `stored` holds those numbers, and NaN for the other cells.
    """

    name: str
    cells: pa.ChunkedArray
    rows: np.ndarray = field(repr=False)
    decimal: str | None = "."
    decimal_given: bool = False
    stored: np.ndarray | None = field(default=None, repr=False)

    def cite(self, index: int | np.integer) -> str:
        """Like `row 7 holds 'high'`."""
        text = str(self.cells[int(index)].as_py()).strip()
        return f"row {self.rows[index]} holds {text[:40] + '…' * (len(text) > 40)!r}"


@dataclass(frozen=True)
class DataTable:
    """A file's columns. `notes` are sentences for the user, on rows left out and values recoded."""

    source: str
    columns: list[DataColumn]
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not len(self):
            raise DataError(f"{self.source} has no rows of data.")

    def __len__(self) -> int:
        return len(self.columns[0].rows) if self.columns else 0

    def __getitem__(self, name: str) -> DataColumn:
        return self.columns[position(name, [column.name for column in self.columns], self.source)]


def folded(text: str) -> str:
    """Text without the differences that are slips of typing: letter case, stray spaces, Unicode forms."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def position(name: str, names: Sequence[str], source: str) -> int:
    """Where `name` stands among a header's names. An exact match goes before a folded one."""
    found = [i for i, other in enumerate(names) if other == name]
    found = found or [i for i, other in enumerate(names) if folded(other) == folded(name)]
    if not found:
        several = {*map(folded, name.split(","))} <= {*map(folded, names)}
        remedy = ONE_AT_A_TIME if several else suggest(name, filter(None, names))
        raise DataError(f"{source} has no column {name!r}. {remedy}")
    if len(found) > 1:
        first, second = found[0] + 1, found[1] + 1
        raise DataError(f"Columns {first} and {second} of {source} are both named {name!r}. Rename one.")
    return found[0]


def is_text(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
