"""Rows of results while they are being filled in: a NumPy array for each column of the Arrow table."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from simstudy.plan.quantities import Quantity

Rows = int | slice

# Columns of a whole fit are named "extra.TYPE.NAME", "trace.NAME" or "data_check".
EXTRA, TRACE, DATA_CHECK = "extra.", "trace.", "data_check"
EXTRA_TYPES = {"bool": bool, "int": int, "float": float, "text": str}
NOTES = ("error", "warning")

# `Fits.forms` says how results were written, so that a later metric gets just what the estimator returned.
CURVE = "curve"
# These three are followed by the name of a part of the truth. Its result was an estimate alone, a plain dict,
# or something else, such as a frame.
BARE, DICT, OTHER = "bare", "dict", "other"
# Followed by a field that is stored in another type or shape than it came in.
CONVERTED = "converted"
# Followed by an extra that was a NumPy scalar.
NUMPY = "numpy"


def holds_floats(column: str) -> bool:
    return column not in NOTES and not column.startswith((EXTRA, TRACE))


@functools.cache
def _extra_type(kind: Any) -> str | None:
    bases = {"bool": bool | np.bool_, "int": int | np.integer, "float": float | np.floating, "text": str}
    for name, base in bases.items():
        if issubclass(kind, base) and kind is not np.timedelta64:
            return name
    return None


class Batch:
    """Each column has a row a replication, and a column an estimand or just one if it is the whole fit's.

    An empty value is NaN among floats, and None otherwise.
    """

    def __init__(self, replications: range, estimands: Sequence[str | None]) -> None:
        self.replications = replications
        self.estimands = estimands
        self.columns: dict[str, np.ndarray] = {}

    def column(self, name: str) -> np.ndarray:
        if name not in self.columns:
            width = 1 if name.startswith((EXTRA, TRACE, DATA_CHECK)) else len(self.estimands)
            shape = (len(self.replications), width)
            self.columns[name] = np.full(shape, np.nan) if holds_floats(name) else np.empty(shape, object)
        return self.columns[name]

    def note(self, kind: str, where: Any, text: Any) -> None:
        """Record an error or a warning at an index or mask of the columns. A row keeps its first."""
        notes = self.column(kind)
        notes[where] = np.where(notes[where].astype(bool), notes[where], text)

    def failed(self) -> np.ndarray:
        if "error" not in self.columns:
            return np.zeros((len(self.replications), len(self.estimands)), bool)
        return self.columns["error"].astype(bool)

    def keep_first(self, count: int) -> None:
        self.replications = self.replications[:count]
        self.columns = {name: values[:count] for name, values in self.columns.items()}

    def clear_failed(self, names: Sequence[str]) -> None:
        if "error" in self.columns:
            failed = self.failed()
            for name in self.columns.keys() & names:
                self.columns[name][failed] = np.nan


class Fits(Batch):
    """One estimator's results on consecutive replications."""

    def __init__(self, replications: range, quantity: Quantity) -> None:
        super().__init__(replications, quantity.estimands)
        self.quantity = quantity
        self.curves: dict[int, Any] = {}
        """The curves of the latest call, by the position of their estimand. They are never stored."""
        self.forms: set[str] = set()
        self.borrowed_seconds = 0.0
        """The time of the shared steps that other estimators had computed already."""
        self._extra_columns: dict[tuple[str, str, type], str] = {}

    @property
    def truth_varies(self) -> bool:
        return "truth" in self.columns

    def add_extra(self, rows: Rows, name: str, value: Any) -> None:
        """Numbers, booleans and text are kept. A block's extra has a value a row, or one for all."""
        if kind := _extra_type(value.__class__):
            if kind == "text" or (kind == "int" and abs(int(value)) >= 2**63):
                kind, value = "text", str(value).encode(errors="replace").decode()
            if (key := (name, kind, type(value))) not in self._extra_columns:
                self._extra_columns[key] = f"{EXTRA}{kind}.{name}"
                if isinstance(value, np.generic):
                    self.forms.add(f"{NUMPY} {name}")
            self.column(self._extra_columns[key])[rows, 0] = EXTRA_TYPES[kind](value)
        elif isinstance(value, np.ndarray) and not value.ndim:
            self.add_extra(rows, name, value[()])
        elif isinstance(rows, slice) and (isinstance(value, list) or getattr(value, "ndim", 0) == 1):
            if len(value) != rows.stop - rows.start:
                return
            for row, each in enumerate(value, rows.start):
                self.add_extra(row, name, each)
