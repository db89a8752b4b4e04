"""Tables as plain text, and the few that end a run in the terminal."""

import shutil
import textwrap
from collections.abc import Iterator
from itertools import zip_longest

from simstudy.report.exhibits import exhibit_tables
from simstudy.report.table_model import Table, TableEntry
from simstudy.report.tables import topic_table
from simstudy.report.text import terminal_text
from simstudy.report.topics import main_topics, topics
from simstudy.summarise.digits import percent
from simstudy.summarise.names import Names, listing
from simstudy.summarise.results import Results

_GAP = 2
_MOST_TABLES = 4


def leading_tables(results: Results) -> list[Table]:
    """What a terminal or a notebook shows of a run."""
    tables = [topic_table(topic, results.run.manifest) for topic in main_topics(results)[:_MOST_TABLES]]
    exhibits = (table.without(table.details + table.prose) for table in exhibit_tables(results))
    return tables + [table for table in exhibits if table.header]


def remarks(results: Results) -> Iterator[str]:
    """The range of each estimator's rejection rates, where the tests are incidental."""
    names = Names(results.run.manifest)
    for topic in (topic for topic in topics(results) if topic.is_incidental):
        for (metric, measure), rows in topic.figures.dropna(subset="value").groupby(["metric", "measure"]):
            ends = rows.groupby("estimator", sort=False)["value"].agg(["min", "max"]).map(percent)
            ranges = {name: " to ".join(dict.fromkeys(own)) for name, *own in ends.itertuples()}
            texts = [f"{names.value('estimator', name)} {text}" for name, text in ranges.items()]
            if len(distinct := set(ranges.values())) == 1 and len(ranges) > 1:
                texts = [f"{distinct.pop()} for every estimator"]
            yield f"{names.title(metric, measure)}, in a test of the value 0: {listing(texts)}."


def headline(results: Results, *, width: int | None = None) -> str:
    """The leading tables and any cautions, at most `width` wide (by default, the terminal's)."""
    width, lines = _room(width), list(remarks(results))
    if omitted := [topic.name for topic in main_topics(results)[_MOST_TABLES:]]:
        lines.append(f"Not shown, but in tables/: {listing(omitted)}.")
    lines += [f"Caution: {text}" for text in results.run.manifest.cautions]
    tables = [terminal_table(table, width) for table in leading_tables(results)]
    return "\n\n".join(tables + [_wrapped(line, width) for line in lines])


def terminal_table(table: Table, width: int | None = None) -> str:
    """Aligned columns, in several panels if they are too wide."""
    width = _room(width)
    grid = [[*map(terminal_text, table.header)], *([*map(_text, row)] for row in table.rows)]
    for column in range(table.label_columns, len(table.header)):
        if any(row[column].startswith("-") for row in grid):  # so that the digits line up
            for row in grid:
                row[column] = row[column] if row[column].startswith("-") else f" {row[column]}"
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    for spans in table.spans():
        for text, span in spans:
            widths[span[-1]] += max(0, len(text) + _GAP - sum(widths[column] + _GAP for column in span))
    panels = []
    for panel in table.panels([min(each, 2 * width // 3) for each in widths], width, gap=_GAP):
        sizes = [int(size) for size in panel.values()]
        lines: list[str] = []
        for spans in table.columns(list(panel)).spans():
            rooms = [sum(sizes[column] + _GAP for column in span) - _GAP for _, span in spans]
            lines += _lines([terminal_text(text) for text, _ in spans], rooms)
        lines += [line for row in grid for line in _lines([row[column] for column in panel], sizes)]
        panels.append("\n".join(lines))
    legend = _wrapped(table.caption.replace("The best is in bold.", "*Best."), width)
    return "\n".join([_wrapped(table.title, width), "\n\n".join(panels), legend]).rstrip()


def _room(width: int | None) -> int:
    return max(60, width or shutil.get_terminal_size((110, 24)).columns)


def _text(entry: TableEntry) -> str:
    return terminal_text(entry.figure + ("*" if entry.standing == "best" else "") + entry.suffix)


def _lines(texts: list[str], widths: list[int]) -> Iterator[str]:
    """A row takes a second line where a text is too long for its column."""
    parts = [
        [text] if len(text) <= width else textwrap.wrap(text, width, max_lines=2, placeholder="…")
        for text, width in zip(texts, widths, strict=True)
    ]
    for line in zip_longest(*parts, fillvalue=""):
        yield (" " * _GAP).join(map(str.ljust, line, widths)).rstrip()


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(terminal_text(text), width)
