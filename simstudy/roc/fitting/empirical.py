"""What the ranks alone give: the empirical curve, Youden's cut-offs, and DeLong's tests."""

import itertools
import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtri

import estimators
from simstudy.roc.p_values import p_columns


class Sample:
    """One score's controls and cases. Higher scores point to cases: `sign` is −1 if they were negated."""

    def __init__(self, controls: np.ndarray, cases: np.ndarray, sign: int) -> None:
        self.sign, self.m, self.n = sign, len(controls), len(cases)
        self.placements = estimators.placements(sign * controls, sign * cases)
        # Sorted, the resamples and so every result are the same in any order of the rows.
        self.x, self.y = np.sort(sign * controls), np.sort(sign * cases)
        self.thresholds = np.unique(np.concatenate([self.x, self.y]))[::-1]
        self.false_positives = np.append(0, self.m - self.x.searchsorted(self.thresholds))
        self.true_positives = np.append(0, self.n - self.y.searchsorted(self.thresholds))
        self.fpr, self.tpr = self.false_positives / self.m, self.true_positives / self.n

    @cached_property
    def spreads(self) -> np.ndarray:
        """The variances of the controls' and the cases' placements. Over m and n, they sum to the AUC's."""
        return np.array([np.sort(values).var() * (np.ptp(values) > 0) for values in self.placements])

    def cutoffs(self) -> pd.DataFrame:
        """Every cut-off with the largest sensitivity + specificity − 1, or none if that is 0.

        `cutoff` is the least extreme score that counts as a case, `midpoint` halfway to the next score.
        """
        youden = self.true_positives * self.m - self.false_positives * self.n  # whole, so ties are exact
        best = np.flatnonzero((youden == youden.max()) & (youden > 0))[::-1]
        with np.errstate(invalid="ignore"):
            midpoint = self.thresholds[best - 1] / 2 + self.thresholds[best] / 2
        columns = {
            "rule": ">=" if self.sign > 0 else "<=",
            "cutoff": self.sign * self.thresholds[best - 1] + 0.0,
            "midpoint": np.where(np.isfinite(midpoint), self.sign * midpoint + 0.0, np.nan),
            "sensitivity": self.tpr[best],
            "specificity": (self.m - self.false_positives[best]) / self.m,
            "youden": youden[best] / (self.m * self.n),
        }
        return pd.DataFrame(columns)


def comparisons(samples: Mapping[str, Sample], level: float) -> pd.DataFrame:
    """DeLong's paired test of equal AUCs for each pair of scores, with Holm's adjustment over the pairs."""
    rows = [
        {"score": a, "versus": b, **_paired(samples[a], samples[b], level)}
        for a, b in itertools.combinations(samples, 2)
    ]
    frame = pd.DataFrame(rows, columns=["score", "versus", "difference", "se", "lower", "upper", "z"])
    log_p = math.log(2) + log_ndtr(-np.abs(frame["z"].to_numpy(float)))
    return frame.assign(**p_columns(log_p))


def _paired(a: Sample, b: Sample, level: float) -> dict[str, Any]:
    """Without variation in the placements' differences there is no standard error, and so no interval."""
    # Placements are multiples of half a step; as whole numbers, equal differences are exactly equal.
    controls, cases = (
        np.sort(np.rint((first - second) * 2 * others))
        for first, second, others in zip(a.placements, b.placements, (a.n, a.m), strict=True)
    )
    pairs = 2 * a.m * a.n
    difference = cases.sum() / pairs
    if min(a.m, a.n) < 2:
        return {"difference": difference}
    se = math.sqrt(a.m * controls.var(ddof=1) + a.n * cases.var(ddof=1)) / pairs
    if se == 0:
        return {"difference": difference, "z": np.nan if difference else 0.0}
    margin = ndtri((1 + level) / 2) * se
    lower, upper = max(difference - margin, -1), min(difference + margin, 1)
    return {"difference": difference, "se": se, "lower": lower, "upper": upper, "z": difference / se}
