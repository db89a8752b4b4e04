"""A table in no particular format. Its text is plain: each renderer escapes it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pandas as pd

TIED_MARK = "†"
_NARROWEST_LABEL = 8


class TableEntry(NamedTuple):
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
    rows: list[list[TableEntry]]
    label_columns: int
    """This many leading columns hold words and are set to the left. The rest hold figures."""
    caption: str = ""
    data: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False, repr=False)
    """The same figures unrounded, for the CSV file."""
    details: tuple[str, ...] = ()
    """The columns that the terminal leaves out."""
    prose: tuple[str, ...] = ()
    """Columns of whole sentences, too wide for the terminal or a LaTeX page."""

    def without(self, names: tuple[str, ...]) -> "Table":
        if not names:
            return self
        kept = [column for column, name in enumerate(self.header) if name not in names]
        return replace(
            self,
            header=[self.header[column] for column in kept],
            rows=[[row[column] for column in kept] for row in self.rows],
            label_columns=sum(column < self.label_columns for column in kept),
        )

    def fitted(self, widths: list[int], room: int, *, gap: int) -> list[int]:
        """Narrow the widest label columns until the labels and any one other column fit the room."""
        labels, figures = widths[: self.label_columns], widths[self.label_columns :]
        spare = room - max(figures, default=-gap) - gap * len(labels)
        while sum(labels) > spare and max(labels, default=0) > _NARROWEST_LABEL:
            labels[labels.index(max(labels))] -= 1
        return labels + figures

    def panels(self, widths: list[int], room: int, *, gap: int) -> list[list[int]]:
        """Groups of columns that fit the room, each starting with the label columns."""
        labels = list(range(self.label_columns))
        panels = [labels]
        for column in range(self.label_columns, len(self.header)):
            needed = sum(widths[taken] + gap for taken in panels[-1]) + widths[column]
            if panels[-1] != labels and needed > room:
                panels.append(labels)
            panels[-1] = [*panels[-1], column]
        return panels


def once_for_each_results(make: Callable[[Any], list[Table]]) -> Callable[[Any], list[Table]]:
    """The files, the terminal and the report all ask for the same tables."""
    made: WeakKeyDictionary[Any, list[Table]] = WeakKeyDictionary()

    @functools.wraps(make)
    def tables(results: Any) -> list[Table]:
        if results not in made:
            made[results] = make(results)
        return list(made[results])

    return tables
