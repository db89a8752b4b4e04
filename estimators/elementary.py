"""The paper's elementary estimators: 1 − Ĝ(F̂⁻¹(1 − t)), for estimates F̂ and Ĝ of the two distributions."""

import numpy as np
from numpy.typing import ArrayLike

from estimators import options
from estimators.blocks import blockwise
from estimators.curves import BinormalCurve, Curve
from estimators.curves.empirical import EmpiricalCurve
from estimators.curves.kolmogorov import KolmogorovCurve
from estimators.curves.mixed import MixedCurve
from estimators.samples import Samples, moments, prepare

FEWEST_SCORES = {"normal": 2, "step": 1, "linear": 2, "kolmogorov": 3}
SMOOTH = {"normal", "kolmogorov"}
SHRINK = 0.25  # an exact change of units, after which no knot or gap can overflow


@blockwise(any_rows=True)
def ee1(x: ArrayLike, y: ArrayLike) -> BinormalCurve:
    """The normal plug-in: a binormal curve from each group's mean and SD.

    ROC(t) = Φ((μ + Φ⁻¹(t)) / σ), with μ = (ȳ − x̄)/sₓ and σ = s_y/sₓ.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.

    Returns
    -------
    BinormalCurve
        The curve, or a block of them, with `mu` and `sigma`.

    Examples
    --------
    >>> ee1([0, 1, 2], [1, 3, 5])
    BinormalCurve(mu=2, sigma=2)
    """
    samples = prepare(x, y, least=2, finite=True)
    return samples.finish(BinormalCurve(*samples.standardised()))


@blockwise(any_rows=True)
def ee2(x: ArrayLike, y: ArrayLike) -> EmpiricalCurve:
    """The empirical curve: step distribution functions for both groups.

    It crosses tied scores in a straight line, so its area is P(y > x) + P(y = x)/2 over all pairs.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.

    Returns
    -------
    EmpiricalCurve
        The curve, or a block of them, with the vertices `fpr` and `tpr`.

    Examples
    --------
    >>> ee2([1, 3], [2, 4]).auc
    0.75
    """
    samples = prepare(x, y)
    return samples.finish(EmpiricalCurve(*samples.sorted()))


@blockwise(any_rows=True)
def ee3(x: ArrayLike, y: ArrayLike) -> Curve:
    """A piecewise-linear distribution function for the controls, and a step one for the cases.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.

    Returns
    -------
    Curve
        The curve, or a block of them, with the vertices `fpr` and `tpr`.

    Examples
    --------
    >>> ee3([1, 3], [2, 4]).auc
    0.75
    """
    return ee(x, y, controls="linear", cases="step")


@blockwise(any_rows=True)
def ee4(x: ArrayLike, y: ArrayLike) -> Curve:
    """Piecewise-linear distribution functions for both groups.

    Each runs through (cᵢ, i/k), where the knots cᵢ lie midway between the k sorted scores, and half a gap
    beyond the first and the last.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.

    Returns
    -------
    Curve
        The curve, or a block of them, with the vertices `fpr` and `tpr`.

    Examples
    --------
    >>> round(ee4([1, 3], [2, 4])(0.25), 3)
    0.5
    """
    return ee(x, y, controls="linear", cases="linear")


@blockwise(any_rows=True)
def ee5(x: ArrayLike, y: ArrayLike) -> KolmogorovCurve:
    """Kolmogorov's best unbiased estimate of each group's normal distribution function.

    For k scores it is the Beta(k/2 − 1, k/2 − 1) law at (1 + Q)/2, with Q = √k (c − z̄) / ((k − 1) s).

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.

    Returns
    -------
    KolmogorovCurve
        The curve, or a block of them.

    Examples
    --------
    >>> round(ee5([0, 1, 2, 3], [1, 2, 3, 4])(0.5), 3)
    0.758
    """
    samples = prepare(x, y, least=3, finite=True)
    return samples.finish(KolmogorovCurve(*samples.standardised(), samples.m, samples.n))


@blockwise(any_rows=True)
def ee(
    x: ArrayLike, y: ArrayLike, *, controls: str = "linear", cases: str = "linear", knots: str = "midpoints"
) -> Curve:
    """Any pairing of the normal, step, linear and Kolmogorov estimates of a distribution function.

    The curve is 1 − Ĝ(F̂⁻¹(1 − t)). EE1 to EE5 are five of the sixteen pairings; the default is EE4.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.
    controls, cases : {"normal", "step", "linear", "kolmogorov"}
        The kinds of F̂ and of Ĝ.
    knots : {"midpoints", "scores"}
        Where a linear estimate bends: midway between the sorted scores and half a gap beyond the outer two,
        or at the scores themselves. It rises by equal amounts from 0 at its first knot to 1 at its last.

    Returns
    -------
    Curve
        The curve, or a block of them.

    Examples
    --------
    >>> ee([0, 1, 2], [0.5, 1.5, 2.5, 3.5], controls="normal", cases="step")(0.5)
    0.75
    """
    kinds = options.one_of("controls", controls, FEWEST_SCORES), options.one_of("cases", cases, FEWEST_SCORES)
    knots = options.one_of("knots", knots, ("midpoints", "scores"))
    if kinds[0] == kinds[1] != "linear":
        return {"normal": ee1, "step": ee2, "kolmogorov": ee5}[kinds[0]](x, y)
    samples = prepare(x, y, least=max(FEWEST_SCORES[kind] for kind in kinds), finite=True)
    if SMOOTH.intersection(kinds):
        return samples.finish(_mixed_curve(samples, kinds, knots))
    control_knots, case_knots = (
        _knots(samples.x * SHRINK, kinds[0], knots),
        _knots(samples.y * SHRINK, kinds[1], knots),
    )
    return samples.finish(
        EmpiricalCurve(control_knots, case_knots, kinds[0] == "linear", kinds[1] == "linear")
    )


def _mixed_curve(samples: Samples, kinds: tuple[str, str], knots: str) -> MixedCurve:
    # With scores under 1, and measured from the first control, no threshold overflows or loses its digits.
    exponent = np.frexp(np.abs(np.hstack([samples.x, samples.y])).max(axis=1, keepdims=True))[1]
    x, y = np.ldexp(samples.x, -exponent), np.ldexp(samples.y, -exponent)
    estimates = []
    for group, scores, kind in (("controls", x - x[:, :1], kinds[0]), ("cases", y - x[:, :1], kinds[1])):
        if kind in SMOOTH:
            mean, sd = moments(scores)
            samples.fail(sd == 0, f"the {group} are all equal, so their SD is 0")
            estimates.append(np.column_stack([mean, sd]))
        else:
            estimates.append(_knots(scores, kind, knots))
    return MixedCurve(estimates[0], estimates[1], kinds, (samples.m, samples.n))


def _knots(scores: np.ndarray, kind: str, where: str) -> np.ndarray:
    """The knots of a step or linear estimate. It sorts `scores` in place."""
    scores.sort()
    if kind == "step" or where == "scores":
        return scores
    knots = np.empty((len(scores), scores.shape[1] + 1))
    np.add(scores[:, :-1], scores[:, 1:], out=knots[:, 1:-1])
    knots[:, 1:-1] *= 0.5
    knots[:, 0] = scores[:, 0] - (scores[:, 1] - scores[:, 0]) / 2
    knots[:, -1] = scores[:, -1] + (scores[:, -1] - scores[:, -2]) / 2
    return knots
