"""Any function of t as a curve."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from estimators.curves.base import Curve
from estimators.curves.polyline import Polyline

CurveLike = Callable[[Any], Any] | Mapping[str, Any]


class FunctionCurve(Curve):
    """A single curve given by a function that takes either an array of rates or only one rate."""

    function: Callable[[Any], Any]

    def __init__(self, function: Callable[[Any], Any]) -> None:
        # One is made for each replication, and nothing is remembered yet for `__setattr__` to forget.
        vars(self).update(function=function, error=None)

    def heights(self, t: np.ndarray) -> np.ndarray:
        return self._evaluate(t)[None]

    def _evaluate(self, t: np.ndarray) -> np.ndarray:
        """The function's own values at the 1-D rates t."""
        try:
            heights = np.array(self.function(t.copy()), dtype=float)
            if heights.shape == t.shape:
                return heights
        except Exception:
            pass  # code written for one number fails on an array in many ways; a real fault recurs below
        heights = np.array([self.function(rate) for rate in t.tolist()], dtype=float)
        if heights.size != t.size:
            raise ValueError(f"a curve must give one height for each t, got shape {heights.shape[1:]}")
        return heights.ravel()


def as_curve(function: CurveLike) -> Curve:
    """A function of the false positive rate t, or a mapping of vertices, as a `Curve`.

    Parameters
    ----------
    function : Curve, callable or mapping
        A mapping holds "fpr" and "tpr", as for `Polyline`.

    Returns
    -------
    Curve
        The argument itself, if it is one.

    Examples
    --------
    >>> round(as_curve(lambda t: t**0.5).auc, 3)
    0.667
    """
    if isinstance(function, Curve):
        return function
    if callable(function):
        return FunctionCurve(function)
    if isinstance(function, Mapping) and "fpr" in function and "tpr" in function:
        return Polyline(function["fpr"], function["tpr"], function.get("error"))
    raise TypeError(
        f'a curve must be a function of t, or hold "fpr" and "tpr"; got {type(function).__name__}'
    )


def true_curve(function: CurveLike) -> Curve:
    """Like `as_curve`, for the one curve that estimates are measured against."""
    curve = as_curve(function)
    if curve.error is not None:
        raise ValueError("the truth must be a single curve, not a block; the estimate comes first")
    return curve
