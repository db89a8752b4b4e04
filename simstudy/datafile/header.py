"""Finding the header below any title: it is the row that holds the names that the user asked for."""

from collections.abc import Mapping, Sequence

from simstudy.datafile.table import folded, position
from simstudy.errors import DataError

HEAD_ROWS = 100

Rows = Sequence[Sequence[str]]


def find_header(
    readings: Mapping[str, Rows], wanted: Sequence[str], row: int | None, *, source: str, choice: str
) -> tuple[str, int]:
    """The one reading that has the `wanted` columns, and the index of its header.

    `readings` holds the first rows under each value of the option `choice`: each delimiter, or each sheet.
    """
    candidates = {
        (key, index): [folded(cell) for cell in cells if cell.strip()]
        for key, rows in readings.items()
        for index, cells in enumerate(rows)
        if row in (None, index + 1)
    }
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
    if not any(candidates.values()):
        raise DataError(f"{source} is empty." if row is None else f"Row {row} of {source} is empty.")

    def likeness(place: tuple[str, int]) -> tuple[bool, int, int]:
        cells = candidates[place]
        return len(cells) > 1, len(names.intersection(cells)), len(cells)

    key, index = max(candidates, key=likeness)
    if len(candidates[key, index]) == 1:
        remedy = " If its columns have an unusual separator, give --delimiter." * (choice == "delimiter")
        raise DataError(f"{source} has one column, and two are needed.{remedy}")
    for name in wanted:
        position(name, [cell.strip() for cell in readings[key][index]], source)
    return key, index
