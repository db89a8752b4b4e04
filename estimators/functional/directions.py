"""The leading singular directions of the atoms A, from AAᵀ, and the projection of a target on them."""

import math

import numpy as np

from estimators.compiled import jit
from estimators.functional.dictionary import Rule, fill_atoms
from estimators.functional.vectors import add_multiple, combine_rows, dot, gram

ACCURACY = 5e-8  # of the weakest direction that is kept
ROUNDING = 1e-16
MOST_SWEEPS = 30


@jit
def project_rows(
    rows: np.ndarray,
    rule: Rule,
    shift: np.ndarray,
    slope: np.ndarray,
    unit_norm: bool,
    targets: np.ndarray,
    cutoff: float,
    atoms: np.ndarray,
    projected: np.ndarray,
    weight: np.ndarray,
    directions: np.ndarray,
) -> None:
    """For each of the rows, fill in the projection, its least-norm weights and its number of directions."""
    size, count = atoms.shape
    products, factor = np.empty((size, size)), np.empty((size, size))
    scale, target, squares, dual = np.empty(count), np.empty(size), np.empty(size), np.empty(size)
    tolerance = ACCURACY * cutoff * cutoff + ROUNDING
    for row in rows:
        fill_atoms(shift[row], slope[row], rule.probits, rule.scales, unit_norm, atoms, scale)
        combine_rows(targets[row], rule.basis, target)
        gram(atoms, scale, products)
        rank = _factorise(products, tolerance, factor, squares)
        threshold = _orthogonalise(factor, rank, cutoff, squares)
        for point in range(size):
            dual[point] = 0.0  # becomes (AAᵀ)⁺ times the projection
        for index in range(rank):
            if squares[index] >= threshold:
                along = dot(factor[index], target) / squares[index]
                add_multiple(projected[row], along, factor[index])
                add_multiple(dual, along / squares[index], factor[index])
                directions[row] += 1
        combine_rows(dual, atoms, weight[row])
        for atom in range(count):
            weight[row, atom] *= scale[atom] * scale[atom]


@jit(fastmath={"contract"})
def _factorise(products: np.ndarray, tolerance: float, factor: np.ndarray, remaining: np.ndarray) -> int:
    """Fill in rows F with FᵀF ≈ AAᵀ, by pivoted Cholesky, and return their number."""
    size, trace = len(products), 0.0
    for point in range(size):
        remaining[point] = products[point, point]
        trace += remaining[point]
    for rank in range(size):
        pivot, largest = 0, 0.0
        for point in range(size):
            if remaining[point] > largest:
                pivot, largest = point, remaining[point]
        if largest <= tolerance * trace:
            return rank
        inverse = 1 / math.sqrt(largest)
        for point in range(size):
            value = products[pivot, point]
            for earlier in range(rank):
                value -= factor[earlier, pivot] * factor[earlier, point]
            factor[rank, point] = value = value * inverse if remaining[point] > -math.inf else 0.0
            remaining[point] -= value * value
        remaining[pivot] = -math.inf
    return size


@jit(fastmath={"reassoc", "contract"})
def _orthogonalise(vectors: np.ndarray, rank: int, cutoff: float, squares: np.ndarray) -> float:
    """Rotate the first `rank` rows into singular directions, by Jacobi's method.

    Fills in their squared lengths, and returns the least that the cutoff keeps. Rows far shorter than that
    are dropped in any case, so they need not be orthogonal to each other, and only roughly so to the rest.
    """
    size, largest = vectors.shape[1], 0.0
    for _ in range(MOST_SWEEPS):
        for index in range(rank):
            squares[index] = dot(vectors[index], vectors[index])
            largest = squares[index] if squares[index] > largest else largest
        short, converged = cutoff * cutoff * largest / 1000, True
        for gap in range(1, rank):
            for first in range(rank - gap):
                second = first + gap
                first_square, second_square = squares[first], squares[second]
                if first_square + second_square < short:
                    continue
                product = 0.0
                for point in range(size):
                    product += vectors[first, point] * vectors[second, point]
                overlap = product * product / (first_square * second_square)
                if second_square < short:
                    overlap *= (second_square / short) ** 2 * 1e-10
                if not overlap > 1e-26:
                    continue
                converged &= overlap < 1e-17  # so that this sweep leaves only rounding
                half_gap = (second_square - first_square) / 2
                root = math.sqrt(half_gap * half_gap + product * product)
                tangent = product / (half_gap + math.copysign(root, half_gap))
                cosine = 1 / math.sqrt(1 + tangent * tangent)
                for point in range(size):
                    a, b = vectors[first, point], vectors[second, point]
                    vectors[first, point] = cosine * (a - tangent * b)
                    vectors[second, point] = cosine * (b + tangent * a)
                squares[first] -= tangent * product
                squares[second] += tangent * product
        if converged:
            break
    return cutoff * cutoff * largest
