"""Excel and OpenDocument workbooks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError

from simstudy.datafile.reading.header import HEAD_ROWS, find_header
from simstudy.datafile.reading.numbers import implied_decimal
from simstudy.datafile.reading.table import Column, ReadOptions, Table, folded, without_blank_rows
from simstudy.errors import DataError, suggest


def read_workbook(path: Path, wanted: Sequence[str], options: ReadOptions) -> Table:
    """The one sheet that has the `wanted` columns. The table's `source` names it."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = _chosen(book.sheet_names, options.sheet, path)
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise DataError(f"{path.name} cannot be read as a workbook: {error}") from None
    depth = (options.header_row or 0) + HEAD_ROWS
    heads = {
        name: [
            [_text(cell) for cell in cells] for cells in sheet.to_python(False, depth, preserve_errors=True)
        ]
        for name, sheet in sheets.items()
    }
    name, index = find_header(heads, wanted, options.header_row, source=path.name, choice="sheet")
    body = sheets[name].to_python(skip_empty_area=False, preserve_errors=True)[index + 1 :]
    texts = [[cell for cell in cells if isinstance(cell, str)] for cells in body[:HEAD_ROWS]]
    decimal = options.decimal or implied_decimal(texts, usual=".")
    cells, rows = without_blank_rows(
        [_array(cells, decimal or ".") for cells in zip(*body, strict=True)], index + 2 + np.arange(len(body))
    )
    columns = zip(map(str.strip, heads[name][index]), cells, strict=False)
    source = f"{path.name}, sheet {name!r}" if len(book.sheet_names) > 1 else path.name
    return Table(source, [Column(*column, rows, decimal, bool(options.decimal)) for column in columns])


def _chosen(names: list[str], sheet: str | None, path: Path) -> list[str]:
    if sheet is None:
        return names
    if chosen := [name for name in names if folded(name) == folded(sheet)]:
        return chosen
    raise DataError(f"{path.name} has no sheet {sheet!r}. {suggest(sheet, names)}")


def _array(cells: Sequence[Any], decimal: str) -> pa.ChunkedArray:
    """Numbers where a column has nothing else; otherwise text, to be read as a CSV file's is."""
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return pa.chunked_array([[None if cell == "" else float(cell) for cell in cells]], pa.float64())
    return pa.chunked_array([[_text(cell, decimal) for cell in cells]], pa.string())


def _text(cell: Any, decimal: str = ".") -> str:
    if isinstance(cell, CellError):
        return cell.value
    return repr(cell).removesuffix(".0").replace(".", decimal) if isinstance(cell, float) else str(cell)
