"""Reading what an estimator returns into its `Fits`. Anything unusable becomes a failure with its reason."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from simstudy.config.study import BAND_FIELDS, FIELDS
from simstudy.draw.capture import FAILURES, Capture, Unusable
from simstudy.errors import one_line, suggest
from simstudy.estimate.batch import Fits, Rows
from simstudy.plan.cells import Cell
from simstudy.plan.methods import Method
from simstudy.plan.quantities import Quantity, curve_module, on_grid

KNOWN_KEYS = {*FIELDS, "extra", "error"}
NUMBERS = {float, np.float64, int, np.int64}
# `Fits.forms` may hold these two, and "bare N" where the part at position N was an estimate outside a dict.
FORMS = CURVE, CONVERTED = "curve", "converted"

TUPLE = "returned a tuple, which is ambiguous; return a dict, with keys such as estimate and se"
NUMBER_FOR_CURVE = (
    "returned a number, but the truth is a curve; name what it estimates, as in `estimand: auc`"
)


class ResultReader:
    """`rows` is one row for a plain estimator's result, and a slice for a block-wise one's."""

    def __init__(self, fits: Fits, estimator: Method, cell: Cell, capture: Capture) -> None:
        self._fits, self._estimator, self._cell, self._capture = fits, estimator, cell, capture

    def read(self, rows: Rows, result: Any) -> None:
        """Raises if the result as a whole has the wrong form."""
        if result is None:
            raise Unusable("returned None; is a `return` missing?")
        self._fits.curves.clear()
        self._read(rows, self._fits.quantity, result)

    def finish(self) -> None:
        """Fail the values that no result can have. A failed row keeps only its extras."""
        columns = self._fits.columns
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
                self._fits.note("error", where, f"returned {fault}")
        self._fits.clear_failed(FIELDS + BAND_FIELDS)

    def _read(self, rows: Rows, quantity: Quantity, result: Any) -> None:
        if type(result) is not dict and type(result) not in NUMBERS and hasattr(result, "keys"):
            result = self._as_dict(rows, quantity, result)
        if type(result) is dict:
            self._read_dict(rows, quantity, result)
        elif result is not None:
            self._fits.forms.add(f"bare {quantity.start}")
            self._read_field(rows, quantity, "estimate", result)

    def _as_dict(self, rows: Rows, quantity: Quantity, result: Any) -> Any:
        """A mapping, a frame or a Series of fields as a dict. A Series of estimates stays as it is."""
        self._fits.forms.add(CONVERTED)
        if isinstance(result, Mapping):
            return dict(result)
        if "term" in getattr(result, "columns", ()):
            result = result.set_index("term")
        labels = list(result.keys())
        has_members = (
            isinstance(rows, int) and quantity.members and result.ndim == 1 and result.dtype != object
        )
        if has_members or not all(isinstance(label, str) for label in labels):
            return result
        return dict(result.items())

    def _read_dict(self, rows: Rows, quantity: Quantity, result: dict[Any, Any]) -> None:
        if not result:
            raise Unusable("returned a dict with no values")
        members = quantity.members
        by_member = bool(members) and not members.keys().isdisjoint(map(str, result))
        if "error" in result and "error" not in members:
            self._read_errors(rows, quantity, result["error"])
        vertices = self._vertices(quantity, result)
        for key, value in result.items():
            if key in vertices:
                continue
            if by_member and str(key) in members:
                self._read_member(rows, members[str(key)], value)
            elif key == "extra":
                self._read_extras(rows, quantity, value)
            elif key in FIELDS and not by_member:
                self._read_field(rows, quantity, key, value)
            elif key != "error":
                hint = suggest(str(key), members if by_member else [*members, *FIELDS])
                raise Unusable(f'returned the unknown key {key!r}; other values go under "extra". {hint}')
        if vertices:
            self._read_curve(rows, quantity, vertices)
        if by_member:
            self._fail_missing(rows, quantity, result)

    def _vertices(self, quantity: Quantity, result: dict[Any, Any]) -> dict[str, Any]:
        if quantity.kind not in ("curve", "unknown") or KNOWN_KEYS.issuperset(result):
            return {}
        return {key: result[key] for key in curve_module(self._cell.curves).vertex_keys(result)}

    def _read_member(self, rows: Rows, member: Quantity, result: Any) -> None:
        try:
            self._read(rows, member, result)
        except FAILURES as error:
            if not isinstance(rows, int) and rows.stop - rows.start > 1:
                raise  # the rows are then tried singly
            self._fail(rows, member, self._capture.reason(error))

    def _fail_missing(self, rows: Rows, quantity: Quantity, labels: Any) -> None:
        returned = set(map(str, labels))
        for label, member in quantity.members.items():
            if label not in returned:
                reason = f"returned no result for {member.name!r}; return None if it does not estimate that"
                self._fail(rows, member, reason)

    def _read_field(self, rows: Rows, quantity: Quantity, field: str, value: Any) -> None:
        if value is None:
            return
        if type(value) in NUMBERS and type(rows) is int and quantity.kind in ("number", "unknown"):
            self._fits.column(field)[rows, quantity.start] = value
            if value != value:
                self._fail(rows, quantity, f"returned NaN as its {field}")
        elif callable(value):
            self._read_function(rows, quantity, field, value)
        elif quantity.members and _has_labels(rows, quantity, value):
            self._read_labelled(rows, quantity, field, value)
        elif (
            type(value) is list and len(value) == len(quantity.labels) and any(each is None for each in value)
        ):
            self._read_labelled(rows, quantity, field, dict(zip(quantity.labels, value, strict=True)))
        elif quantity.kind == "dict":
            raise Unusable(f"returned no result for {quantity.parts[0].name!r}; return a dict like the truth")
        elif quantity.kind == "curve" and field == "estimate" and not self._estimator.estimand:
            _numbers(rows, quantity, field, value)
            raise Unusable(NUMBER_FOR_CURVE)
        else:
            self._read_array(rows, quantity, field, value)

    def _read_function(self, rows: Rows, quantity: Quantity, field: str, function: Any) -> None:
        if quantity.grid is not None:
            self._fits.forms.add(CONVERTED)
            self._read_array(rows, quantity, field, on_grid(function, quantity.grid))
        elif quantity.kind in ("curve", "unknown") and field == "estimate":
            self._read_curve(rows, quantity, function)
        else:
            raise Unusable(
                f"returned a function as its {field}; return numbers, or give the scenario a `grid` and "
                "a truth that is a function"
            )

    def _read_array(self, rows: Rows, quantity: Quantity, field: str, value: Any) -> None:
        if type(value) is not np.ndarray and not np.isscalar(value):
            self._fits.forms.add(CONVERTED)
        numbers = _numbers(rows, quantity, field, value)
        stored = self._fits.column(field)[rows, quantity.span]
        stored[...] = numbers if quantity.kind == "vector" else numbers[..., None]
        missing = np.isnan(stored)
        if missing.any():
            reasons = np.empty(missing.shape, object)
            reasons[missing] = f"returned NaN as its {field}"
            self._fits.note("error", (rows, quantity.span), reasons)

    def _read_labelled(self, rows: Rows, quantity: Quantity, field: str, values: Any) -> None:
        """A Series or dict of one field. The terms of a Series that the truth lacks are kept as extras."""
        self._fits.forms.add(CONVERTED)
        for label, value in values.items():
            if str(label) in quantity.members:
                self._read_field(rows, quantity.members[str(label)], field, value)
            elif isinstance(values, Mapping):
                raise Unusable(
                    f"returned the unknown estimand {label!r}. {suggest(str(label), quantity.members)}"
                )
            else:
                self._read_extras(
                    rows, quantity, {label if field == "estimate" else f"{field}[{label}]": value}
                )
        self._fail_missing(rows, quantity, values.keys())

    def _read_curve(self, rows: Rows, quantity: Quantity, result: Any) -> None:
        curves = curve_module(self._cell.curves)
        self._fits.forms.add(CURVE)
        if isinstance(rows, int):
            self._fits.curves[quantity.start] = curves.single_curve(result)
        else:
            block = self._fits.curves[quantity.start] = curves.block_of_curves(result, rows.stop - rows.start)
            self._read_errors(rows, quantity, block.error)

    def _read_errors(self, rows: Rows, quantity: Quantity, reasons: Any) -> None:
        if isinstance(rows, int):
            if reasons:
                self._fail(rows, quantity, one_line(str(reasons)))
        elif reasons is not None and np.count_nonzero(reasons):
            if np.shape(reasons) != (rows.stop - rows.start,):
                raise Unusable("returned an `error` that does not have one entry a row")
            texts = {reason: one_line(str(reason)) if reason else None for reason in set(reasons)}
            self._fail(rows, quantity, np.array([texts[reason] for reason in reasons], object)[:, None])

    def _read_extras(self, rows: Rows, quantity: Quantity, extras: Any) -> None:
        if extras is None:
            return
        if not hasattr(extras, "items"):
            raise Unusable('returned an "extra" that is not a dict; give each value a name')
        suffix = "" if quantity.name is None else f"[{quantity.name}]"
        for name, value in extras.items():
            self._fits.add_extra(rows, f"{name}{suffix}", value)

    def _fail(self, rows: Rows, quantity: Quantity, reason: Any) -> None:
        self._fits.note("error", (rows, quantity.span), reason)


def _has_labels(rows: Rows, quantity: Quantity, value: Any) -> bool:
    """Whether the elements of a vector are matched by label, and not by position."""
    if isinstance(value, Mapping):
        return True
    if not isinstance(rows, int) or not hasattr(value, "keys") or value.ndim != 1:
        return False
    if quantity.kind == "dict" or len(value) != len(quantity.labels):
        return True
    if quantity.labelled:
        return list(value.keys()) != list(range(len(value))) or "0" in quantity.members
    return quantity.members.keys() == set(map(str, value.keys()))


def _numbers(rows: Rows, quantity: Quantity, field: str, value: Any) -> np.ndarray:
    if isinstance(value, tuple):
        raise Unusable(TUPLE)
    array = np.asarray(value.filled(np.nan) if isinstance(value, np.ma.MaskedArray) else value)
    if array.dtype.kind not in "fiub":
        raise Unusable(f"returned a {type(value).__name__} as its {field}, not a number")
    shape = (len(quantity.labels),) if quantity.kind == "vector" else ()
    if array.shape != (shape if isinstance(rows, int) else (rows.stop - rows.start, *shape)):
        wanted = f"{shape[0]} numbers" if shape else "one number"
        each = "" if isinstance(rows, int) else " a row"
        hint = "; a vector needs a truth that is one" if array.ndim and not shape and not each else ""
        raise Unusable(f"returned the wrong shape for its {field}: {array.shape}, not {wanted}{each}{hint}")
    return array
