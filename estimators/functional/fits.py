"""FE and SFE as estimators of the data."""

from collections import deque
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from estimators.arrays import real_array
from estimators.blocks import blockwise
from estimators.curves import Curve
from estimators.curves.atoms import AtomCurve
from estimators.functional.projection import Projection, project

MOST_NUMBERS_KEPT = 1_000_000  # of scores and weights, which take up to 24 MB with the atoms

_latest: deque[tuple[object, Projection]] = deque(maxlen=1)


@blockwise
def fe(
    x: ArrayLike,
    y: ArrayLike,
    *,
    base: str | Callable[..., Curve] = "EE4",
    points: int = 30,
    alpha: float = 0.05,
    cutoff: float = 0.01,
    nodes: int = 200,
    unit_norm: bool = True,
    monotone: bool = True,
) -> AtomCurve:
    """The functional estimator: EE4 projected on the span of 900 binormal curves.

    The atoms are ROC(t; μᵢ, σⱼ) − t, on a grid over the confidence intervals of μ and σ. The span is that
    of their singular directions with at least `cutoff` of the largest singular value.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.
    base, points, alpha, cutoff, nodes, unit_norm
        The base curve and the dictionary, as for `estimators.functional.project`.
    monotone : bool
        Whether the curve is held to its running maximum over the nodes, within [0, 1].

    Returns
    -------
    AtomCurve
        The curve, or a block of them. Its `dimension` is the number of directions used.

    Examples
    --------
    >>> round(fe([0.1, 0.5, 0.9, 1.3], [0.7, 1.1, 1.6, 2.4]).auc, 2)
    0.81
    """
    projection = _shared_projection(
        x, y, base=base, points=points, alpha=alpha, cutoff=cutoff, nodes=nodes, unit_norm=unit_norm
    )
    return projection.fe(monotone=monotone)


@blockwise
def sfe(
    x: ArrayLike,
    y: ArrayLike,
    *,
    base: str | Callable[..., Curve] = "EE4",
    points: int = 30,
    alpha: float = 0.05,
    cutoff: float = 0.01,
    nodes: int = 200,
    unit_norm: bool = True,
    monotone: bool = True,
    tolerance: float = 0.05,
) -> AtomCurve:
    """The sparse functional estimator: the few binormal curves that basis pursuit picks to match FE.

    It finds the weights ξ of least ℓ¹ norm with ‖f̂ − Aξ‖ ≤ ε = tolerance · √(1/m + 1/n), for FE's projection
    f̂ and atoms A. It keeps the fewest atoms, largest |ξ| first, whose least-squares refit is within ε.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.
    base, points, alpha, cutoff, nodes, unit_norm, monotone
        As for `fe`.
    tolerance : float
        The factor of ε. A larger one keeps fewer atoms.

    Returns
    -------
    AtomCurve
        The curve, or a block of them. Its `dimension` is the number of atoms kept.

    Examples
    --------
    >>> round(sfe([0.1, 0.5, 0.9, 1.3], [0.7, 1.1, 1.6, 2.4]).auc, 2)
    0.81
    """
    projection = _shared_projection(
        x, y, base=base, points=points, alpha=alpha, cutoff=cutoff, nodes=nodes, unit_norm=unit_norm
    )
    return projection.sfe(tolerance=tolerance, monotone=monotone)


def _shared_projection(x: ArrayLike, y: ArrayLike, **options: Any) -> Projection:
    """`project`, whose latest result is kept for a call with equal data and options."""
    x, y = real_array("x", x), real_array("y", y)
    if callable(options["base"]):  # it may give another curve next time
        return project(x, y, **options)
    key = [(scores.shape, scores.dtype, scores.tobytes()) for scores in (x, y)], repr(options)
    for kept_key, projection in _latest.copy():
        if kept_key == key:
            return projection
    projection = project(x, y, **options)
    if projection.weight.size + x.size + y.size <= MOST_NUMBERS_KEPT:
        _latest.append((key, projection))
    return projection
