"""The binormal atoms, in few coordinates that keep their inner products.

The atoms are smooth in z = Φ⁻¹(t), so polynomials of a low degree p − 1 match them at all the nodes. Gauss'
rule for the nodes' own measure gives p points at which such polynomials' weighted values are orthonormal
coordinates. An atom then costs p values of Φ, and the linear algebra has p rows instead of one for each node.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri, ndtri

from estimators.compiled import jit
from estimators.curves.atoms import midpoints
from estimators.functional.vectors import LANES
from estimators.normal import fast_normal_cdf

SMALLEST_NORM = 1e-12
RULE_SIZES = (20, 24, 28, 32, 36, 40, 48, 56, 64, 80, 96)


class Rule(NamedTuple):
    """Coordinate k of a smooth function is `scales[k]` times its value at `probits[k]`."""

    probits: np.ndarray
    scales: np.ndarray
    basis: np.ndarray
    """Any function's coordinates are its values at the nodes times this matrix."""


class Dictionary:
    """Each row's atoms Φ((shift + z) · slope) − t, on an even grid over the intervals of μ and σ.

    The first `likely` atoms are those that basis pursuit picks most often. The last few may be zero atoms,
    with μ = 0 and σ = 1, which bring the number to a multiple of `LANES`.
    """

    def __init__(
        self, mu: np.ndarray, sigma: np.ndarray, m: int, n: int, points: int, alpha: float, unit_norm: bool
    ) -> None:
        mu, sigma = mu[:, None], sigma[:, None]
        margin = ndtri(1 - alpha / 2) * np.sqrt(1 / m + sigma**2 / n + mu**2 / (2 * (m - 1)))
        low, high = fdtri(n - 1, m - 1, [1 - alpha / 2, alpha / 2]) ** -0.5
        along_mu, along_sigma, self.likely = _grid(points)
        self.shift = margin * (2 * along_mu - 1)
        self.shift += mu
        self.slope = (1 / sigma) * (1 / (low + (high - low) * along_sigma))
        self.shift[:, points**2 :], self.slope[:, points**2 :] = 0.0, 1.0
        self.steepest = 1 / (sigma[:, 0] * low)
        self.unit_norm = unit_norm

    def groups(self, usable: np.ndarray, nodes: int, cutoff: float) -> Iterator[tuple[np.ndarray, Rule]]:
        """The usable rows in groups, each with the shortest rule that resolves its steepest atom."""
        needed = 8 + 13 * np.maximum(self.steepest, 1)  # for 200 nodes and a cutoff of 0.01
        needed *= max(1, ndtri(0.5 / nodes) / ndtri(0.5 / 200))
        needed *= max(1, 1 + math.log10(0.01 / cutoff) / 8)  # the atoms' error is magnified by 1/cutoff
        choices = np.array([*(size for size in RULE_SIZES if size < nodes), nodes])
        sizes = choices[np.searchsorted(choices[:-1], needed)]
        for size in np.unique(sizes[usable]).tolist():
            yield np.flatnonzero(usable & (sizes == size)), _gauss_rule(size, nodes)


@functools.lru_cache(maxsize=16)
def _grid(points: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Each atom's place in the two intervals, from 0 to 1, and the number of likely atoms at the front."""
    i, j = np.divmod(np.arange(points**2), points)
    on_edge = (i % (points - 1) == 0) | (j % (points - 1) == 0)
    likely = on_edge | ((i % 3 == 1) & (j % 3 == 1))
    order = np.pad(np.argsort(~likely, kind="stable"), (0, -(points**2) % LANES))
    return i[order] / (points - 1), j[order] / (points - 1), int(likely.sum())


@functools.lru_cache(maxsize=64)
def _gauss_rule(size: int, nodes: int) -> Rule:
    from scipy.linalg import eigh_tridiagonal

    probits, basis = ndtri(midpoints(nodes)), np.eye(nodes)
    if size < nodes:
        polynomials, couplings = _orthonormal_polynomials(size, probits)
        probits, vectors = eigh_tridiagonal(np.zeros(size), couplings, lapack_driver="stev")
        basis = np.einsum("dn,dk->nk", polynomials, vectors, order="C")
    # The kernels take the rows of a matrix four at a time.
    basis = np.pad(basis / math.sqrt(nodes), ((0, -nodes % 4), (0, -size % 4)))
    return Rule(np.pad(probits, (0, -size % 4)), basis.sum(axis=0), basis)


def _orthonormal_polynomials(count: int, probits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their values and their recurrence, by Lanczos' method. The probits are symmetric about 0."""
    polynomials = np.full((count, len(probits)), len(probits) ** -0.5)
    couplings = np.empty(count - 1)
    for degree in range(1, count):
        lower, values = polynomials[:degree], probits * polynomials[degree - 1]
        for _ in range(2):
            values -= np.einsum("d,dn", np.einsum("dn,n", lower, values), lower)
        couplings[degree - 1] = math.sqrt(np.square(values).sum())
        polynomials[degree] = values / couplings[degree - 1]
    return polynomials, couplings


@jit(fastmath={"contract"})
def fill_atoms(
    shift: np.ndarray,
    slope: np.ndarray,
    probits: np.ndarray,
    factors: np.ndarray,
    unit_norm: bool,
    atoms: np.ndarray,
    scale: np.ndarray,
) -> None:
    """Fill the columns of `atoms` with one row's unscaled atoms, and `scale` with the factor for each."""
    count = len(scale)
    for atom in range(count):
        scale[atom] = 0.0
    for point in range(len(atoms)):
        z, factor = probits[point], factors[point]
        t = fast_normal_cdf(z)  # the same approximation, so that the atom with μ = 0 and σ = 1 is exactly 0
        for atom in range(count):
            value = factor * (fast_normal_cdf((shift[atom] + z) * slope[atom]) - t)
            atoms[point, atom] = value
            scale[atom] += value * value
    for atom in range(count):
        norm = math.sqrt(scale[atom])
        scale[atom] = 0.0 if norm < SMALLEST_NORM else 1.0 / norm if unit_norm else 1.0
