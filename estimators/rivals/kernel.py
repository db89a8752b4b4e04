"""The ROC curve of two Gaussian-kernel distribution functions.

Each is held as a table of polynomials, built in time linear in the number of scores.
The line is cut into cells one bandwidth wide. The scores in a cell are summed into a few moments, and a
fixed matrix turns those into a Taylor series in each cell nearby. The error is under 1e-8.
"""

import math
from numbers import Real
from typing import ClassVar

import numpy as np
from numpy.polynomial import hermite_e
from numpy.typing import ArrayLike

from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.curves import Curve
from estimators.samples import moments, prepare

TERMS = 12
REACH = 7  # cells; beyond them a score's kernel is 0 or 1 to 1e-12
GAP = 2 * REACH + 3.0  # bandwidths; F is constant in a longer gap between scores, so it is cut to this
# A table has a row for each cell: the series in (c − centre)/h, the centre, and the value at the left edge.
CENTRE, EDGE = TERMS, TERMS + 1


class KernelCurve(Curve):
    """ROC(t) = G(F⁻¹(t)), for the kernel estimates F and G of the scores with their signs reversed.

    `controls` and `cases` hold those scores, sorted; `bandwidths` holds the two groups' in the same unit.
    """

    row_fields: ClassVar[tuple[str, ...]] = ("controls", "cases", "bandwidths")

    def __init__(self, controls: np.ndarray, cases: np.ndarray, bandwidths: np.ndarray) -> None:
        super().__init__(len(controls))
        self.controls, self.cases, self.bandwidths = controls, cases, bandwidths

    def heights(self, t: np.ndarray) -> np.ndarray:
        return self._evaluate(np.arange(len(self)), t[None])

    def heights_at(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        return self._evaluate(rows, t)

    def areas(self, up_to: float) -> np.ndarray:
        return _areas(self.controls, self.cases, self.bandwidths) if up_to == 1 else super().areas(up_to)

    def _evaluate(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        heights = np.empty((len(rows), t.shape[1]))
        order = np.argsort(rows, kind="stable")
        _heights(self.controls, self.cases, self.bandwidths, rows, order, np.ascontiguousarray(t), heights)
        return heights


@blockwise
def kernel(x: ArrayLike, y: ArrayLike, *, adjust: float = 1.0) -> KernelCurve:
    """Gaussian-kernel distribution functions, with Silverman's bandwidth for each group.

    F̂(c) = mean Φ((c − xᵢ)/h), with h = adjust · 0.9 · min(s, IQR/1.34) · m^(−1/5), and Ĝ likewise.
    Where the interquartile range is 0, the SD s stands alone.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.
    adjust : float
        A factor for both bandwidths, from 1e-6 to 1e6.

    Returns
    -------
    KernelCurve
        The curve, or a block of them.

    Examples
    --------
    >>> round(kernel([1, 2, 3, 5, 8], [2.5, 4, 6, 9, 12]).auc, 2)
    0.71
    """
    if not (isinstance(adjust, Real) and 1e-6 <= adjust <= 1e6):
        raise ValueError(f"adjust must be a factor from 1e-6 to 1e6, got {adjust!r}")
    samples = prepare(x, y, least=2, finite=True)
    samples.standardised()  # fails the rows without a usable spread
    controls, cases = np.sort(-samples.x), np.sort(-samples.y)
    # Scale the scores to about 1 and centre them, so that thresholds neither overflow nor lose precision.
    largest = np.abs(np.hstack([controls[:, [0, -1]], cases[:, [0, -1]]])).max(axis=1, keepdims=True)
    controls, cases = (np.ldexp(scores, -np.frexp(largest)[1]) for scores in (controls, cases))
    centre = controls[:, [samples.m // 2]]
    bandwidths = adjust * np.column_stack([_bandwidths(controls), _bandwidths(cases)])
    return samples.finish(KernelCurve(controls - centre, cases - centre, bandwidths))


def _bandwidths(scores: np.ndarray) -> np.ndarray:
    size, sd = scores.shape[1], moments(scores)[1]
    quartiles = []
    for share in (0.25, 0.75):
        below, part = divmod((size - 1) * share, 1)
        low, high = scores[:, int(below)], scores[:, int(below) + 1]
        quartiles.append(low + part * (high - low))
    spread = (quartiles[1] - quartiles[0]) / 1.34
    return 0.9 * size**-0.2 * np.where(spread > 1e-300, np.minimum(sd, spread), sd)


@jit(fastmath={"contract"})
def _heights(
    x: np.ndarray,
    y: np.ndarray,
    bandwidths: np.ndarray,
    rows: np.ndarray,
    order: np.ndarray,
    t: np.ndarray,
    heights: np.ndarray,
) -> None:
    row, controls, cases = -1, np.empty((0, 0)), np.empty((0, 0))
    for place in order:
        if rows[place] != row:
            row = rows[place]
            controls, cases = tabulate(x[row], bandwidths[row, 0]), tabulate(y[row], bandwidths[row, 1])
        rates, values = t[place if len(t) > 1 else 0], heights[place]
        for index, rate in enumerate(rates):
            values[index] = quantile(controls, bandwidths[row, 0], rate) if 0 < rate < 1 else rate
        for index, rate in enumerate(rates):
            if 0 < rate < 1:
                values[index] = probability(cases, bandwidths[row, 1], values[index])


@jit(fastmath={"contract"})
def _areas(x: np.ndarray, y: np.ndarray, bandwidths: np.ndarray) -> np.ndarray:
    """The mean over all pairs of Φ((x − y) / √(h²ₓ + h²_y)), which is a kernel estimate read at each x."""
    areas = np.zeros(len(x))
    for row in range(len(x)):
        bandwidth = math.hypot(bandwidths[row, 0], bandwidths[row, 1])
        cases = tabulate(y[row], bandwidth)
        for score in x[row]:
            areas[row] += probability(cases, bandwidth, score)
        areas[row] /= x.shape[1]
    return areas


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


@jit(fastmath={"contract"})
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


@jit(forceinline=True)
def probability(table: np.ndarray, bandwidth: float, score: float) -> float:
    """F(score)."""
    cell = _last_up_to(table, CENTRE, score + bandwidth / 2)
    offset = min(max((score - table[cell, CENTRE]) / bandwidth, -0.5), 0.5)
    return min(max(_series(table, cell, offset)[0], 0.0), 1.0)


@jit(forceinline=True)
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


@jit(fastmath={"contract"}, forceinline=True)
def _series(table: np.ndarray, cell: int, offset: float) -> tuple[float, float]:
    value = slope = 0.0
    for k in range(TERMS):
        slope = slope * offset + value
        value = value * offset + table[np.uint64(cell), TERMS - 1 - k]
    return value, slope


@jit(forceinline=True)
def _last_up_to(table: np.ndarray, column: int, limit: float) -> int:
    cell, span = 0, len(table)
    while span > 1:
        half = span >> 1
        cell += half * (table[np.uint64(cell + half), column] <= limit)
        span -= half
    return cell
