"""A table as LaTeX that needs only the booktabs package."""

import math
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from simstudy.report.table_model import Table, TableEntry
from simstudy.report.text import latex_text


class Style(NamedTuple):
    """A way to set a table, and what an article's page then holds, in widths of a digit and in lines."""

    opening: str
    closing: str
    width: int
    lines: int
    gap: float
    heading_width: int
    stacked: bool = False
    """Whether each MCSE stands under its value."""


_ROOMY = Style(r"\footnotesize\tabcolsep=4pt\begin{tabular}{@{}", r"\end{tabular}", 81, 45, 1.9, 14)
_FULL_WIDTH = r"\begin{tabular*}{\linewidth}{@{\extracolsep{\fill}}"
_TIGHT = Style(rf"\scriptsize\tabcolsep=2.5pt{_FULL_WIDTH}", r"\end{tabular*}", 86, 53, 1.25, 6)
_STYLES = (_ROOMY, _TIGHT, _ROOMY._replace(stacked=True), _TIGHT._replace(stacked=True))
_GAP = r"@{\hspace{2\tabcolsep}}"
_WIDEST_TEXT = 40
# How much wider than a digit each kind of character is.
_EXTRA_WIDTHS = {r"[^a-ln-vx-z0-9 .,()\[\]]": 0.55, r"[fijl.,\[\]]": -0.42, r"[rst ()]": -0.22}
_ONE_DIGIT = str.maketrans("123456789", "0" * 9)
# LaTeX can hold only so many floats that it has not yet placed.
_FLOATS_BETWEEN_FLUSHES = 6


def latex_table(table: Table, label: str | None) -> str:
    """In the first style that takes the fewest floats."""
    tabulars = min((list(_tabulars(table, style)) for style in _STYLES), key=len)
    caption = rf"\caption{{{latex_text(f'{table.title}. {table.caption}'.strip())}}}"
    if label:
        caption += rf"\label{{{label}}}"
    lines = [r"% Needs \usepackage{booktabs}"]
    for number, tabular in enumerate(tabulars, 1):
        lines += [r"\begin{table}[htbp]", r"\centering", caption, r"\smallskip", *tabular, r"\end{table}"]
        if number % _FLOATS_BETWEEN_FLUSHES == 0:
            lines.append(r"\clearpage")
        caption = rf"\addtocounter{{table}}{{-1}}\caption[]{{{latex_text(table.title)}, continued.}}"
    return "\n".join(lines) + "\n"


def _tabulars(table: Table, style: Style) -> Iterator[list[str]]:
    natural = [_column_width(table, column, style) for column in range(len(table.header))]
    for panel in table.panels([min(width, _WIDEST_TEXT) for width in natural], style.width, gap=style.gap):
        part = table.columns(list(panel))
        alignment, height = "", 1 + style.stacked
        for column, width in panel.items():
            if width < natural[column]:
                alignment += f"p{{{width / 2:.1f}em}}"
                height = max(height, math.ceil(1.2 * natural[column] / width))  # wrapped lines are not full
            elif column < table.label_columns:
                alignment += "l"
            else:
                note = max((_note(row[column]) for row in table.rows), key=len)
                alignment += rf"r@{{\hphantom{{{note}}}}}{_GAP}" if note else "r"
        head = [style.opening + alignment.removesuffix(_GAP) + "@{}}", r"\toprule"]
        head += _headings(part, [*panel.values()], style.gap)
        lines = sum(height + starts_group / 2 for starts_group, _ in part.outline())
        step = math.ceil(len(part.rows) / math.ceil(lines / style.lines))
        for start in range(0, len(part.rows), step):
            body = _body(replace(part, rows=part.rows[start : start + step]), style.stacked)
            yield [*head, r"\midrule", *body, r"\bottomrule", style.closing]


def _headings(table: Table, widths: list[float], gap: float) -> Iterator[str]:
    def heading(text: str, span: range) -> str:
        room = sum(widths[column] + gap for column in span) - gap
        lines = _wrapped(text, room)
        content = r"\\".join(map(latex_text, lines))
        side = "l" if span[0] < table.label_columns else "c"
        edge = "@{}" if span[-1] == len(widths) - 1 else ""
        if len(lines) > 1:
            content = rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{content}\end{{tabular}}"
        return content if span == range(1) else rf"\multicolumn{{{len(span)}}}{{{side}{edge}}}{{{content}}}"

    for spans in table.spans():
        yield " & ".join(heading(text, span) for text, span in spans) + r" \\"
        yield "".join(rf"\cmidrule(lr){{{span[0] + 1}-{span[-1] + 1}}}" for text, span in spans if text)
    yield " & ".join(heading(text, range(i, i + 1)) for i, text in enumerate(table.header)) + r" \\"


def _body(table: Table, stacked: bool) -> Iterator[str]:
    for starts_group, row in table.outline():
        if starts_group:
            yield r"\addlinespace"
        for line in zip(*(_lines(entry, stacked) for entry in row), strict=True):
            yield " & ".join(_entry(entry, i < table.label_columns) for i, entry in enumerate(line)) + r" \\"


def _lines(entry: TableEntry, stacked: bool) -> list[TableEntry]:
    return [entry._replace(mcse=""), TableEntry(entry.mcse and f"({entry.mcse})")] if stacked else [entry]


def _entry(entry: TableEntry, is_label: bool) -> str:
    """A figure's mark and note take no room in its column, so that the digits line up."""
    text = re.sub(r"^-(?=\d)", "$-$", latex_text(entry.figure))
    if entry.standing == "best":
        text = rf"\textbf{{{text}}}"
    if entry.mark:
        text += rf"\rlap{{\textsuperscript{{{latex_text(entry.mark)}}}}}"
    return text + (_note(entry) if is_label or not entry.note else rf"\rlap{{{_note(entry)}}}")


def _note(entry: TableEntry) -> str:
    return entry.note and rf"\enspace{latex_text(f'[{entry.note}]')}"


def _column_width(table: Table, column: int, style: Style) -> float:
    # Figures of one shape are equally wide, so only a few need measuring.
    shapes = {
        (f"{line.figure} [{line.note}]".removesuffix(" []").translate(_ONE_DIGIT), line.standing == "best")
        for row in table.rows
        for line in _lines(row[column], style.stacked)
    }
    width = max(_set_width(text) * (1.15 if bold else 1) for text, bold in shapes)
    room = max(width, style.heading_width, _set_width(table.header[column]) / 2.5)
    words = [_set_width(line) for line in _wrapped(table.header[column], room)]
    for spans in table.spans():
        text, span = next((text, span) for text, span in spans if column in span)
        words += [_set_width(word) / len(span) for word in text.split()]
    return max([width, *words])


def _wrapped(text: str, room: float) -> list[str]:
    if _set_width(text) <= room + 0.01:
        return [text]
    return textwrap.wrap(text, max(1, int(room * len(text) / _set_width(text))), break_long_words=False)


def _set_width(text: str) -> float:
    """In widths of a digit. Capitals and signs are wider, and other scripts may be set as code points."""
    extra = sum(width * len(re.findall(pattern, text)) for pattern, width in _EXTRA_WIDTHS.items())
    return len(text) + extra + 10 * latex_text(text).count("U+")
