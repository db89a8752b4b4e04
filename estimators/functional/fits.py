"""FE and SFE, and the projection that they share."""

import hashlib
import math
from collections import deque
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from estimators.blocks import blockwise
from estimators.curves.atoms import NODES, AtomCurve
from estimators.elementary import ee4
from estimators.functional.dictionary import parameters, rules
from estimators.functional.projection import project
from estimators.functional.pursuit import NOT_CONVERGED, pursue
from estimators.samples import Samples, prepare

SMALLEST_CUTOFF = 1e-6  # singular values are found through their squares, which rounding hides below this
MOST_ROWS_KEPT = 500


@dataclass(frozen=True)
class Projection:
    """A block's dictionary, and the projection of EE4 − t on it as coordinates and as weights of atoms."""

    shift: np.ndarray
    slope: np.ndarray
    coordinates: np.ndarray
    weight: np.ndarray
    directions: np.ndarray
    error: np.ndarray


_latest: deque[tuple[object, Projection]] = deque(maxlen=1)


@blockwise
def fe(x: ArrayLike, y: ArrayLike, *, cutoff: float = 0.01) -> AtomCurve:
    """The functional estimator: EE4 projected on the span of 900 binormal curves.

    The atoms are ROC(t; μᵢ, σⱼ) − t, on a 30 × 30 grid over the 95% confidence intervals of μ and σ. The span
    is that of their singular directions with at least `cutoff` of the largest singular value.
    """
    samples = prepare(x, y, least=2, finite=True)
    found = _shared_projection(samples, cutoff)
    counts = np.full(len(found.weight), found.weight.shape[1])
    return samples.finish(AtomCurve(found.shift, found.slope, found.weight, counts, found.directions))


@blockwise
def sfe(x: ArrayLike, y: ArrayLike, *, cutoff: float = 0.01, tolerance: float = 0.05) -> AtomCurve:
    """The sparse functional estimator: the few binormal curves that basis pursuit picks to match FE.

    It finds the weights ξ of least ℓ¹ norm with ‖f̂ − Aξ‖ ≤ ε = tolerance · √(1/m + 1/n), for FE's projection
    f̂ and atoms A. It keeps the fewest atoms, largest |ξ| first, whose least-squares refit is within ε.
    """
    if not isinstance(tolerance, Real) or not 0 < tolerance < math.inf:
        raise ValueError(f"tolerance must be a positive number, got {tolerance!r}")
    samples = prepare(x, y, least=2, finite=True)
    found = _shared_projection(samples, cutoff)
    radius = tolerance * math.sqrt(1 / samples.m + 1 / samples.n)
    chosen, weight = np.zeros(found.coordinates.shape, dtype=np.int64), np.zeros(found.coordinates.shape)
    counts = np.zeros(len(chosen), dtype=np.int64)
    for rows, rule in rules(found.slope, cutoff, samples.succeeded):
        pursue(rows, rule, found.shift, found.slope, found.coordinates, radius, chosen, weight, counts)
    samples.fail(counts == NOT_CONVERGED, "basis pursuit did not converge")
    counts, width = counts.clip(0), counts.max(initial=0)
    shift, slope = (np.take_along_axis(every, chosen[:, :width], 1) for every in (found.shift, found.slope))
    return samples.finish(AtomCurve(shift, slope, weight[:, :width].copy(), counts, counts))


def _shared_projection(samples: Samples, cutoff: float) -> Projection:
    """The projection, whose failures `samples` gains. The latest is kept for a call on equal data."""
    if not isinstance(cutoff, Real) or not SMALLEST_CUTOFF <= cutoff <= 1:
        raise ValueError(f"cutoff must be between {SMALLEST_CUTOFF} and 1, got {cutoff!r}")
    digests = [hashlib.sha256(scores.data).digest() for scores in (samples.x, samples.y)]
    key = (cutoff, digests, samples.error.tolist())
    found = next((kept for kept_key, kept in _latest.copy() if kept_key == key), None)
    if found is None:
        found = _projection(samples, float(cutoff))
        if len(samples.x) <= MOST_ROWS_KEPT:
            _latest.append((key, found))
    samples.error[:] = found.error
    return found


def _projection(samples: Samples, cutoff: float) -> Projection:
    shift, slope = parameters(*samples.standardised(), samples.m, samples.n)
    targets = ee4(samples.x, samples.y)(NODES) - NODES
    coordinates, weight = np.zeros(targets.shape), np.zeros(shift.shape)
    directions = np.zeros(len(targets), dtype=np.int64)
    for rows, rule in rules(slope, cutoff, samples.succeeded):
        project(rows, rule, shift, slope, targets, cutoff, coordinates, weight, directions)
    return Projection(shift, slope, coordinates, weight, directions, samples.error.copy())
