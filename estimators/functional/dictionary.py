"""The 900 binormal atoms, in few coordinates that keep their inner products.

The atoms are smooth in z = Φ⁻¹(t), so polynomials of a low degree p − 1 match them at all 200 nodes. Gauss'
rule for the nodes' own measure gives p points at which such polynomials' weighted values are orthonormal
coordinates. An atom then costs p values of Φ, and all the linear algebra has p rows in place of 200.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri, ndtr, ndtri

from estimators.compiled import jit
from estimators.curves.atoms import NODE_PROBITS
from estimators.normal import normal_cdf

SIDE = 30
ATOMS = SIDE * SIDE
CONFIDENCE = 0.975
SMALLEST_NORM = 1e-12
POINT_COUNTS = np.array([20, 24, 28, 32, 36, 40, 48, 56, 64, 80, 96, len(NODE_PROBITS)])


class Rule(NamedTuple):
    """Coordinate k of a smooth function is `scales[k]` times its value at `probits[k]`, or `rates[k]`."""

    probits: np.ndarray
    rates: np.ndarray
    scales: np.ndarray
    basis: np.ndarray
    """Any function's coordinates are its values at the nodes times this matrix."""


def parameters(mu: np.ndarray, sigma: np.ndarray, m: int, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Each atom's μ and 1/σ: a grid that is even over both 95% confidence intervals, steepest atom first."""
    mu, sigma = mu[:, None], sigma[:, None]
    margin = ndtri(CONFIDENCE) * np.sqrt(1 / m + sigma**2 / n + mu**2 / (2 * (m - 1)))
    low, high = fdtri(n - 1, m - 1, [CONFIDENCE, 1 - CONFIDENCE]) ** -0.5
    shifts, slopes = mu + margin * np.linspace(-1, 1, SIDE), 1 / (sigma * np.linspace(low, high, SIDE))
    return np.repeat(shifts, SIDE, axis=1), np.tile(slopes, SIDE)


def rules(slope: np.ndarray, cutoff: float, usable: np.ndarray) -> Iterator[tuple[np.ndarray, Rule]]:
    """The usable rows in groups, each with the shortest rule that resolves its steepest atom."""
    # A direction at the cutoff magnifies the atoms' error by 1/cutoff.
    needed = (8 + 13 * np.maximum(slope[:, 0], 1)) * max(1, 1 + math.log10(0.01 / cutoff) / 8)
    counts = POINT_COUNTS[np.searchsorted(POINT_COUNTS[:-1], needed)]
    for count in np.unique(counts[usable]):
        yield np.flatnonzero(usable & (counts == count)), _gauss_rule(int(count))


@functools.cache
def _gauss_rule(count: int) -> Rule:
    from scipy.linalg import eigh_tridiagonal

    size = len(NODE_PROBITS)
    if count == size:
        probits, basis = NODE_PROBITS, np.eye(size)
    else:
        polynomials, couplings = _orthonormal_polynomials(count)
        probits, vectors = eigh_tridiagonal(np.zeros(count), couplings, lapack_driver="stev")
        basis = np.einsum("dn,dk->nk", polynomials, vectors, order="C")
    basis /= math.sqrt(size)
    return Rule(probits, ndtr(probits), basis.sum(axis=0), basis)


def _orthonormal_polynomials(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Their values at the nodes and their recurrence, by Lanczos' method. The nodes are symmetric about 0."""
    polynomials = np.full((count, len(NODE_PROBITS)), len(NODE_PROBITS) ** -0.5)
    couplings = np.empty(count - 1)
    for degree in range(1, count):
        lower, values = polynomials[:degree], NODE_PROBITS * polynomials[degree - 1]
        for _ in range(2):
            values -= np.einsum("d,dn", np.einsum("dn,n", lower, values), lower)
        couplings[degree - 1] = math.sqrt(np.square(values).sum())
        polynomials[degree] = values / couplings[degree - 1]
    return polynomials, couplings


@jit(fastmath={"contract"})
def fill_atoms(
    shift: np.ndarray, slope: np.ndarray, rule: Rule, atoms: np.ndarray, scale: np.ndarray
) -> None:
    """Fill the columns of `atoms` with Φ((shift + z) slope) − t at unit norm, and `scale` with 1/norm."""
    for atom in range(ATOMS):
        scale[atom] = 0.0
    for point in range(len(atoms)):
        z, t, factor, values = rule.probits[point], rule.rates[point], rule.scales[point], atoms[point]
        for atom in range(ATOMS):
            value = factor * (normal_cdf((shift[atom] + z) * slope[atom]) - t)
            values[atom] = value
            scale[atom] += value * value
    for atom in range(ATOMS):
        norm = math.sqrt(scale[atom])
        scale[atom] = 0.0 if norm < SMALLEST_NORM else 1.0 / norm
    for point in range(len(atoms)):
        values = atoms[point]
        for atom in range(ATOMS):
            values[atom] *= scale[atom]
