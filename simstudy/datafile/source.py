"""Opening a data file of any supported format, or a data frame."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from simstudy.datafile.delimited import read_delimited
from simstudy.datafile.numbers import is_number
from simstudy.datafile.ratings import with_ratings
from simstudy.datafile.rows import repeated_by_count, with_note_on_counts, without_totals, without_units
from simstudy.datafile.table import DataColumn, DataTable, ReadOptions, position
from simstudy.datafile.workbook import read_workbook
from simstudy.errors import DataError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
UNSUPPORTED = {
    "SPSS": (".sav", ".zsav", ".por"),
    "SAS": (".sas7bdat", ".xpt"),
    "R": (".rds", ".rda", ".rdata"),
}

Source: TypeAlias = str | PathLike[str] | pd.DataFrame


def path_of(source: Source) -> Path | None:
    return None if isinstance(source, pd.DataFrame) else Path(source).expanduser().absolute()


def read_table(source: Source, wanted: Sequence[str], options: ReadOptions, *, others: bool) -> DataTable:
    """Observations, a row a subject: the `wanted` columns, and the rest too if `others` is true."""
    names = [*wanted] if options.count is None else [*wanted, options.count]
    table = without_totals(without_units(read_cells(source, names, options, others=others)), names)
    if options.count is None:
        table = with_note_on_counts(table, wanted)
    if not others:
        table = replace(table, columns=[*{table[name].name: table[name] for name in names}.values()])
    if options.count is not None:
        table = repeated_by_count(table, options.count, wanted)
    return with_ratings(table, options.order)


def read_cells(source: Source, wanted: Sequence[str], options: ReadOptions, *, others: bool) -> DataTable:
    """The rows below the header that names the `wanted` columns. Unless `others`, the rest may be skipped."""
    needed = None if others else wanted
    if isinstance(source, pd.DataFrame):
        return _read_frame(source, "The frame", needed, options)
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if not path.is_file():
        raise DataError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    for program, suffixes in UNSUPPORTED.items():
        if suffix in suffixes:
            raise DataError(f"{path.name} is in {program}'s format, which is not read. Save it as CSV.")
    try:
        if suffix in WORKBOOKS:
            return read_workbook(path, wanted, options, others=others)
        if suffix in PARQUET:
            return _read_parquet(path, needed, options)
        if suffix == ".dta":
            return _read_frame(_read_stata(path), path.name, needed, options)
        return read_delimited(path, wanted, options)
    except UnicodeError:
        raise DataError(
            f"{path.name} is not {options.encoding} text. Save it as CSV UTF-8, or give its --encoding: "
            "cp1252 for Excel's CSV in Western Europe and America, utf-16 for its Unicode text."
        ) from None
    except (OSError, pa.ArrowException) as error:
        raise DataError(f"{path.name} cannot be read: {error}") from None


def _read_stata(path: Path) -> pd.DataFrame:
    try:
        # Stata's own commands use the numbers, and a column may have labels for only some of them.
        return pd.read_stata(path, convert_categoricals=False)
    except (ValueError, struct.error):
        raise DataError(f"{path.name} cannot be read as a Stata file. Save it again, or as CSV.") from None


def _read_parquet(path: Path, needed: Sequence[str] | None, options: ReadOptions) -> DataTable:
    with pyarrow.parquet.ParquetFile(path) as file:
        names = file.schema_arrow.names
        table = file.read(needed and list({names[position(name, names, path.name)] for name in needed}))
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return _from_arrow(path.name, names, table.columns, options)


def _read_frame(
    frame: pd.DataFrame, source: str, needed: Sequence[str] | None, options: ReadOptions
) -> DataTable:
    names = [str(name) for name in frame.columns]
    chosen = range(len(names)) if needed is None else {position(name, names, source) for name in needed}
    arrays = [_to_arrow(frame.iloc[:, i]) for i in chosen]
    return _from_arrow(source, [names[i] for i in chosen], arrays, options)


def _to_arrow(series: pd.Series) -> pa.ChunkedArray:
    try:
        cells = pa.array(series)
    except (pa.ArrowException, OverflowError):  # values of mixed types, or integers beyond 64 bits
        cells = pa.array(series.astype("string"))
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _from_arrow(
    source: str, names: list[str], arrays: list[pa.ChunkedArray], options: ReadOptions
) -> DataTable:
    rows, columns = np.arange(len(arrays[0]) if arrays else 0) + 1, []
    decimal, given = options.decimal or ".", bool(options.decimal)
    for name, cells in zip(names, arrays, strict=True):
        categories = []
        if pa.types.is_dictionary(cells.type):
            if cells.type.ordered and len(cells):
                categories = cells.unify_dictionaries().chunk(0).dictionary.to_pylist()
            decoded = [chunk.dictionary_decode() for chunk in cells.chunks]
            cells = pa.chunked_array(decoded, cells.type.value_type)
        if pa.types.is_string_view(cells.type):
            cells = cells.cast(pa.large_string())
        column = DataColumn(name.strip(), cells, rows, decimal, given)
        if column.is_text and not all(map(is_number, categories)):
            column = replace(column, categories=tuple(categories))
        columns.append(column)
    return DataTable(source, columns)
