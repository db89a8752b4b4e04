"""What estimators return, checked and laid out in columns. Anything unusable becomes a failure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from estimators.curves import Curve
from simstudy.config.study import FIELDS
from simstudy.draw.trouble import FAILURES, reason
from simstudy.errors import one_line, suggest
from simstudy.estimate.curves import block_of_curves, is_curve, single_curve

PLAIN_NUMBERS = {float, np.float64, int, np.int64}
TUPLE = "returned a tuple, which is ambiguous; return a dict, with keys such as estimate, se or fpr, tpr"


class Unusable(Exception):
    """A result that is no estimate. Its message is the row's reason."""


@dataclass
class Estimates:
    """One estimand's results on consecutive replications. Rows count from 0."""

    count: int
    fields: dict[str, np.ndarray] = field(default_factory=dict)
    block: Curve | None = None
    curves: dict[int, Curve] = field(default_factory=dict)
    """The curves of a plain estimator, by row."""
    errors: dict[int, str] = field(default_factory=dict)

    def fail(self, rows: np.ndarray, why: str) -> None:
        if rows.any():
            self.errors = dict.fromkeys(np.flatnonzero(rows).tolist(), why) | self.errors


def from_rows(results: Sequence[Any], errors: dict[int, str], estimand: str) -> Estimates:
    """From a plain estimator's results, one a replication."""
    estimates = Estimates(len(results), errors=dict(errors))
    if columns := None if estimand else _uniform_columns(results):
        estimates.fields = columns
        _check_values(estimates, dict.fromkeys(columns, True))
        return estimates
    given: dict[str, np.ndarray] = {}
    for row, result in enumerate(results):
        if row in errors:
            continue
        try:
            result = _part(result, estimand)
            if isinstance(result, Mapping) and result.get("error"):
                raise Unusable(one_line(str(result["error"])))
            if is_curve(result):
                estimates.curves[row] = single_curve(result)
                continue
            for name, value in _fields(result, ()).items():
                if name not in given:
                    estimates.fields[name], given[name] = (
                        np.full(len(results), np.nan),
                        np.zeros(len(results), bool),
                    )
                estimates.fields[name][row], given[name][row] = value, True
        except FAILURES as error:
            estimates.errors[row] = failure(error)
    _check_values(estimates, given)
    return estimates


def from_block(result: Any, count: int, estimand: str) -> Estimates:
    """From a block-wise estimator's one result. Raises if that has the wrong form."""
    result = _part(result, estimand)
    estimates = Estimates(count)
    if is_curve(result):
        estimates.block = block_of_curves(result, count)
        reasons = estimates.block.error
    else:
        estimates.fields = _fields(result, (count,))
        reasons = result.get("error") if isinstance(result, Mapping) else None
    if reasons is not None and np.count_nonzero(reasons):
        if len(reasons) != count:
            raise Unusable("returned an `error` that does not have one entry a row")
        texts = {text: one_line(str(text)) for text in set(reasons) if text}
        estimates.errors = {row: texts[text] for row, text in enumerate(reasons) if text}
    _check_values(estimates, dict.fromkeys(estimates.fields, True))
    return estimates


def failure(error: BaseException) -> str:
    return str(error) if isinstance(error, Unusable) else reason(error)


def _uniform_columns(results: Sequence[Any]) -> dict[str, np.ndarray] | None:
    """The usual case at array speed: all plain numbers, or all dicts of them with the same keys."""
    kinds = set(map(type, results))
    if kinds <= PLAIN_NUMBERS:
        return {"estimate": np.array(results, float)}
    if kinds != {dict} or set(map(len, results)) != {len(results[0])} or not results[0].keys() <= set(FIELDS):
        return None
    columns = {name: [result.get(name) for result in results] for name in results[0]}
    if not all(set(map(type, column)) <= PLAIN_NUMBERS for column in columns.values()):
        return None
    return {name: np.array(column, float) for name, column in columns.items()}


def _part(result: Any, estimand: str) -> Any:
    result = _named(result)
    if not estimand:
        return result
    if not isinstance(result, Mapping) or estimand not in map(str, result):
        raise Unusable(
            f"returned no result for {estimand!r}; the truth is a dict, so return one result a key"
        )
    return _named(next(value for key, value in result.items() if str(key) == estimand))


def _named(result: Any) -> Any:
    """A pandas Series or frame with names for labels, such as a model's `params`, counts as a dict."""
    if isinstance(result, dict) or not hasattr(result, "keys"):
        return result
    return dict(result) if all(isinstance(key, str) for key in result.keys()) else result  # noqa: SIM118


def _fields(result: Any, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    if isinstance(result, tuple):
        raise Unusable(TUPLE)
    if result is None:
        raise Unusable("returned None; is a `return` missing?")
    named = result if isinstance(result, Mapping) else {"estimate": result}
    fields = {}
    for name, value in named.items():
        if name == "error" or value is None:
            continue
        if name not in FIELDS:
            raise Unusable(f"returned the unknown key {name!r}. {suggest(str(name), FIELDS)}")
        array = np.asarray(value.filled(np.nan) if np.ma.isMaskedArray(value) else value)
        if array.dtype.kind not in "fiub":
            raise Unusable(f"returned a {type(value).__name__} as its {name}, not a number")
        if array.shape != shape:
            wanted = "one number a row" if shape else "one number"
            raise Unusable(f"returned the wrong shape for its {name}: {array.shape}, not {wanted}")
        fields[name] = array.astype(float)
    if not fields:
        raise Unusable("returned a dict with no values")
    return fields


def _check_values(estimates: Estimates, given: Mapping[str, Any]) -> None:
    for name in FIELDS:
        if (values := estimates.fields.get(name)) is None:
            continue
        if not np.isfinite(values).all():
            estimates.fail(np.isnan(values) & given[name], f"returned NaN as its {name}")
            # One end of an interval may be open.
            if name not in ("lower", "upper"):
                estimates.fail(np.isinf(values), f"returned an infinite {name}")
        if name == "se":
            estimates.fail(values < 0, "returned a negative se")
        elif name == "p_value":
            estimates.fail((values < 0) | (values > 1), "returned a p_value outside [0, 1]")
        elif name == "upper" and "lower" in estimates.fields:
            estimates.fail(values < estimates.fields["lower"], "returned an upper limit below its lower one")
