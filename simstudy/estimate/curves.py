"""Functions of t and vertices as `Curve` objects, so that metrics meet one kind of curve."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from estimators.curves import Curve, Polyline
from estimators.curves.function import FunctionCurve

# Dense near 0, and clear of both ends, where many formulas divide by zero.
CURVE_GRID = (np.linspace(0.01, 0.9995, 51) ** 2).round(6)
NOT_FINITE = "returned a curve that is NaN or infinite at some t"


class UsersCurve(FunctionCurve):
    """A user's function with a curve's methods added. Its own attributes and domain still work."""

    def __call__(self, t: Any) -> Any:
        within = np.all((np.asarray(t) >= 0) & (np.asarray(t) <= 1))
        return super().__call__(t) if within else self.function(t)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "function":
            raise AttributeError(name)
        return getattr(self.function, name)


class UsersBlock(Curve):
    """A block given by a function that maps k rates to an array of one row a replication and k columns."""

    row_fields: ClassVar[tuple[str, ...]] = ("rows",)

    def __init__(self, function: Callable[[np.ndarray], Any], count: int) -> None:
        super().__init__(count)
        self.function, self.count, self.rows = function, count, np.arange(count)

    def heights(self, t: np.ndarray) -> np.ndarray:
        heights = np.asarray(self.function(t.copy()), dtype=float)
        if heights.shape != (self.count, len(t)):
            raise ValueError("a block's curve must give an array with a row a replication and a column a t")
        return np.ascontiguousarray(heights[self.rows])


def is_curve(result: Any) -> bool:
    return callable(result) or (isinstance(result, Mapping) and bool({"fpr", "tpr"} & result.keys()))


def wrapped(function: Callable[[Any], Any]) -> Curve:
    return function if isinstance(function, Curve) else UsersCurve(function)


def single_curve(result: Any) -> Curve:
    curve = _polyline(result) if isinstance(result, Mapping) else wrapped(result)
    if curve.is_block:
        raise ValueError("returned a block of curves for one data set")
    if curve is not result and callable(result) and not np.isfinite(curve.heights(CURVE_GRID)).all():
        raise ValueError(NOT_FINITE)
    return curve


def block_of_curves(result: Any, count: int) -> Curve:
    if isinstance(result, Mapping | Curve):
        block = result if isinstance(result, Curve) else _polyline(result)
    else:
        block = UsersBlock(result, count)
        block.error[~np.isfinite(block(CURVE_GRID)).all(axis=1)] = NOT_FINITE
    if not block.is_block or len(block) != count:
        raise ValueError("a block-wise estimator must return one curve for each row of its data")
    return block


def _polyline(vertices: Mapping[str, Any]) -> Polyline:
    if not {"fpr", "tpr"} <= vertices.keys():
        raise ValueError('the vertices of a curve need both "fpr" and "tpr"')
    return Polyline(vertices["fpr"], vertices["tpr"], vertices.get("error"))
