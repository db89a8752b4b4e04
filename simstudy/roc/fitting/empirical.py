"""One score's controls and cases, and the vertices of their empirical curve."""

import zlib

import numpy as np

from estimators.auc.delong import INTERVALS
from estimators.errors import EstimationError

RESAMPLES = 1000


class Sample:
    """One score's controls and cases. Higher scores point to cases: `sign` is −1 if they were negated.

    Vertex i of the curve calls every score from `thresholds[i]` up a case. Vertex 0 calls none a case, and
    its threshold is NaN.
    """

    def __init__(self, controls: np.ndarray, cases: np.ndarray, sign: int = 1) -> None:
        self.sign, self.m, self.n = sign, len(controls), len(cases)
        self.controls, self.cases = sign * controls, sign * cases
        # Sorted, every result is the same in any order of the rows.
        self.x, self.y = np.sort(self.controls), np.sort(self.cases)
        scores = np.unique(np.concatenate([self.x, self.y]))[::-1]
        self.thresholds = np.append(np.nan, scores)
        self.false_positives = np.append(0, self.m - self.x.searchsorted(scores))
        self.true_positives = np.append(0, self.n - self.y.searchsorted(scores))
        self.fpr, self.tpr = self.false_positives / self.m, self.true_positives / self.n

    def in_own_units(self, thresholds: np.ndarray) -> np.ndarray:
        """Thresholds with the sign that the user's scores have."""
        return self.sign * thresholds + 0.0  # adding 0 turns −0 into 0

    def auc_interval(self, interval: str, level: float) -> dict[str, float | str]:
        """The AUC's standard error and limits, with a `note` if they are missing or unusual."""
        try:
            fields = INTERVALS[interval](self.x, self.y, level=level)
        except EstimationError as error:
            return {"note": f"no interval: {error}"}
        fields["auc"] = fields.pop("estimate")
        return fields if fields["se"] else fields | {"note": "exact interval, as DeLong's has no width"}

    def resampled_rates(self, vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The FPR and TPR at the thresholds of these rising vertices, with a row a bootstrap resample.

        The cost does not grow with the sample. The seed comes from the ranks: a result repeats, and yet data
        sets of one size do not all share the same resampling error.
        """
        rng = np.random.default_rng(zlib.crc32(self.true_positives.astype("<i8").tobytes()))

        def resampled(counts: np.ndarray, size: int) -> np.ndarray:
            shares = np.diff(counts[vertices], prepend=0, append=size) / size
            return rng.multinomial(size, shares, RESAMPLES).cumsum(axis=1)[:, :-1] / size

        return resampled(self.false_positives, self.m), resampled(self.true_positives, self.n)
