"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from simstudy.datafile.header import HEAD_ROWS, find_header
from simstudy.datafile.numbers import implied_decimal, point_unless_grouping
from simstudy.datafile.table import DataColumn, DataTable, ReadOptions, folded
from simstudy.errors import DataError, suggest

FORMULA_CELL = rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:%s)?</c>'
NO_VALUE = rb"<v ?/>|<v></v>"


def read_workbook(path: Path, wanted: Sequence[str], options: ReadOptions, *, others: bool) -> DataTable:
    """The one sheet that has the `wanted` columns. The table's `source` names it."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = _chosen(book.sheet_names, options.sheet, path)
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise DataError(f"{path.name} cannot be read as a workbook: {error}") from None
    depth = (options.header_row or 0) + HEAD_ROWS
    heads = {
        name: [list(map(_text, cells)) for cells in _rows(sheet, depth)] for name, sheet in sheets.items()
    }
    name, index = find_header(heads, wanted, options.header_row, source=path.name, choice="sheet")
    grid = _rows(sheets[name])
    _require_values(path, grid, index, None if others else wanted)
    body = grid[index + 1 :]
    texts = [[cell for cell in cells if isinstance(cell, str)] for cells in body[:HEAD_ROWS]]
    filled = [place for place, cells in enumerate(body) if any(_text(cell).strip() for cell in cells)]
    rows = index + 2 + np.array(filled, dtype=int)
    arrays = [_arrays(cells) for cells in zip(*(body[place] for place in filled), strict=True)]
    decimal = options.decimal or implied_decimal(
        texts, usual=lambda: point_unless_grouping(cells for cells, _ in arrays if cells.type == pa.string())
    )
    columns = [
        DataColumn(title.strip(), cells, rows, decimal, bool(options.decimal), stored)
        for title, (cells, stored) in zip(heads[name][index], arrays, strict=False)
    ]
    source = f"{path.name}, sheet {name!r}" if len(book.sheet_names) > 1 else path.name
    return DataTable(source, columns)


def _require_values(
    path: Path, grid: Sequence[Sequence[Any]], header: int, needed: Sequence[str] | None
) -> None:
    for row, column in _formulas_without_value(path):
        if not (header < row < len(grid) and column < len(grid[row]) and grid[row][column] in ("", 0)):
            continue
        title = _text(grid[header][column]).strip()
        if needed is None or folded(title) in map(folded, needed):
            raise DataError(
                f"Column {title!r}: row {row + 1} holds a formula whose value is not stored in {path.name}. "
                "Open the file in a spreadsheet program, recalculate it and save it."
            )


def _formulas_without_value(path: Path) -> Iterator[tuple[int, int]]:
    """The row and column indices, on any sheet, of formulas that a script wrote and nothing has calculated.

    Calamine reads them as empty cells, and cannot report them.
    """
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = archive.namelist()
        # XlsxWriter stores 0 for every formula, and asks for them to be calculated on loading.
        pending = "xl/workbook.xml" in parts and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        pattern = FORMULA_CELL % (NO_VALUE + b"|<v>0</v>" if pending else NO_VALUE)
        for xml in (archive.read(part) for part in parts if part.startswith("xl/worksheets/")):
            for letters, row in re.findall(pattern, xml) if b"</f>" in xml else []:
                column = sum(
                    (letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1])
                )
                yield int(row) - 1, column - 1


def _chosen(names: list[str], sheet: str | None, path: Path) -> list[str]:
    if sheet is None:
        return names
    if chosen := [name for name in names if folded(name) == folded(sheet)]:
        return chosen
    raise DataError(f"{path.name} has no sheet {sheet!r}. {suggest(sheet, names)}")


def _rows(sheet: CalamineSheet, count: int | None = None) -> Sequence[Sequence[Any]]:
    return sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True)


def _arrays(cells: Sequence[Any]) -> tuple[pa.ChunkedArray, np.ndarray | None]:
    """A column's `cells` and `stored`: numbers if it has nothing else; otherwise text, and any numbers."""
    stored = np.array([cell if type(cell) in (float, int) else np.nan for cell in cells], dtype=float)
    others = np.isnan(stored)
    if all(cells[place] == "" for place in np.flatnonzero(others).tolist()):
        return pa.chunked_array([pa.array(stored, mask=others)]), None
    return pa.chunked_array([list(map(_text, cells))], pa.string()), None if others.all() else stored


def _text(cell: Any) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
