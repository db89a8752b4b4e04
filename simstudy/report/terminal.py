"""The tables that end a run in the terminal."""

import shutil
import textwrap
from collections.abc import Iterator
from itertools import zip_longest

from simstudy.report.exhibits import exhibit_tables
from simstudy.report.measure_tables import by_estimator, headline_rows, marked_summary
from simstudy.report.table_model import TIED_MARK, Table, TableEntry
from simstudy.report.text import cell_label, measure_name, terminal_text
from simstudy.summarise.frames import key_columns
from simstudy.summarise.results import Results

_BEST_MARK = "*"
_GAP = 2
_NARROWEST = 60
_MOST_CELLS = 24
# About two screens. What does not fit is in tables/.
_MOST_LINES = 60
# There may be room for only one table. A study of intervals is about their coverage.
_PRIORITY = {"coverage": -1, "bias": 1}


def headline(results: Results, *, width: int | None = None) -> str:
    """The leading measures and the study's own tables, at most `width` wide (by default, the terminal's)."""
    width = max(_NARROWEST, width or shutil.get_terminal_size((110, 24)).columns)
    blocks: list[str] = []
    entries: list[TableEntry] = []
    omitted = []
    for table, total_rows in _leading_tables(results):
        if sum(block.count("\n") + 2 for block in blocks) > _MOST_LINES / 2:
            omitted.append(table.title)
        else:
            blocks.append(terminal_table(table, width, total_rows=total_rows))
            entries += [entry for row in table.rows for entry in row]
    blocks.append(_wrapped(_legend(entries, omitted), width))
    exhibits = (table.without(table.details + table.prose) for table in exhibit_tables(results))
    return "\n\n".join(blocks + [terminal_table(table, width) for table in exhibits if table.header])


def terminal_table(table: Table, width: int, *, total_rows: int | None = None) -> str:
    """Aligned columns, in several panels if they are too wide, and cut short if there are too many rows."""
    grid = [[terminal_text(name) for name in table.header], *([*map(_text, row)] for row in table.rows)]
    widest = 2 * width // 3
    widths = [min(max(map(len, column)), widest) for column in zip(*grid, strict=True)]
    widths = table.fitted(widths, width, gap=_GAP)
    panels = table.panels(widths, width, gap=_GAP)
    height = max(1, len(list(_lines(grid[-1], panels[0], widths))))
    shown = min(len(table.rows), max(3, _MOST_LINES // (len(panels) * height) - 2))
    blocks = [
        "\n".join(line for row in grid[: shown + 1] for line in _lines(row, columns, widths))
        for columns in panels
    ]
    hidden = (total_rows or len(table.rows)) - shown
    ending = f"\n… and {hidden:,} more rows in tables/" if hidden else ""
    return f"{_wrapped(table.title, width)}\n" + "\n\n".join(blocks) + ending


def _leading_tables(results: Results) -> Iterator[tuple[Table, int | None]]:
    """Tables of the first few cells, each with the number of rows that it would have in full."""
    manifest = results.run.manifest
    keys = key_columns(manifest)
    rows = headline_rows(marked_summary(results))
    if len(manifest.cells) > 1:
        rows = rows.sort_values("measure", key=lambda names: names.map(_PRIORITY).fillna(0), kind="stable")
    rows = rows.assign(measure=rows["metric"] + ": " + rows["measure"].map(measure_name))
    if len(manifest.cells) == 1:
        labels = ["estimand"] * manifest.has_estimand_column + ["measure"]
        yield by_estimator("", cell_label(manifest.cells[0].labels), rows, manifest, labels=labels), None
        return
    for title, figures in rows.groupby("measure", sort=False):
        cell = figures.groupby(keys, sort=False, dropna=False).ngroup()
        yield by_estimator("", title, figures[cell < _MOST_CELLS], manifest), cell.nunique()


def _legend(entries: list[TableEntry], omitted: list[str]) -> str:
    standings = {entry.standing for entry in entries}
    parts = [
        "value (Monte Carlo SE)",
        f"{_BEST_MARK} best" * ("best" in standings),
        f"{TIED_MARK} cannot be told from the best" * ("tied" in standings),
        "[failure rate]" * any(entry.note for entry in entries),
    ]
    more = f". Not shown, but in tables/: {'; '.join(omitted[:6])}{'; …' * (len(omitted) > 6)}"
    return ", ".join(filter(None, parts)) + more * bool(omitted)


def _text(entry: TableEntry) -> str:
    return terminal_text(entry.text + _BEST_MARK * (entry.standing == "best") + entry.suffix())


def _lines(row: list[str], columns: list[int], widths: list[int]) -> Iterator[str]:
    """A row takes a second line where a text is too long for its column."""
    parts = [
        textwrap.wrap(row[column], widths[column] or 1, max_lines=2, placeholder="…") for column in columns
    ]
    for texts in zip_longest(*parts, fillvalue=""):
        padded = (text.ljust(widths[column]) for text, column in zip(texts, columns, strict=True))
        yield (" " * _GAP).join(padded).rstrip()


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(terminal_text(text), width)
