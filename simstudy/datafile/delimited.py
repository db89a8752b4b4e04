"""CSV and TSV files, as Excel, R and pandas write them."""

import collections
import csv
import io
import itertools
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from simstudy.datafile.header import HEAD_ROWS, TextRows, find_header
from simstudy.datafile.numbers import implied_decimal, point_unless_grouping
from simstudy.datafile.table import DataColumn, DataTable, ReadOptions
from simstudy.errors import DataError, counted

DELIMITERS = (",", ";", "\t", "|")
BLOCK_BYTES = 2**24
MEASUREMENT = re.compile(r"-\d.*|0[.,]\d+|\d+[.,]\d{2,}")  # not 3.1, which R calls a copy of row 3


def read_delimited(path: Path, wanted: Sequence[str], options: ReadOptions) -> DataTable:
    with _open(path, options.encoding) as file:
        lines = list(itertools.islice(file, (options.header_row or 0) + 2 * HEAD_ROWS))
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    given = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
    readings = {mark: _parse(lines, mark) for mark in ([given] if given else DELIMITERS)}
    heads = {mark: [cells for cells, _ in rows] for mark, rows in readings.items()}
    delimiter, index = find_header(heads, wanted, options.header_row, source=path.name, choice="delimiter")

    header, lines_above = readings[delimiter][index]
    body = [cells for cells in heads[delimiter][index + 1 :] if "".join(cells).strip()]
    if not body:
        return DataTable(path.name, [])
    quoted = "".join(lines[lines_above:]).lstrip().startswith('"')
    names = _names([name.strip() for name in header], body, delimiter, quoted, path.name)
    cells, rows = _read_body(path, len(names), delimiter, options.encoding, lines_above, index + 2)
    decimal = options.decimal or implied_decimal(body, usual=lambda: _usual_decimal(cells, delimiter))
    columns = zip(names, cells, strict=True)
    return DataTable(
        path.name, [DataColumn(*column, rows, decimal, bool(options.decimal)) for column in columns]
    )


def _parse(lines: list[str], delimiter: str) -> list[tuple[list[str], int]]:
    """Each row's cells, and the number of its last line. A row too long to be a header ends the list."""
    reader, rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " "), []
    try:
        for cells in reader:
            rows.append((cells, reader.line_num))
    except csv.Error:
        pass
    return rows


def _names(header: list[str], body: TextRows, delimiter: str, quoted: bool, source: str) -> list[str]:
    """The header, fitted to rows that end in more or fewer empty cells, or start with R's row names.

    Row names have no header. Between commas they must be `quoted`, or the extra cell may be a decimal comma.
    """
    width = statistics.mode(map(len, body))
    row_names = width == len(header) + 1 and len({cells[0] for cells in body}) == len(body)
    if not any(header[width:]) and not any(cell.strip() for cells in body for cell in cells[len(header) :]):
        if row_names and (quoted or not any(MEASUREMENT.fullmatch(cells[0].strip()) for cells in body)):
            raise DataError(
                f"The rows of {source} have one cell more than the header. Add {delimiter!r} at its start "
                "if their first cells are row names, or else at its end."
            )
        return (header + [""] * width)[:width]
    return ["", *header] if row_names and (quoted or delimiter != ",") else header


def _usual_decimal(columns: list[pa.ChunkedArray], delimiter: str) -> str | None:
    """A point, unless 1.234 may be thousands: between semicolons, or beside 987 between tabs."""
    if delimiter in ",;":
        return "." if delimiter == "," else None
    return point_unless_grouping(columns)


def _read_body(
    path: Path, width: int, delimiter: str, encoding: str, lines_above: int, first_row: int
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Every cell as text, since only a whole column shows what its numbers mean; and the rows' numbers."""
    blank: list[int] = []
    faults: list[str] = []

    def on_odd_row(row: pyarrow.csv.InvalidRow) -> str:
        offset = row.number - lines_above - 1
        if not row.text.replace(delimiter, "").strip():
            blank.append(offset)
            return "skip"
        faults.append(
            f"Row {first_row + offset} of {path.name} has {counted(row.actual_columns, 'cell')} where the "
            f"header has {width}: {row.text[:60]!r}. Mend or remove it; a value that holds {delimiter!r} "
            "needs quotes."
        )
        return "error"

    keys = [str(i) for i in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            path,
            # pyarrow numbers the rows only when it reads them on one thread.
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=BLOCK_BYTES,
                skip_rows=lines_above,
                column_names=keys,
                encoding=encoding,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid as error:
        if faults:
            raise DataError(faults[0]) from None
        raise (UnicodeError() if "invalid UTF8" in str(error) else error) from None
    rows = first_row + np.delete(np.arange(len(table) + len(blank)), blank)
    if len(table) and _has_open_quote(table[-1][-1].as_py() or "", path, encoding):
        raise DataError(
            f"Row {rows[-1]} of {path.name} opens a quote that is never closed. Close or remove it."
        )
    return _without_blank_rows(table.columns, rows)


def _without_blank_rows(
    columns: list[pa.ChunkedArray], rows: np.ndarray
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Remove blank rows, so that they are not counted among the rows with a missing value."""
    blank = np.ones(len(rows), bool)
    for cells in columns:
        blank &= pc.equal(pc.utf8_trim_whitespace(cells), "").fill_null(True).to_numpy()
        if not blank.any():
            return columns, rows
    keep = pa.array(~blank)
    return [cells.filter(keep) for cells in columns], rows[~blank]


def _has_open_quote(last_cell: str, path: Path, encoding: str) -> bool:
    """Whether an open quote took the rest of the file into the last cell, which pyarrow allows."""
    if len(last_cell.splitlines()) < 2:
        return False
    with _open(path, encoding) as file:
        return '"' not in collections.deque(file, maxlen=1)[0].replace('""', "")


def _open(path: Path, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(pa.input_stream(path), encoding, newline="")
