"""Any function of t as a curve."""

from collections.abc import Callable
from typing import Any

import numpy as np

from estimators.curves.base import Curve


class FunctionCurve(Curve):
    """A single curve given by a function that takes either an array of rates or only one rate."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        super().__init__()
        self.function = function

    def heights(self, t: np.ndarray) -> np.ndarray:
        try:
            heights = np.array(self.function(t.copy()), dtype=float)
        except Exception:
            # Code written for one number fails on an array in many ways. A real fault recurs below.
            heights = None
        if heights is None or heights.shape != t.shape:
            heights = np.array([self.function(rate) for rate in t.tolist()], dtype=float)
        if heights.size != t.size:
            raise ValueError(f"a curve must give one height for each t, got shape {heights.shape[1:]}")
        return heights.reshape(1, len(t))


def as_curve(function: Callable[[Any], Any]) -> Curve:
    """A function of the false positive rate t as a `Curve`. A `Curve` is returned as it is."""
    if isinstance(function, Curve):
        return function
    if not callable(function):
        raise TypeError(f"a curve must be a function of t, got {type(function).__name__}")
    return FunctionCurve(function)


def true_curve(function: Callable[[Any], Any]) -> Curve:
    """Like `as_curve`, for the one curve that estimates are measured against."""
    curve = as_curve(function)
    if curve.is_block:
        raise ValueError("the truth must be a single curve, not a block; the estimate comes first")
    return curve
