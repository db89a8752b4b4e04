"""CSV files in which text stays text when a spreadsheet opens them."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from simstudy.store.files import replacing

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def write_csv(frame: pd.DataFrame, path: Path) -> Path:
    """Write `frame` without its index, with its header and its text passed through `csv_text`."""
    safe = frame.set_axis(range(frame.shape[1]), axis=1)
    for position, column in safe.select_dtypes(exclude=["number", "bool"]).items():
        if any(_escaped(value) is not value for value in column.unique()):
            safe[position] = column.map(_escaped)
    with replacing(path) as temporary:
        # With both characters in the line ending, the writer quotes text that holds either.
        safe.to_csv(temporary, index=False, header=[*map(_escaped, frame.columns)], lineterminator="\r\n")
    return path


def _escaped(value: Any) -> Any:
    return csv_text(value) if isinstance(value, str) else value
