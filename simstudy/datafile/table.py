"""A file's columns as they were read, and the options that say how to read it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from simstudy.errors import DataError, suggest

TEXT = pd.StringDtype("pyarrow")
PADDING = ' \t\r\n\u00a0"'  # quotes stay in a cell when a space follows the delimiter


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Rows are numbered from 1, as in a spreadsheet."""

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
        try:
            "".encode(self.encoding)
        except LookupError:
            raise DataError(f"--encoding must be a name such as cp1252, got {self.encoding!r}") from None


@dataclass(frozen=True)
class DataColumn:
    """One column's cells, indexed by their row numbers in the file. They may mix numbers with text.

    `decimal` is the mark that the rest of the file implies, if any; `decimal_given` if the user stated it.
    A column of ratings has their `categories`, from the lowest up.
    """

    name: str
    cells: pd.Series
    decimal: str | None
    decimal_given: bool
    categories: tuple[str, ...] = ()

    def texts(self) -> pd.Series:
        is_text = pd.api.types.infer_dtype(self.cells) == "string"
        return (self.cells if is_text else self.cells.map(cell_text, na_action="ignore")).astype(TEXT)

    def text(self, index: int | np.integer) -> str:
        return cell_text(self.cells.array[index])

    def cite(self, index: int | np.integer) -> str:
        """Like `row 7 holds 'high'`."""
        text = self.text(index)
        shown = text if len(text) <= 40 else f"{text[:40]}…"
        return f"row {self.cells.index[index]} holds {shown!r}"

    def distinct(self) -> tuple[np.ndarray, Iterator[str]]:
        """Each cell's place among the column's different values, and their texts."""
        cells = self.texts() if self.cells.dtype.kind == "O" else self.cells
        places, values = pd.factorize(cells, use_na_sentinel=False)
        return places, (cell_text(value).strip(PADDING) for value in values)

    def take(self, indices: np.ndarray | slice) -> "DataColumn":
        return replace(self, cells=self.cells.iloc[indices])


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
        return len(self.columns[0].cells) if self.columns else 0

    def __getitem__(self, name: str) -> DataColumn:
        return self.columns[position(name, [column.name for column in self.columns], self.source)]

    def take(self, indices: np.ndarray | slice, *notes: str) -> "DataTable":
        columns = [column.take(indices) for column in self.columns]
        return DataTable(self.source, columns, (*self.notes, *notes))

    def require_distinct_names(self) -> None:
        names = [column.name for column in self.columns]
        for name, count in Counter(names).items():
            if name and count > 1:
                position(name, names, self.source)


def cell_text(value: object) -> str:
    if pd.isna(value) is True:  # for a list it gives an array
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def folded(text: str) -> str:
    """Text for comparing, so that letter case, stray spaces and Unicode forms make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def position(name: str, names: Sequence[str], source: str) -> int:
    """The index of `name` in a header, preferring an exact match. An absent or repeated name is refused."""
    found = [i for i, other in enumerate(names) if other == name]
    found = found or [i for i, other in enumerate(names) if folded(other) == folded(name)]
    if not found:
        remedy = suggest(name, filter(None, names))
        if {*map(folded, name.split(","))} <= {*map(folded, names)}:
            remedy = "Name one column at a time; fit's --score may be repeated."
        raise DataError(f"{source} has no column {name!r}. {remedy}")
    if len(found) > 1:
        first, second = found[0] + 1, found[1] + 1
        raise DataError(f"Columns {first} and {second} of {source} are both named {name!r}. Rename one.")
    return found[0]
