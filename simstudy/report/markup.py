"""Tables for a manuscript: Markdown, and LaTeX that needs only the booktabs package."""

import math
import re

from simstudy.report.table_model import Table, TableEntry
from simstudy.report.text import latex_text, markdown_text

# What an article's page holds in \footnotesize, in characters and in lines.
_PAGE_WIDTH, _PAGE_LINES = 80, 44
_GAP = 2
_WIDE = re.compile(r"[^a-ln-vx-z0-9 .,()\[\]†-]")
_NARROW = re.compile(r"[fijlrt .,()\[\]-]")
_ONE_DIGIT = str.maketrans("123456789", "0" * 9)
_WIDEST_TEXT = 40
# LaTeX can hold only so many floats that it has not yet placed.
_FLOATS_BETWEEN_FLUSHES = 6


def markdown_table(table: Table) -> str:
    rule = [":--" if column < table.label_columns else "--:" for column in range(len(table.header))]
    lines = [map(markdown_text, table.header), rule, *(map(_markdown_entry, row) for row in table.rows)]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"### {markdown_text(table.title)}\n\n{grid}\n\n{markdown_text(table.caption)}".rstrip() + "\n"


def _markdown_entry(entry: TableEntry) -> str:
    text = markdown_text(entry.text)
    return (f"**{text}**" if entry.standing == "best" else text) + entry.suffix().replace("<", "&lt;")


def latex_table(table: Table) -> str:
    """One float, or several where the table is wider or longer than a page."""
    table = table.without(table.prose)
    natural = [
        _column_width(name, [row[column] for row in table.rows]) for column, name in enumerate(table.header)
    ]
    widths = table.fitted([min(width, _WIDEST_TEXT) for width in natural], _PAGE_WIDTH, gap=_GAP)
    # Wrapped lines are seldom full.
    heights = (1.2 * full / width for full, width in zip(natural, widths, strict=True) if full > width)
    step = max(1, _PAGE_LINES // math.ceil(max(heights, default=1)))
    alignments = [
        _alignment(full, width, is_label=column < table.label_columns)
        for column, (full, width) in enumerate(zip(natural, widths, strict=True))
    ]
    floats: list[str] = []
    for start in range(0, len(table.rows) or 1, step):
        for columns in table.panels(widths, _PAGE_WIDTH, gap=_GAP):
            caption = f"{table.title}, continued." if floats else f"{table.title}. {table.caption}"
            alignment = "".join(alignments[column] for column in columns)
            header = [latex_text(table.header[column]) for column in columns]
            rows = [
                [_latex_entry(row[column]) for column in columns] for row in table.rows[start : start + step]
            ]
            flush = "\\clearpage\n" * (len(floats) % _FLOATS_BETWEEN_FLUSHES == _FLOATS_BETWEEN_FLUSHES - 1)
            same_number = "\\addtocounter{table}{-1}\n" * bool(floats)
            floats.append(
                same_number + _latex_float(latex_text(caption.strip()), alignment, header, rows) + flush
            )
    return "% Needs \\usepackage{booktabs}\n" + "\n".join(floats)


def _column_width(name: str, entries: list[TableEntry]) -> int:
    # Figures of one shape are equally wide, so only a few need measuring.
    shapes = {(entry.plain().translate(_ONE_DIGIT), entry.standing == "best") for entry in entries}
    return math.ceil(max(_set_width(text) * (1.15 if bold else 1) for text, bold in {(name, False), *shapes}))


def _set_width(text: str) -> float:
    """In widths of a digit. Capitals and signs are wider, and other scripts may be set as code points."""
    code_points = latex_text(text).count("U+")
    return len(text) + 0.6 * len(_WIDE.findall(text)) - 0.28 * len(_NARROW.findall(text)) + 10 * code_points


def _alignment(full: int, width: int, *, is_label: bool) -> str:
    if full > width:
        return f"p{{{width / 2}em}}"
    return "l" if is_label else "r"


def _latex_float(caption: str, alignment: str, header: list[str], rows: list[list[str]]) -> str:
    header_line, *lines = [" & ".join(row) + r" \\" for row in (header, *rows)]
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            header_line,
            r"\midrule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def _latex_entry(entry: TableEntry) -> str:
    text, suffix = latex_text(entry.text), entry.suffix()
    if text.startswith("-") and text[1:2].isdigit():
        text = f"$-${text[1:]}"
    return (rf"\textbf{{{text}}}" if entry.standing == "best" else text) + (suffix and latex_text(suffix))
