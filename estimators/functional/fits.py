"""FE and SFE as estimators of the data."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from estimators.blocks import blockwise
from estimators.curves import Curve
from estimators.curves.atoms import AtomCurve
from estimators.functional.projection import project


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
    projection = project(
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
    projection = project(
        x, y, base=base, points=points, alpha=alpha, cutoff=cutoff, nodes=nodes, unit_norm=unit_norm
    )
    return projection.sfe(tolerance=tolerance, monotone=monotone)
