"""Opening a data file of any supported format, or a data frame."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from simstudy.datafile.delimited import read_delimited
from simstudy.datafile.numbers import implied_decimal
from simstudy.datafile.ratings import with_ratings
from simstudy.datafile.rows import (
    repeated_by_count,
    with_note_on_counts,
    without_blank_rows,
    without_totals,
    without_units,
)
from simstudy.datafile.table import DataColumn, DataTable, ReadOptions, position
from simstudy.datafile.workbook import read_workbook
from simstudy.errors import DataError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
UNSUPPORTED = {
    "SPSS": (".sav", ".zsav", ".por"),
    "SAS": (".sas7bdat", ".xpt"),
    "R": (".rds", ".rda", ".rdata"),
    "JSON": (".json", ".jsonl"),
    "Feather": (".feather", ".arrow"),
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
    if isinstance(source, pd.DataFrame):
        return _table("The frame", _numbered(source), options)
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if not path.is_file():
        raise DataError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    for program, suffixes in UNSUPPORTED.items():
        if suffix in suffixes:
            raise DataError(f"{path.name} is in {program} format, which is not read. Save it as CSV.")
    try:
        if suffix in WORKBOOKS:
            name, frame = read_workbook(path, wanted, options, others=others)
            return _table(name, without_blank_rows(frame), options, delimiter="\t")
        if suffix in PARQUET:
            return _table(path.name, _numbered(_read_parquet(path, None if others else wanted)), options)
        if suffix == ".dta":
            return _table(path.name, _numbered(_read_stata(path)), options)
        frame, delimiter = read_delimited(path, wanted, options)
        return _table(path.name, without_blank_rows(frame), options, delimiter)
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


def _read_parquet(path: Path, needed: Sequence[str] | None) -> pd.DataFrame:
    def exact(kind: pa.DataType) -> pd.ArrowDtype | None:
        return pd.ArrowDtype(kind) if pa.types.is_integer(kind) or pa.types.is_nested(kind) else None

    with pyarrow.parquet.ParquetFile(path) as file:
        names = file.schema_arrow.names
        table = file.read(needed and list({names[position(name, names, path.name)] for name in needed}))
    frame = table.to_pandas(ignore_metadata=True, types_mapper=exact)
    return frame.rename(columns=lambda name: "" if name.startswith("__index_level_") else name)


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(range(1, len(frame) + 1))


def _table(source: str, frame: pd.DataFrame, options: ReadOptions, delimiter: str = ",") -> DataTable:
    """Text in a frame is read as between commas, and in a workbook as between tabs."""
    decimal, given = options.decimal or implied_decimal(frame, delimiter), bool(options.decimal)
    columns = [DataColumn(str(name).strip(), cells, decimal, given) for name, cells in frame.items()]
    return DataTable(source, columns)
