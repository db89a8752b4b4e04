"""The ROC curve of two Gaussian-kernel distribution functions."""

import math
from numbers import Real
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from estimators import compiled
from estimators.blocks import blockwise
from estimators.curves import Curve
from estimators.rivals.smooth_cdf import probability, quantile, tabulate
from estimators.samples import moments, prepare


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
    """
    if not (isinstance(adjust, Real) and 1e-6 <= adjust <= 1e6):
        raise ValueError(f"adjust must be a factor from 1e-6 to 1e6, got {adjust!r}")
    samples = prepare(x, y, least=2, finite=True)
    samples.standardised()  # fails the rows without a usable spread
    controls, cases = np.sort(-samples.x), np.sort(-samples.y)
    # Scores near 1, and centred on the controls, leave room and digits for thresholds between them.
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


@compiled.kernel(fastmath={"contract"})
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


@compiled.kernel(fastmath={"contract"})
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
