"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from simstudy.datafile.header import HEAD_ROWS, find_header
from simstudy.datafile.table import ReadOptions, cell_text, folded
from simstudy.errors import DataError, suggest

FORMULA_CELL = rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:%s)?</c>'
NO_VALUE = rb"<v ?/>|<v></v>"


def read_workbook(
    path: Path, wanted: Sequence[str], options: ReadOptions, *, others: bool
) -> tuple[str, pd.DataFrame]:
    """A name for the one sheet that has the `wanted` columns, and its rows below the header."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = _chosen(book.sheet_names, options.sheet, path)
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise DataError(f"{path.name} cannot be read as a workbook: {error}") from None
    depth = (options.header_row or 0) + HEAD_ROWS
    heads = {name: [[*map(cell_text, row)] for row in _rows(sheet, depth)] for name, sheet in sheets.items()}
    name, index = find_header(heads, wanted, options.header_row, source=path.name, choice="sheet")
    grid, titles = _rows(sheets[name]), heads[name][index]
    for row, column in _formulas_without_value(path):
        in_use = column < len(titles) and (others or folded(titles[column]) in map(folded, wanted))
        if in_use and index < row < len(grid) and cell_text(grid[row][column]) in ("", "0"):
            raise DataError(
                f"Column {titles[column]!r}: row {row + 1} holds a formula whose value is not stored in "
                f"{path.name}. Open the file in a spreadsheet program, recalculate it and save it."
            )
    source = f"{path.name}, sheet {name!r}" if len(book.sheet_names) > 1 else path.name
    return source, pd.DataFrame(grid[index + 1 :], range(index + 2, len(grid) + 1), titles)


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


def _rows(sheet: CalamineSheet, count: int | None = None) -> list[list[float | str]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True)
    return [list(map(_number_or_text, row)) for row in rows]


def _number_or_text(cell: Any) -> float | str:
    if type(cell) in (float, int):
        return cell if cell % 1 else int(cell)
    return cell.value if isinstance(cell, CellError) else str(cell) or np.nan
