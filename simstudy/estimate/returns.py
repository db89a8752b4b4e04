"""Reading what an estimator returns into its `Fits`. Anything unusable becomes a failure with its reason."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from simstudy.config.study import FIELDS
from simstudy.draw.capture import FAILURES, Capture, Unusable
from simstudy.errors import one_line, suggest
from simstudy.estimate.batch import BARE, CONVERTED, CURVE, DICT, OTHER, Fits, Rows
from simstudy.estimate.fields import FieldWriter, as_numbers, has_labels, is_stored_as_given
from simstudy.plan.cells import Cell
from simstudy.plan.methods import Method
from simstudy.plan.quantities import Quantity, curve_module, on_grid

KNOWN_KEYS = {*FIELDS, "extra", "error"}
NUMBER_FOR_CURVE = (
    "returned a number, but the truth is a curve; name what it estimates, as in `estimand: auc`"
)

# What to do with each key of a dict. The key None stands for the whole dict.
_Steps = list[tuple[Any, Callable[[Rows, Any], None]]]


class ResultReader:
    """Reads the results for one quantity, and hands those for its members to readers of their own.

    `rows` is one row for a plain estimator's result, and a slice for a block-wise one's.
    """

    def __init__(
        self, fits: Fits, quantity: Quantity, estimator: Method, cell: Cell, capture: Capture
    ) -> None:
        self._fits = fits
        self._quantity = quantity
        self._estimator = estimator
        self._cell = cell
        self._capture = capture
        self._is_whole = quantity is fits.quantity
        self._writers: dict[str, FieldWriter] = {}
        self._members: dict[str, ResultReader] = {}
        self._steps: dict[tuple[Any, ...], _Steps] = {}
        self._bare: FieldWriter | None = None

    def read(self, rows: Rows, result: Any) -> None:
        """Raises if the result as a whole has the wrong form. A member's fault fails that member alone."""
        if (bare := self._bare) and type(rows) is int and bare.write_if_plain(rows, result):
            return  # the commonest result, at once
        try:
            if type(result) is not dict and hasattr(result, "keys"):
                result = self._as_dict(rows, result)
            if type(result) is dict:
                # An estimator returns the same keys again and again, so what they mean is worked out once.
                for key, step in self._steps.get(tuple(result)) or self._plan_steps(result):
                    step(rows, result if key is None else result[key])
            elif result is not None:
                self._read_bare(rows, result)
            elif self._is_whole:
                raise Unusable("returned None; is a `return` missing?")
        except FAILURES as error:
            # After an exception, the rows of a block are tried singly.
            if self._is_whole or (isinstance(rows, slice) and rows.stop - rows.start > 1):
                raise
            self._fail(rows, self._capture.reason(error))

    def fail_nans(self) -> None:
        for writer in self._writers.values():
            writer.fail_nans()
        for member in self._members.values():
            member.fail_nans()

    def _member(self, label: str) -> "ResultReader":
        if label not in self._members:
            member = self._quantity.members[label]
            self._members[label] = ResultReader(
                self._fits, member, self._estimator, self._cell, self._capture
            )
        return self._members[label]

    def _note_form(self, form: str) -> None:
        self._fits.forms.add(f"{form} {self._quantity.name}")

    def _as_dict(self, rows: Rows, result: Any) -> Any:
        """A mapping, a frame or a Series of fields as a dict. A Series of estimates stays as it is."""
        self._note_form(OTHER)
        if isinstance(result, Mapping):
            return dict(result)
        if "term" in getattr(result, "columns", ()):
            result = result.set_index("term")
        is_series_of_numbers = isinstance(rows, int) and result.ndim == 1 and result.dtype != object
        if is_series_of_numbers and self._quantity.members:
            return result
        labels = list(result.keys())
        if not all(isinstance(label, str) for label in labels):
            return result
        _refuse_repeats(labels)
        return dict(result.items())

    def _plan_steps(self, result: dict[Any, Any]) -> _Steps:
        if not result:
            raise Unusable("returned a dict with no values")
        members = self._quantity.members
        by_member = not members.keys().isdisjoint(map(str, result))
        self._note_form(OTHER if by_member and self._quantity.kind == "vector" else DICT)
        vertices = []
        if self._quantity.kind in ("curve", "unknown") and not KNOWN_KEYS.issuperset(result):
            vertices = curve_module(self._cell.curves).vertex_keys(result)
        # A reason that the estimator gives comes before any that we find.
        keys = sorted(result, key=lambda key: key != "error")
        steps: _Steps = [(key, self._step_for(key, by_member)) for key in keys if key not in vertices]
        if vertices:
            steps.append((None, self._read_curve))
        if by_member and members.keys() - map(str, result):
            steps.append((None, self._fail_missing))
        self._steps[tuple(result)] = steps
        return steps

    def _step_for(self, key: Any, by_member: bool) -> Callable[[Rows, Any], None]:
        """A dict has either a result for each member, or fields."""
        members = self._quantity.members
        if by_member and str(key) in members:
            return self._member(str(key)).read
        if not by_member and key in FIELDS:
            return functools.partial(self._read_field, key)
        if key == "error":
            return self._read_errors
        if key == "extra":
            return self._read_extras
        hint = suggest(str(key), members if by_member else [*members, *FIELDS])
        raise Unusable(f'returned the unknown key {key!r}; other values go under "extra". {hint}')

    def _read_bare(self, rows: Rows, result: Any) -> None:
        self._note_form(BARE)
        self._read_field("estimate", rows, result)
        self._bare = self._writers.get("estimate")

    def _read_field(self, field: str, rows: Rows, value: Any) -> None:
        if type(rows) is int and field in self._writers and self._writers[field].write_if_plain(rows, value):
            return
        if value is None:
            return
        if callable(value):
            self._read_function(field, rows, value)
        elif (labelled := self._by_label(field, rows, value)) is not None:
            self._read_labelled(field, rows, labelled)
        else:
            self._read_numbers(field, rows, value)

    def _by_label(self, field: str, rows: Rows, value: Any) -> Any:
        """A field's values by member, if they must be read one by one; or else None."""
        quantity = self._quantity
        if quantity.members and has_labels(rows, quantity, value):
            return value
        if type(value) is list and len(value) == len(quantity.labels) and any(each is None for each in value):
            return dict(zip(quantity.labels, value, strict=True))
        if field == "df" and quantity.kind == "dict":
            return dict.fromkeys(quantity.members, value)
        return None

    def _read_numbers(self, field: str, rows: Rows, value: Any) -> None:
        quantity = self._quantity
        if quantity.kind == "dict":
            raise Unusable(f"returned no result for {quantity.parts[0].name!r}; return a dict like the truth")
        numbers = as_numbers(rows, quantity, field, value)
        if quantity.kind == "curve" and field == "estimate" and not self._estimator.estimand:
            raise Unusable(NUMBER_FOR_CURVE)
        if not is_stored_as_given(value, numbers):
            self._fits.forms.add(f"{CONVERTED} {field}")
        if field not in self._writers:
            self._writers[field] = FieldWriter(self._fits, quantity, field)
        self._writers[field].write(rows, numbers)

    def _read_function(self, field: str, rows: Rows, function: Any) -> None:
        if self._quantity.grid is not None:
            self._fits.forms.add(f"{CONVERTED} {field}")
            self._read_field(field, rows, on_grid(function, self._quantity.grid))
        elif self._quantity.kind in ("curve", "unknown") and field == "estimate":
            self._read_curve(rows, function)
        else:
            raise Unusable(
                f"returned a function as its {field}; return numbers, or give the scenario a `grid` and "
                "a truth that is a function"
            )

    def _read_labelled(self, field: str, rows: Rows, values: Any) -> None:
        """A Series or dict of one field. The terms of a Series that the truth lacks are kept as extras."""
        self._fits.forms.add(f"{CONVERTED} {field}")
        _refuse_repeats(values.keys())
        members = self._quantity.members
        for label, value in values.items():
            if str(label) in members:
                self._member(str(label))._read_field(field, rows, value)
            elif isinstance(values, Mapping):
                raise Unusable(f"returned the unknown estimand {label!r}. {suggest(str(label), members)}")
            else:
                self._read_extras(rows, {label if field == "estimate" else f"{field}[{label}]": value})
        self._fail_missing(rows, values)

    def _read_curve(self, rows: Rows, result: Any) -> None:
        curves, position = curve_module(self._cell.curves), self._quantity.start
        self._fits.forms.add(CURVE)
        if isinstance(rows, int):
            self._fits.curves[position] = curves.single_curve(result)
        else:
            block = self._fits.curves[position] = curves.block_of_curves(result, rows.stop - rows.start)
            self._read_errors(rows, block.error)

    def _read_errors(self, rows: Rows, reasons: Any) -> None:
        if isinstance(rows, int):
            if reasons:
                self._fail(rows, one_line(str(reasons)))
        elif reasons is not None and np.count_nonzero(reasons):
            if np.shape(reasons) != (rows.stop - rows.start,):
                raise Unusable("returned an `error` that does not have one entry a row")
            texts = {reason: one_line(str(reason)) if reason else None for reason in set(reasons)}
            self._fail(rows, np.array([texts[reason] for reason in reasons], object)[:, None])

    def _read_extras(self, rows: Rows, extras: Any) -> None:
        if extras is None:
            return
        if not hasattr(extras, "items"):
            raise Unusable('returned an "extra" that is not a dict; give each value a name')
        part = self._quantity.name
        for name, value in extras.items():
            self._fits.add_extra(rows, name if part is None else f"{name}[{part}]", value)

    def _fail_missing(self, rows: Rows, result: Any) -> None:
        for label in self._quantity.members.keys() - map(str, result.keys()):
            name = self._quantity.members[label].name
            self._member(label)._fail(
                rows, f"returned no result for {name!r}; return None if it does not estimate that"
            )

    def _fail(self, rows: Rows, reason: Any) -> None:
        self._fits.note("error", (rows, self._quantity.span), reason)


def _refuse_repeats(labels: Iterable[Any]) -> None:
    seen = set()
    for label in map(str, labels):
        if label in seen:
            raise Unusable(f"returned {label!r} twice; give each value a label of its own")
        seen.add(label)
