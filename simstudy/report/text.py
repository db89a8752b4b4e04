"""Figures and labels as text, and users' text made safe for each format."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import pandas as pd

from simstudy.store.manifest import Manifest
from simstudy.summarise.digits import MISSING, percent, with_mcse

__all__ = ["MISSING", "percent", "with_mcse"]

_PLAIN = re.compile(r"[A-Za-z0-9 .,()-]*")


def label_text(value: Any) -> str:
    """One label of a cell: 2.0 reads 2, and a parameter that the cell lacks is empty."""
    if pd.isna(value):
        return ""
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def listing(items: Sequence[str], *, most: int = 6) -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else list(items)
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def telling_columns(manifest: Manifest) -> list[str]:
    """`estimand` and the columns that tell the cells apart; all of them if there is one cell.

    It leaves out a parameter that only changes with the scenario, and all but the last of equal sizes.
    """
    repeats = manifest.sizes[:-1] if has_equal_sizes(manifest) else []
    columns, varying = [name for name in manifest.cell_columns if name not in repeats], []
    for name in columns:
        pairs = {(cell.labels.get("scenario"), cell.labels.get(name)) for cell in manifest.cells}
        if len(pairs) > (1 if name == "scenario" else len({scenario for scenario, _ in pairs})):
            varying.append(name)
    return (["estimand"] if manifest.has_estimand_column else []) + (varying or columns)


def has_equal_sizes(manifest: Manifest) -> bool:
    sizes = ({cell.labels.get(name) for name in manifest.sizes} for cell in manifest.cells)
    return len(manifest.sizes) > 1 and all(len(own) == 1 for own in sizes)


def terminal_text(text: str) -> str:
    """One line, without the control characters that could move the cursor or change colours."""
    if text.isprintable():
        return text
    return "".join(" " if unicodedata.category(char) in ("Cc", "Cf", "Zl", "Zp") else char for char in text)


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it stands, in a table too."""
    if _PLAIN.fullmatch(text):
        return text
    # Between letters or digits an underscore is not markup, and names read better without the backslash.
    escaped = re.sub(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", terminal_text(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def file_stem(text: str) -> str:
    """A short name that every file system and LaTeX accept. Different texts may give the same one."""
    return re.sub(r"[^a-z0-9]+", "_", text.lower())[:80].strip("_") or "table"
