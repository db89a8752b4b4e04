"""The Gaussian-kernel distribution function as a table of polynomials, built in time linear in the scores.

The line is cut into cells one bandwidth wide. The scores in a cell are summed into a few moments, and a
fixed matrix turns those into a Taylor series in each cell nearby. The error is under 1e-8.
"""

import math

import numpy as np
from numpy.polynomial import hermite_e

from estimators.compiled import kernel

TERMS = 12
REACH = 7  # cells; beyond them a score's kernel is 0 or 1 to 1e-12
GAP = 2 * REACH + 3.0  # bandwidths; nothing happens in a longer gap between scores, so it is cut to this
# A table has a row for each cell: the series in (c − centre)/h, the centre, and the value at the left edge.
CENTRE, EDGE = TERMS, TERMS + 1


def _translation() -> np.ndarray:
    """[offset, j, k]: the coefficient of δʲ εᵏ in Φ(offset − REACH + ε − δ)."""
    z = np.arange(-REACH, REACH + 1.0)
    derivatives = (
        hermite_e.hermevander(-z, 2 * TERMS) * (np.exp(-z * z / 2) / math.sqrt(2 * math.pi))[:, None]
    )
    derivatives = np.column_stack([[math.erfc(-value / math.sqrt(2)) / 2 for value in z], derivatives])
    j, k = np.indices((TERMS, TERMS))
    factorials = np.array([float(math.factorial(power)) for power in range(TERMS)])
    return np.ascontiguousarray(derivatives[:, j + k] * (-1.0) ** j / (factorials[j] * factorials[k]))


TRANSLATION = _translation()


@kernel(fastmath={"contract"})
def tabulate(scores: np.ndarray, bandwidth: float) -> np.ndarray:
    """The table of F(c) = mean Φ((c − score)/bandwidth), for sorted scores."""
    size = len(scores)
    places = np.empty(size)
    places[0] = REACH + 0.5
    for index in range(1, size):
        places[index] = places[index - 1] + min((scores[index] - scores[index - 1]) / bandwidth, GAP)
    table = np.zeros((int(places[size - 1]) + REACH + 1, EDGE + 1))
    moments, index = np.zeros(TERMS), 0
    while index < size:
        cell = int(places[index])
        while index < size and int(places[index]) == cell:
            offset, power = places[index] - cell - 0.5, 1.0
            for j in range(TERMS):
                moments[j] += power
                power *= offset
            index += 1
        for j in range(TERMS):
            moment, moments[j] = moments[j] / size, 0.0
            for near in range(2 * REACH + 1):
                target = np.uint64(cell + near - REACH)
                for k in range(TERMS):
                    table[target, k] += moment * TRANSLATION[near, j, k]
    passed = nearest = 0
    for cell in range(len(table)):
        while passed < size and places[passed] < cell - REACH:
            passed += 1
        while nearest < size - 1 and places[nearest] + places[nearest + 1] < 2 * cell + 1:
            nearest += 1
        table[cell, 0] += passed / size
        table[cell, CENTRE] = scores[nearest] + (cell + 0.5 - places[nearest]) * bandwidth
        table[cell, EDGE] = _series(table, cell, -0.5)[0]
    return table


@kernel(forceinline=True)
def probability(table: np.ndarray, bandwidth: float, score: float) -> float:
    """F(score)."""
    cell = _last_up_to(table, CENTRE, score + bandwidth / 2)
    offset = min(max((score - table[cell, CENTRE]) / bandwidth, -0.5), 0.5)
    return min(max(_series(table, cell, offset)[0], 0.0), 1.0)


@kernel(forceinline=True)
def quantile(table: np.ndarray, bandwidth: float, share: float) -> float:
    """F⁻¹(share), by Newton's method within a cell."""
    cell = _last_up_to(table, EDGE, share)
    left, right = table[cell, EDGE], table[cell + 1, EDGE] if cell + 1 < len(table) else 1.0
    low, high = -0.5, 0.5
    offset = min(max((share - left) / (right - left), 0.0), 1.0) - 0.5 if right > left else 0.0
    for _ in range(50):
        value, slope = _series(table, cell, offset)
        step = (share - value) / slope
        if abs(step) < 1e-5:
            offset += step
            break
        if value <= share:
            low = offset
        else:
            high = offset
        offset = offset + step if low < offset + step < high else (low + high) / 2
    return table[cell, CENTRE] + offset * bandwidth


@kernel(fastmath={"contract"}, forceinline=True)
def _series(table: np.ndarray, cell: int, offset: float) -> tuple[float, float]:
    value = slope = 0.0
    for k in range(TERMS):
        slope = slope * offset + value
        value = value * offset + table[np.uint64(cell), TERMS - 1 - k]
    return value, slope


@kernel(forceinline=True)
def _last_up_to(table: np.ndarray, column: int, limit: float) -> int:
    cell, span = 0, len(table)
    while span > 1:
        half = span >> 1
        cell += half * (table[np.uint64(cell + half), column] <= limit)
        span -= half
    return cell
