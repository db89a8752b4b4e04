"""The projection of a target on the dictionary's leading singular directions."""

import math

import numpy as np

from estimators.compiled import jit
from estimators.functional.dictionary import ATOMS, Rule, fill_atoms
from estimators.functional.vectors import add_multiple, combine_rows, dot

ACCURACY = 1e-8  # of the weakest direction that is kept
ROUNDING = 1e-16
MOST_SWEEPS = 30


@jit
def project(
    rows: np.ndarray,
    rule: Rule,
    shift: np.ndarray,
    slope: np.ndarray,
    targets: np.ndarray,
    cutoff: float,
    projected: np.ndarray,
    weight: np.ndarray,
    directions: np.ndarray,
) -> None:
    """For each of the rows: the projection's coordinates and least-norm weights, and the span's dimension."""
    size = len(rule.probits)
    atoms, scale, target = np.empty((size, ATOMS)), np.empty(ATOMS), np.empty(size)
    factor, squares = np.empty((size, size)), np.empty(size)
    for row in rows:
        fill_atoms(shift[row], slope[row], rule, atoms, scale)
        combine_rows(targets[row], rule.basis, target)
        rank = _factorise(atoms, max(ACCURACY * cutoff * cutoff, ROUNDING), factor, squares)
        largest = _orthogonalise(factor[:rank], squares)
        dual = np.zeros(size)
        for index in range(rank):
            if squares[index] >= cutoff * cutoff * largest:
                along = dot(factor[index], target) / squares[index]
                add_multiple(projected[row, :size], along, factor[index])
                add_multiple(dual, along / squares[index], factor[index])
                directions[row] += 1
        combine_rows(dual, atoms, weight[row])
        for atom in range(ATOMS):
            weight[row, atom] *= scale[atom]


@jit
def _factorise(atoms: np.ndarray, tolerance: float, factor: np.ndarray, remaining: np.ndarray) -> int:
    """Rows F with FᵀF ≈ AAᵀ, by pivoted Cholesky, and their number. Only the pivots' columns are formed."""
    size = len(atoms)
    for point in range(size):
        remaining[point] = dot(atoms[point], atoms[point])
    for rank in range(size):
        pivot = 0
        for point in range(size):
            if remaining[point] > remaining[pivot]:
                pivot = point
        if remaining[pivot] <= tolerance * ATOMS:
            return rank
        column, inverse = factor[rank], 1 / math.sqrt(remaining[pivot])
        for point in range(size):
            column[point] = dot(atoms[point], atoms[pivot]) if remaining[point] > -math.inf else 0.0
        for earlier in range(rank):
            add_multiple(column, -factor[earlier, pivot], factor[earlier])
        for point in range(size):
            column[point] = column[point] * inverse if remaining[point] > -math.inf else 0.0
            remaining[point] -= column[point] * column[point]
        remaining[pivot] = -math.inf
    return size


@jit(fastmath={"contract"})
def _orthogonalise(vectors: np.ndarray, squares: np.ndarray) -> float:
    """Rotate the rows into singular directions (Jacobi). Fills their squared lengths; gives the largest."""
    largest = 0.0
    for _ in range(MOST_SWEEPS):
        largest = worst = 0.0
        for index in range(len(vectors)):
            squares[index] = dot(vectors[index], vectors[index])
        for first in range(len(vectors)):
            for second in range(first + 1, len(vectors)):
                a, b = vectors[first], vectors[second]
                product = dot(a, b)
                overlap = product * product / (squares[first] * squares[second])
                if not overlap > 1e-26:
                    continue
                worst = max(worst, overlap)
                half_gap = (squares[second] - squares[first]) / 2
                root = math.sqrt(half_gap * half_gap + product * product)
                tangent = product / (half_gap + math.copysign(root, half_gap))
                cosine = 1 / math.sqrt(1 + tangent * tangent)
                for i in range(len(a)):
                    a[i], b[i] = cosine * (a[i] - tangent * b[i]), cosine * (b[i] + tangent * a[i])
                squares[first] -= tangent * product
                squares[second] += tangent * product
            largest = max(largest, squares[first])
        if worst < 1e-16:  # convergence is quadratic, so this sweep left only rounding
            break
    return largest
