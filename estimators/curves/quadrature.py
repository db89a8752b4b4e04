"""Adaptive integration over false positive rates, for all the rows of a block at once."""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

TOLERANCE = 1e-9  # for one panel
MOST_PANELS = 2048  # that one row may split at a time; only noise or thousands of jumps reach it
SPLIT = np.linspace(0, 1, 5)

# Clenshaw and Curtis' rule has nodes at a panel's ends, so it cannot miss a jump between two panels.
NODES = (1 + chebyshev.chebpts2(9)) / 2
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(2 * NODES - 1, 8))
WEIGHTS = np.array([0 if degree % 2 else 1 / (1 - degree**2) for degree in range(9)]) @ _TO_SERIES
# The integral, and the two highest Chebyshev coefficients, which measure its error.
_RULES = np.vstack([WEIGHTS, _TO_SERIES[-2:] / 8])
# Curves are steep at their ends and smooth in Φ⁻¹(t).
_EDGES = np.array([0, *(math.erfc(-z / math.sqrt(2)) / 2 for z in np.linspace(-5.5, 5.5, 23)), 1])


def panel_edges(up_to: float = 1.0) -> np.ndarray:
    """The edges of the first panels over [0, up_to]."""
    return _EDGES * up_to


def integrate(
    on_grid: Callable[[np.ndarray], np.ndarray],
    at_points: Callable[[np.ndarray, np.ndarray], np.ndarray],
    edges: np.ndarray,
) -> np.ndarray:
    """Each row's integral over the panels between `edges`, which are split for the rows that need it.

    The two functions evaluate the integrand as `Curve.heights` and `Curve.heights_at` do.
    """
    values = on_grid(_spread(edges[:-1], edges[1:], NODES).ravel())
    count = len(values)
    rows = np.repeat(np.arange(count), len(edges) - 1)
    left, right = np.tile(edges[:-1], count), np.tile(edges[1:], count)
    totals = np.zeros(count)
    while True:
        estimate, *errors = np.einsum("pk,rk->rp", values.reshape(-1, len(NODES)), _RULES) * (right - left)
        rough = np.abs(errors).sum(axis=0) > TOLERANCE
        rough &= (np.bincount(rows[rough], minlength=count) <= MOST_PANELS)[rows] & (right - left > TOLERANCE)
        totals += np.bincount(rows[~rough], estimate[~rough], minlength=count)
        if not rough.any():
            return totals
        cuts = _spread(left[rough], right[rough], SPLIT)
        rows, left, right = np.repeat(rows[rough], len(SPLIT) - 1), cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
        values = at_points(rows, _spread(left, right, NODES))


def _spread(left: np.ndarray, right: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.minimum(left[:, None] + (right - left)[:, None] * shares, right[:, None])
