"""The curve of two estimates of a distribution function of different kinds, at least one of them smooth."""

from typing import ClassVar

import numpy as np
from scipy.special import ndtr, ndtri

from estimators.compiled import jit
from estimators.curves import kolmogorov
from estimators.curves.base import Curve
from estimators.curves.polyline import ON_A_JUMP, count_at_most


class MixedCurve(Curve):
    """1 − Ĝ(F̂⁻¹(1 − t)), where `kinds` names the estimates F̂ and Ĝ, and `sizes` holds m and n.

    A row of `controls` or `cases` holds the sorted knots of a "step" or "linear" estimate, or the mean and
    SD of a "normal" or "kolmogorov" one.
    """

    row_fields: ClassVar[tuple[str, ...]] = ("controls", "cases")

    def __init__(
        self, controls: np.ndarray, cases: np.ndarray, kinds: tuple[str, str], sizes: tuple[int, int]
    ) -> None:
        super().__init__(len(controls))
        self.controls, self.cases, self.kinds, self.sizes = controls, cases, kinds, sizes

    def heights(self, t: np.ndarray) -> np.ndarray:
        return self.heights_at(np.arange(len(self)), t[None])

    def heights_at(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        return np.where(t == 1, 1.0, self._share_of_cases_from(rows, self._thresholds(rows, t)))

    def _thresholds(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        """F̂⁻¹(1 − t)."""
        kind, controls, last = self.kinds[0], self.controls, self.controls.shape[1] - 1
        rows = rows[:, None]
        if kind == "step":
            return controls[rows, (last - ((last + 1) * (t + ON_A_JUMP)).astype(int)).clip(0)]
        if kind == "linear":
            passed = (last * t).astype(int).clip(max=last - 1)
            upper, lower = controls[rows, last - passed], controls[rows, last - passed - 1]
            return upper - (last * t - passed) * (upper - lower)
        quantiles = ndtri(t) if kind == "normal" else kolmogorov.quantiles(self.sizes[0], t)
        return controls[rows, 0] - controls[rows, 1] * quantiles

    def _share_of_cases_from(self, rows: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        """The mass of Ĝ at and above the thresholds."""
        kind, thresholds = self.kinds[1], np.ascontiguousarray(thresholds)
        if kind in ("step", "linear"):
            shares = np.empty(thresholds.shape)
            _mass_up_to(
                np.ascontiguousarray(-self.cases[:, ::-1]), kind == "linear", rows, -thresholds, shares
            )
            return shares
        mean, sd = self.cases[rows, 0], self.cases[rows, 1]
        if kind == "normal":
            return ndtr((mean[:, None] - thresholds) / sd[:, None])
        return kolmogorov.probabilities(self.sizes[1], mean, sd, -thresholds)


@jit
def _mass_up_to(
    knots: np.ndarray, linear: bool, rows: np.ndarray, scores: np.ndarray, masses: np.ndarray
) -> None:
    """The step or linear distribution function of row `rows[i]` at each of `scores[i]`."""
    size, counts = knots.shape[1], np.empty(scores.shape[1], np.uint64)
    for place in range(len(rows)):
        own = knots[rows[place]]
        count_at_most(own, scores[place], 0.0, counts)
        for index in range(len(counts)):
            count = np.int64(counts[index])
            if linear and 0 < count < size:
                share = (scores[place, index] - own[count - 1]) / (own[count] - own[count - 1])
                masses[place, index] = (count - 1 + share) / (size - 1)
            else:
                masses[place, index] = count / size
