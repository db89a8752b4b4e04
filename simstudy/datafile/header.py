"""Finding the header below any title: it is the row that holds the names that the user asked for."""

import re
from collections.abc import Mapping, Sequence

from simstudy.datafile.table import folded, position
from simstudy.errors import DataError

HEAD_ROWS = 100
NAME = re.compile(r"[^\W\d][\w.]*")

TextRows = Sequence[Sequence[str]]


def find_header(
    readings: Mapping[str, TextRows], wanted: Sequence[str], row: int | None, *, source: str, choice: str
) -> tuple[str, int]:
    """The one reading that has the `wanted` columns, and the index of its header.

    `readings` holds the first rows under each value of the option `choice`: each delimiter, or each sheet.
    If no columns are wanted, as in a design, the header is found by its look.
    """
    candidates = {
        (key, index): [folded(cell) for cell in cells if cell.strip()]
        for key, rows in readings.items()
        for index, cells in enumerate(rows)
        if row in (None, index + 1)
    }
    if not any(candidates.values()):
        raise DataError(f"{source} is empty." if row is None else f"Row {row} of {source} is empty.")
    if not wanted:
        return _row_of_names(candidates, source, choice)
    names = {folded(name) for name in wanted}
    found = [place for place, cells in candidates.items() if len(cells) > 1 and names <= set(cells)]
    if len(found) == 1:
        return found[0]
    keys = list(dict.fromkeys(key for key, _ in found))
    if len(keys) > 1:
        listed = " or ".join(map(repr, keys))
        raise DataError(f"{source} has those columns with {choice} {listed}. Choose one with --{choice}.")
    if found:
        first, second = found[0][1] + 1, found[1][1] + 1
        raise DataError(
            f"Rows {first} and {second} of {source} could both be the header. Choose one with --header-row."
        )

    def likeness(place: tuple[str, int]) -> tuple[bool, int, int]:
        cells = candidates[place]
        return len(cells) > 1, len(names.intersection(cells)), len(cells)

    key, index = max(candidates, key=likeness)
    if len(candidates[key, index]) == 1:
        remedy = (
            " If its columns have an unusual separator, give --delimiter." if choice == "delimiter" else ""
        )
        raise DataError(f"{source} has one column, and two are needed.{remedy}")
    for name in wanted:
        position(name, [cell.strip() for cell in readings[key][index]], source)
    return key, index


def _row_of_names(candidates: dict[tuple[str, int], list[str]], source: str, choice: str) -> tuple[str, int]:
    """The first of the rows with the most cells that could be parameters' names."""
    names = {place: sum(bool(NAME.fullmatch(cell)) for cell in cells) for place, cells in candidates.items()}
    if choice == "sheet" and len({sheet for (sheet, _), count in names.items() if count > 1}) > 1:
        raise DataError(f"{source} has tables on several sheets. Save the one to use in a file of its own.")
    # In a single column every delimiter ties, and a comma is then part of a value.
    key, index = max(names, key=lambda place: (names[place], -place[1], place[0] != ","))
    if not names[key, index]:
        raise DataError(f"{source} has no header. Put the columns' names in its first row.")
    return key, index
