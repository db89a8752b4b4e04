"""The paper's elementary estimators: 1 − Ĝ(F̂⁻¹(1 − t)) for five pairs of estimates F̂ and Ĝ."""

import numpy as np
from numpy.typing import ArrayLike

from estimators.blocks import blockwise
from estimators.curves import BinormalCurve, Polyline
from estimators.curves.empirical import EmpiricalCurve
from estimators.curves.kolmogorov import KolmogorovCurve
from estimators.curves.vertices import trace
from estimators.samples import prepare

SHRINK = 0.25  # an exact change of units, after which no knot or gap can overflow


@blockwise
def ee1(x: ArrayLike, y: ArrayLike) -> BinormalCurve:
    """The normal plug-in: a binormal curve from each group's mean and SD.

    ROC(t) = Φ((μ + Φ⁻¹(t)) / σ), with μ = (ȳ − x̄)/sₓ and σ = s_y/sₓ.
    """
    samples = prepare(x, y, least=2, finite=True)
    return samples.finish(BinormalCurve(*samples.standardised()))


@blockwise
def ee2(x: ArrayLike, y: ArrayLike) -> EmpiricalCurve:
    """The empirical curve: step distribution functions for both groups.

    It crosses tied scores in a straight line, so its area is P(y > x) + P(y = x)/2 over all pairs.
    """
    samples = prepare(x, y)
    return samples.finish(EmpiricalCurve(*samples.sorted()))


@blockwise
def ee3(x: ArrayLike, y: ArrayLike) -> Polyline:
    """A piecewise-linear distribution function for the controls, and a step one for the cases."""
    samples = prepare(x, y, least=2, finite=True)
    controls, cases = samples.sorted()
    curves = trace(_knots(controls * SHRINK), cases * SHRINK, linear_controls=True, linear_cases=False)
    return samples.finish(curves)


@blockwise
def ee4(x: ArrayLike, y: ArrayLike) -> Polyline:
    """Piecewise-linear distribution functions for both groups.

    Each runs through (cᵢ, i/k), where the knots cᵢ lie midway between the k sorted scores, and half a gap
    beyond the first and the last.
    """
    samples = prepare(x, y, least=2, finite=True)
    controls, cases = (_knots(scores * SHRINK) for scores in samples.sorted())
    return samples.finish(trace(controls, cases, linear_controls=True, linear_cases=True))


@blockwise
def ee5(x: ArrayLike, y: ArrayLike) -> KolmogorovCurve:
    """Kolmogorov's best unbiased estimate of each group's normal distribution function.

    For k scores it is the Beta(k/2 − 1, k/2 − 1) law at (1 + Q)/2, with Q = √k (c − z̄) / ((k − 1) s).
    """
    samples = prepare(x, y, least=3, finite=True)
    return samples.finish(KolmogorovCurve(*samples.standardised(), samples.m, samples.n))


def _knots(scores: np.ndarray) -> np.ndarray:
    knots = np.empty((len(scores), scores.shape[1] + 1))
    knots[:, 1:-1] = (scores[:, :-1] + scores[:, 1:]) / 2
    knots[:, 0] = scores[:, 0] - (scores[:, 1] - scores[:, 0]) / 2
    knots[:, -1] = scores[:, -1] + (scores[:, -1] - scores[:, -2]) / 2
    return knots
