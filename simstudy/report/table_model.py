"""A table in no particular format. Its text is plain: each renderer escapes it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

TIED_MARK = "†"


class Entry(NamedTuple):
    """One place in a table."""

    text: str
    standing: str = ""
    """The standing "best" is set in bold, and "tied" is followed by `TIED_MARK`."""
    note: str = ""
    """Shown beside the text in square brackets: the failure rate of an estimator that fails."""

    def suffix(self) -> str:
        return TIED_MARK * (self.standing == "tied") + (f" [{self.note}]" if self.note else "")

    def plain(self) -> str:
        return self.text + self.suffix()


@dataclass(frozen=True)
class Table:
    name: str
    """What its files are called, once `text.file_stem` has made it safe."""
    title: str
    header: list[str]
    rows: list[list[Entry]]
    label_columns: int
    """This many leading columns hold words and are set to the left. The rest hold figures."""
    caption: str = ""
    data: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False, repr=False)
    """The same figures unrounded, for the CSV file."""
    details: tuple[str, ...] = ()
    """The columns that the terminal leaves out."""

    def panels(self, widths: list[int], room: int) -> list[list[int]]:
        """Groups of columns that fit the room, each starting with the label columns."""
        labels = list(range(self.label_columns))
        panels = [labels]
        for column in range(self.label_columns, len(self.header)):
            if panels[-1] != labels and sum(widths[taken] for taken in [*panels[-1], column]) > room:
                panels.append(labels)
            panels[-1] = [*panels[-1], column]
        return panels
