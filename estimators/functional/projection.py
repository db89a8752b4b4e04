"""The projection of a base curve on the dictionary, which FE and SFE share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estimators import options
from estimators.curves import Curve
from estimators.curves.atoms import AtomCurve, midpoints
from estimators.elementary import ee1, ee2, ee3, ee4, ee5
from estimators.functional.dictionary import Dictionary
from estimators.functional.directions import project_rows
from estimators.functional.pursuit import NOT_CONVERGED, pursue_rows
from estimators.functional.vectors import aligned_zeros
from estimators.samples import Samples, prepare

BASES: dict[str, Callable[..., Curve]] = {"EE1": ee1, "EE2": ee2, "EE3": ee3, "EE4": ee4, "EE5": ee5}
SMALLEST_CUTOFF = 1e-6  # singular values are found through their squares, which rounding hides below this


@dataclass(frozen=True)
class Projection:
    """What `project` returns: f̂ for one data set or a block. Its methods leave it unchanged."""

    samples: Samples
    dictionary: Dictionary
    nodes: int
    cutoff: float
    coordinates: np.ndarray
    """f̂, in the coordinates of the rule that the dictionary uses for that row."""
    weight: np.ndarray
    """The least-norm weights of atoms that give f̂."""
    directions: np.ndarray

    def __deepcopy__(self, memo: dict[int, Any]) -> "Projection":
        """Nothing alters it, so a copy would only cost time."""
        return self

    def fe(self, *, monotone: bool = True) -> AtomCurve:
        """FE's curve, t + f̂. See `estimators.fe` for the option."""
        shift, slope = self.dictionary.shift, self.dictionary.slope
        counts = np.full(len(shift), shift.shape[1])
        curves = AtomCurve(shift, slope, self.weight, counts, self.directions)
        return self._finish(curves, self._own_samples(), monotone)

    def sfe(self, *, tolerance: float = 0.05, monotone: bool = True) -> AtomCurve:
        """SFE's curve: the few atoms that match f̂. See `estimators.sfe` for the options."""
        samples, dictionary = self._own_samples(), self.dictionary
        radius = options.positive_number("tolerance", tolerance) * math.sqrt(1 / samples.m + 1 / samples.n)
        chosen, weight = np.zeros(self.coordinates.shape, np.int64), np.zeros(self.coordinates.shape)
        counts = np.zeros(len(chosen), np.int64)
        for rows, rule in dictionary.groups(samples.succeeded, self.nodes, self.cutoff):
            atoms = aligned_zeros(len(rule.probits), dictionary.shift.shape[1])
            pursue_rows(
                rows,
                rule,
                dictionary.shift,
                dictionary.slope,
                dictionary.unit_norm,
                dictionary.likely,
                self.coordinates,
                radius,
                atoms,
                chosen,
                weight,
                counts,
            )
        samples.fail(counts == NOT_CONVERGED, "basis pursuit did not converge")
        counts, width = counts.clip(0), counts.max(initial=0)
        shift = np.take_along_axis(dictionary.shift, chosen[:, :width], axis=1)
        slope = np.take_along_axis(dictionary.slope, chosen[:, :width], axis=1)
        curves = AtomCurve(shift, slope, weight[:, :width].copy(), counts, counts)
        return self._finish(curves, samples, monotone)

    def _own_samples(self) -> Samples:
        return replace(self.samples, error=self.samples.error.copy())

    def _finish(self, curves: AtomCurve, samples: Samples, monotone: bool) -> AtomCurve:
        if options.flag("monotone", monotone):
            curves.make_monotone(self.nodes)
        return samples.finish(curves)


def project(
    x: ArrayLike,
    y: ArrayLike,
    *,
    base: str | Callable[..., Curve] = "EE4",
    points: int = 30,
    alpha: float = 0.05,
    cutoff: float = 0.01,
    nodes: int = 200,
    unit_norm: bool = True,
) -> Projection:
    """Project a base curve on a dictionary of binormal curves: the step that FE and SFE share.

    The atoms are ROC(t; μᵢ, σⱼ) − t, on an even grid over the confidence intervals of μ and σ. The result is
    f̂, the orthogonal projection in L²[0, 1] of f = base − t on the atoms' leading singular directions.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.
    base : {"EE1", "EE2", "EE3", "EE4", "EE5"} or callable
        The curve to be modelled. A callable is a block-wise estimator, such as `estimators.kernel`.
    points : int
        The grid's points on each axis, from 2 to 100. The paper suggests 30 to 50.
    alpha : float
        The two intervals have the confidence level 1 − alpha.
    cutoff : float
        A direction is kept if its singular value is at least this share of the largest, from 1e-6 to 1.
    nodes : int
        The nodes of the midpoint rule that stands for L², from 10 to 2000.
    unit_norm : bool
        Whether the atoms are scaled to unit norm.

    Returns
    -------
    Projection
        Its methods `fe()` and `sfe(tolerance=0.05)` give the two estimates, and report any failure.

    Examples
    --------
    >>> projection = project([0.1, 0.5, 0.9, 1.3], [0.7, 1.1, 1.6, 2.4])
    >>> round(projection.fe().auc, 2), round(projection.sfe().auc, 2)
    (0.81, 0.81)
    """
    estimator = base if callable(base) else BASES[options.one_of("base", base, BASES)]
    points = options.whole_number("points", points, 2, 100)
    alpha = options.number("alpha", alpha, 1e-6, 0.99)
    cutoff = options.number("cutoff", cutoff, SMALLEST_CUTOFF, 1)
    nodes = options.whole_number("nodes", nodes, 10, 2000)
    unit_norm = options.flag("unit_norm", unit_norm)

    samples = prepare(x, y, least=2, finite=True)
    dictionary = Dictionary(*samples.standardised(), samples.m, samples.n, points, alpha, unit_norm)
    targets = np.pad(_targets(estimator, samples, nodes), ((0, 0), (0, -nodes % 4)))
    groups = list(dictionary.groups(samples.succeeded, nodes, cutoff))
    coordinates = np.zeros((len(targets), max((len(rule.probits) for _, rule in groups), default=0)))
    weight, directions = np.zeros(dictionary.shift.shape), np.zeros(len(targets), np.int64)
    for rows, rule in groups:
        atoms = aligned_zeros(len(rule.probits), dictionary.shift.shape[1])
        project_rows(
            rows,
            rule,
            dictionary.shift,
            dictionary.slope,
            unit_norm,
            targets,
            cutoff,
            atoms,
            coordinates,
            weight,
            directions,
        )
    return Projection(samples, dictionary, nodes, cutoff, coordinates, weight, directions)


def _targets(estimator: Callable[..., Any], samples: Samples, nodes: int) -> np.ndarray:
    """The base curve less t at the nodes. Where the base fails, so does that row of `samples`."""
    curves = estimator(samples.x, samples.y) if getattr(estimator, "blockwise", False) else None
    if not isinstance(curves, Curve):
        raise ValueError(
            "base must be a block-wise estimator that returns a Curve, such as estimators.kernel"
        )
    samples.error[samples.succeeded] = curves.error[samples.succeeded]
    return curves(midpoints(nodes)) - midpoints(nodes)
