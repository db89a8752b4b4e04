"""A table in no particular format. Its text is plain: each format escapes it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html import escape
from itertools import groupby, pairwise
from typing import NamedTuple

import pandas as pd

from simstudy.report.text import markdown_text

MARKS = {"tied": "†", "oversized": "‡"}


class TableEntry(NamedTuple):
    """One place in a table."""

    text: str
    standing: str = ""
    """The standing "best" is set in bold, and those of `MARKS` get their mark."""
    note: str = ""
    """Shown in square brackets: the failure rate of an estimator that fails."""
    mcse: str = ""

    @property
    def figure(self) -> str:
        return f"{self.text} ({self.mcse})" if self.mcse else self.text

    @property
    def mark(self) -> str:
        return MARKS.get(self.standing, "")

    @property
    def suffix(self) -> str:
        return self.mark + (f" [{self.note}]" if self.note else "")


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """What `Results.table` returns. It shows itself in a terminal and in a notebook."""

    name: str
    """What its files are called, once `text.file_stem` has made it safe."""
    title: str
    header: list[str]
    rows: list[list[TableEntry]]
    label_columns: int
    """This many leading columns hold words and are set to the left. The rest hold figures."""
    caption: str = ""
    data: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The figures unrounded, one a row, with their Monte Carlo SEs."""
    details: tuple[str, ...] = ()
    """The columns that the terminal leaves out."""
    prose: tuple[str, ...] = ()
    """Columns of whole sentences, too wide for the terminal or a LaTeX page."""
    groups: list[list[str]] = field(default_factory=list)
    """The lines above the header, with a text for each column."""
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The values unrounded, laid out as the table is, under their names in the summary."""

    def to_latex(self, label: str | None = None) -> str:
        """The table as a LaTeX float that needs only the booktabs package.

        Parameters
        ----------
        label : str, optional
            Its key for `\\ref`.

        Returns
        -------
        str
            One float, or several if the table is larger than a page.
        """
        from simstudy.report.latex import latex_table

        return latex_table(self.without(self.prose), label)

    def to_markdown(self) -> str:
        """Markdown has one line of headings, so each names its groups too."""
        header = [", ".join(filter(None, texts)) for texts in zip(*self.groups, self.header, strict=True)]
        rule = [":--" if column < self.label_columns else "--:" for column in range(len(header))]
        lines = [map(markdown_text, header), rule, *(map(_markdown_entry, row) for row in self.rows)]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return f"### {markdown_text(self.title)}\n\n{grid}\n\n{markdown_text(self.caption)}".rstrip() + "\n"

    def to_html(self) -> str:
        """A `<table>` between its title and its legend, with no style but alignment."""
        from simstudy.report.html.page import TEMPLATES

        return TEMPLATES.get_template("table.html").render(table=self)

    _repr_html_ = to_html

    def __repr__(self) -> str:
        from simstudy.report.terminal import terminal_table

        return terminal_table(self)

    def columns(self, kept: list[int]) -> "Table":
        """The table of these columns alone."""
        return replace(
            self,
            header=[self.header[column] for column in kept],
            groups=[[line[column] for column in kept] for line in self.groups],
            rows=[[row[column] for column in kept] for row in self.rows],
            label_columns=sum(column < self.label_columns for column in kept),
        )

    def without(self, names: tuple[str, ...]) -> "Table":
        return self.columns([column for column, name in enumerate(self.header) if name not in names])

    def spans(self) -> Iterator[list[tuple[str, range]]]:
        """For each line of groups, its texts with the columns that each stands over."""
        for depth in range(1, len(self.groups) + 1):
            paths = list(zip(*self.groups[:depth], strict=True))
            runs = [list(run) for _, run in groupby(range(len(paths)), key=paths.__getitem__)]
            yield [(paths[run[0]][-1], range(run[0], run[-1] + 1)) for run in runs]

    def outline(self) -> Iterator[tuple[bool, list[TableEntry]]]:
        """Whether each row starts a group, and the row without the labels that it shares with the last."""
        outer = range(self.label_columns - 1)
        is_grouped = len({row[0] for row in self.rows}) < len(self.rows) and len(outer) > 0
        yield from ((False, row) for row in self.rows[:1])
        for above, row in pairwise(self.rows):
            shared = next((column for column in outer if row[column] != above[column]), len(outer))
            yield is_grouped and not shared, [TableEntry("")] * shared + row[shared:]

    def panels(self, widths: list[float], room: float, *, gap: float) -> list[dict[int, float]]:
        """Groups of columns that fit the room, as their widths by position. Each starts with the labels."""
        labels = dict(enumerate(widths[: self.label_columns]))
        figures = [width + gap for width in widths[self.label_columns :]]
        # Long labels wrap to make room for all the figures, and short ones only to make room for any.
        for needed, narrowest in ((sum(figures), 28), (max(figures, default=0), 8)):
            spare = room - needed - gap * (len(labels) - 1)
            while sum(labels.values()) > spare and max(labels.values(), default=0) > narrowest:
                labels[max(labels, key=labels.__getitem__)] -= 1
        panels = [labels]
        for column in range(self.label_columns, len(widths)):
            if (
                panels[-1] != labels
                and sum(panels[-1].values()) + gap * len(panels[-1]) + widths[column] > room
            ):
                panels.append(labels)
            panels[-1] = panels[-1] | {column: widths[column]}
        return panels


def _markdown_entry(entry: TableEntry) -> str:
    text = markdown_text(entry.figure)
    return (f"**{text}**" if entry.standing == "best" else text) + escape(entry.suffix)
