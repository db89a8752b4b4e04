"""The true curve of two continuous laws."""

from collections.abc import Callable

import numpy as np

from estimators import Curve, as_curve
from estimators.metrics.cutoffs import with_thresholds

ArrayFunction = Callable[[np.ndarray], np.ndarray]


def curve_of(control_threshold: ArrayFunction, case_tail: ArrayFunction) -> Curve:
    """ROC(t): the share of cases above the score that a share t of the controls exceed."""

    def heights(t: np.ndarray) -> np.ndarray:
        values = np.ones(t.shape)
        # An infinite threshold goes apart: in SciPy's norminvgauss it spoils the rest of its array.
        for part in (t == 0, (t > 0) & (t < 1)):
            values[part] = case_tail(control_threshold(t[part]))
        return values

    return with_thresholds(as_curve(heights), control_threshold)


def symmetric(upper_threshold: ArrayFunction) -> ArrayFunction:
    """The thresholds of an unbounded law that is symmetric about 0, from those for 0 < t ≤ ½."""

    def threshold(t: np.ndarray) -> np.ndarray:
        tail = np.minimum(t, 1 - t)
        distance = np.where(tail > 0, upper_threshold(np.where(tail > 0, tail, 0.5)), np.inf)
        return np.copysign(distance, 0.5 - t)

    return threshold
