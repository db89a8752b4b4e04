"""Opening a data file of any supported kind, or a data frame."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from simstudy.datafile.delimited import read_delimited
from simstudy.datafile.table import DataColumn, DataTable, ReadOptions, position
from simstudy.datafile.workbook import read_workbook
from simstudy.errors import DataError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")

Source: TypeAlias = str | PathLike[str] | pd.DataFrame


def path_of(source: Source) -> Path | None:
    return None if isinstance(source, pd.DataFrame) else Path(source).expanduser().absolute()


def read_table(source: Source, wanted: Sequence[str], options: ReadOptions, *, others: bool) -> DataTable:
    """A table that has the `wanted` columns, and for certain the rest if `others` is true."""
    if isinstance(source, pd.DataFrame):
        names = [str(name) for name in source.columns]
        chosen = range(len(names)) if others else {position(name, names, "The frame") for name in wanted}
        cells = [_from_pandas(source.iloc[:, i]) for i in chosen]
        return _typed("The frame", [names[i] for i in chosen], cells, options)
    path = Path(source).expanduser()
    if not path.is_file():
        raise DataError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    try:
        "".encode(options.encoding)
    except LookupError:
        raise DataError(f"--encoding must be a name such as cp1252, got {options.encoding!r}") from None
    try:
        if path.suffix.lower() in WORKBOOKS:
            return read_workbook(path, wanted, options)
        if path.suffix.lower() in PARQUET:
            return _read_parquet(path, None if others else wanted, options)
        return read_delimited(path, wanted, options)
    except UnicodeError:
        raise DataError(
            f"{path.name} is not {options.encoding} text. Save it as CSV UTF-8, or give its --encoding: "
            "cp1252 for Excel's CSV in Western Europe and America, utf-16 for its Unicode text."
        ) from None
    except (OSError, pa.ArrowException) as error:
        raise DataError(f"{path.name} cannot be read: {error}") from None


def _read_parquet(path: Path, wanted: Sequence[str] | None, options: ReadOptions) -> DataTable:
    with pyarrow.parquet.ParquetFile(path) as file:
        names = file.schema_arrow.names
        table = file.read(wanted and list({names[position(name, names, path.name)] for name in wanted}))
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return _typed(path.name, names, table.columns, options)


def _from_pandas(series: pd.Series) -> pa.ChunkedArray:
    try:
        cells = pa.array(series)
    except (pa.ArrowException, OverflowError):  # values of mixed types, or integers beyond 64 bits
        cells = pa.array(series.astype("string"))
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _typed(source: str, names: list[str], arrays: list[pa.ChunkedArray], options: ReadOptions) -> DataTable:
    rows, columns = np.arange(len(arrays[0]) if arrays else 0) + 1, []
    for name, cells in zip(names, arrays, strict=True):
        if pa.types.is_dictionary(cells.type):
            cells = pa.chunked_array(
                [chunk.dictionary_decode() for chunk in cells.chunks], cells.type.value_type
            )
        if pa.types.is_string_view(cells.type):
            cells = cells.cast(pa.large_string())
        columns.append(DataColumn(name.strip(), cells, rows, options.decimal or ".", bool(options.decimal)))
    return DataTable(source, columns)
