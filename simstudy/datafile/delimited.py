"""CSV and TSV files, as Excel, R and pandas write them."""

import contextlib
import csv
import io
import itertools
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from simstudy.datafile.header import HEAD_ROWS, TextRows, find_header
from simstudy.datafile.table import TEXT, ReadOptions
from simstudy.errors import DataError, counted

DELIMITERS = (",", ";", "\t", "|")
BLOCK_BYTES = 2**24
MEASUREMENT = re.compile(r"-\d.*|0[.,]\d+|\d+[.,]\d{2,}")  # not 3.1, which R calls a copy of row 3


def read_delimited(path: Path, wanted: Sequence[str], options: ReadOptions) -> tuple[pd.DataFrame, str]:
    """The rows below the header, and the delimiter."""
    # The empty row that is added ends up inside a cell if a quote is never closed.
    utf8 = pa.input_stream(path).read().decode(options.encoding).encode().rstrip(b"\r\n") + b"\n\n"
    file = io.TextIOWrapper(io.BytesIO(utf8), "utf-8-sig", newline="")
    lines = list(itertools.islice(file, (options.header_row or 0) + 2 * HEAD_ROWS))
    given = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
    heads = {mark: _parse(lines, mark) for mark in ([given] if given else DELIMITERS)}
    delimiter, index = find_header(heads, wanted, options.header_row, source=path.name, choice="delimiter")

    header = [name.strip() for name in heads[delimiter][index]]
    body = [cells for cells in heads[delimiter][index + 1 :] if "".join(cells).strip()]
    if not body:
        return pd.DataFrame(), delimiter
    quoted = any(line.startswith(f'"{body[0][0]}"') for line in lines)
    names = _names(header, body, delimiter, quoted, path.name)
    return _read_body(utf8, index + 1, len(names), delimiter, path.name).set_axis(names, axis=1), delimiter


def _parse(lines: list[str], delimiter: str) -> TextRows:
    rows: list[list[str]] = []
    with contextlib.suppress(csv.Error):  # a cell too long to be a name ends the search for the header
        rows.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " "))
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


def _read_body(utf8: bytes, rows_above: int, width: int, delimiter: str, source: str) -> pd.DataFrame:
    """Every cell as text, since only a whole column shows what its numbers mean."""
    odd_rows: list[pyarrow.csv.InvalidRow] = []

    def skip(row: pyarrow.csv.InvalidRow) -> str:
        odd_rows.append(row)
        return "skip"

    keys = [str(place) for place in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(utf8),
        # pyarrow numbers the rows only when it reads them on one thread.
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=BLOCK_BYTES, skip_rows_after_names=rows_above, column_names=keys
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=skip
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(keys, pa.large_string()), null_values=[""], strings_can_be_null=True
        ),
    )
    for row in odd_rows:
        if row.text.replace(delimiter, "").strip():
            raise DataError(
                f"Row {row.number} of {source} has {counted(row.actual_columns, 'cell')} where the header "
                f"has {width}: {row.text[:60]!r}. Mend or remove it; a value that holds {delimiter!r} "
                "needs quotes."
            )
    skipped = [row.number - rows_above - 1 for row in odd_rows]
    rows = rows_above + 1 + np.delete(np.arange(len(table) + len(skipped)), skipped)
    if table[-1][-1].is_valid:
        raise DataError(f"Row {rows[-1]} of {source} opens a quote that is never closed. Close or remove it.")
    return table.to_pandas(types_mapper=lambda _: TEXT, use_threads=False).set_axis(rows)[:-1]
