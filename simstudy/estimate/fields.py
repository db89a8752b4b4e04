"""Writing the numbers of one returned field, such as `se`, and failing those that no result can have."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from simstudy.config.study import BAND_FIELDS, FIELDS
from simstudy.draw.capture import Unusable
from simstudy.estimate.batch import Fits, Rows
from simstudy.plan.quantities import Quantity

NUMBERS = {float, np.float64, int, np.int64}
TUPLE = "returned a tuple, which is ambiguous; return a dict, with keys such as estimate and se"


class FieldWriter:
    """One field of one number or vector."""

    def __init__(self, fits: Fits, quantity: Quantity, field: str) -> None:
        self._fits, self._quantity, self._field = fits, quantity, field
        self._values = fits.column(field)[:, quantity.span if quantity.kind == "vector" else quantity.start]
        self._given = np.zeros(len(self._values), bool)
        self._shape = self._values.shape[1:]
        # A memoryview takes one value in half the time that an array does.
        self._each_value: Any = self._values if self._shape else self._values.data
        self._each_given: Any = self._given.data

    def write(self, rows: Rows, values: Any) -> None:
        self._values[rows] = values
        self._given[rows] = True

    def write_if_plain(self, row: int, value: Any) -> bool:
        """Whether the value is a number, or a vector of floats, that needs no further look."""
        if self._shape:
            is_plain = type(value) is np.ndarray and value.shape == self._shape and value.dtype.char == "d"
        else:
            is_plain = type(value) in NUMBERS
        if is_plain:
            self._each_value[row], self._each_given[row] = value, True
        return is_plain

    def fail_nans(self) -> None:
        count = len(self._fits.replications)
        missing = np.isnan(self._values[:count]).reshape(count, -1) & self._given[:count, None]
        if missing.any():
            rows, positions = np.nonzero(missing)
            self._fits.note(
                "error", (rows, positions + self._quantity.start), f"returned NaN as its {self._field}"
            )


def as_numbers(rows: Rows, quantity: Quantity, field: str, value: Any) -> np.ndarray:
    """Raises unless the value is numbers of the quantity's shape, with a leading axis in a block."""
    if isinstance(value, tuple):
        raise Unusable(TUPLE)
    array = np.asarray(value.filled(np.nan) if isinstance(value, np.ma.MaskedArray) else value)
    if array.dtype.kind not in "fiub":
        raise Unusable(f"returned a {type(value).__name__} as its {field}, not a number")
    shape = (len(quantity.labels),) if quantity.kind == "vector" else ()
    whole = shape if isinstance(rows, int) else (rows.stop - rows.start, *shape)
    if field == "df" and array.shape == whole[: array.ndim]:
        # One number may serve all the terms of a model, and all the rows of a block.
        return np.broadcast_to(array.T, whole[::-1]).T
    if array.shape != whole:
        wanted = f"{shape[0]} numbers" if shape else "one number"
        each = "" if isinstance(rows, int) else " a row"
        hint = "; a vector needs a truth that is one" if array.ndim and not shape and not each else ""
        raise Unusable(f"returned the wrong shape for its {field}: {array.shape}, not {wanted}{each}{hint}")
    return array


def is_stored_as_given(value: Any, numbers: np.ndarray) -> bool:
    """Whether the numbers read from a value would give a metric the same as the value itself."""
    is_floats = isinstance(value, float) or (type(value) is np.ndarray and value.dtype == float)
    return is_floats and np.shape(value) == numbers.shape


def has_labels(rows: Rows, quantity: Quantity, value: Any) -> bool:
    """Whether a field's values are matched to estimands by label, and not by position.

    A dict has labels, and so may a Series, or in a block a frame with a column an estimand.
    """
    if isinstance(value, Mapping):
        return True
    if not hasattr(value, "keys") or value.ndim != (1 if isinstance(rows, int) else 2):
        return False
    if quantity.kind == "dict":
        return True
    labels = tuple(map(str, value.keys()))
    if _only_count(labels) and _only_count(quantity.labels):
        return False  # so that a further term, which may be the first, is refused
    if len(labels) != len(quantity.labels) or set(labels) == set(quantity.labels):
        return True
    return quantity.labelled and (not _only_count(labels) or "0" in quantity.members)


def _only_count(labels: tuple[str, ...]) -> bool:
    return all(label == str(position) for position, label in enumerate(labels))


def fail_impossible_values(fits: Fits) -> None:
    """A failed row then keeps only its extras."""
    columns = fits.columns
    faults = {
        f"an infinite {name}": np.isinf(columns[name]) for name in ("estimate", "se") if name in columns
    }
    if "se" in columns:
        faults["a negative se"] = columns["se"] < 0
    if "df" in columns:
        faults["a df that is not positive"] = columns["df"] <= 0
    if "p_value" in columns:
        faults["a p_value outside [0, 1]"] = (columns["p_value"] < 0) | (columns["p_value"] > 1)
    if "lower" in columns and "upper" in columns:
        faults["an upper limit below its lower one"] = columns["upper"] < columns["lower"]
    for fault, where in faults.items():
        if where.any():
            fits.note("error", where, f"returned {fault}")
    fits.clear_failed(FIELDS + BAND_FIELDS)
