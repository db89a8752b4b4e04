"""Seeded resampling whose cost does not grow with the sample: intervals, and how far a fit may stray."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from estimators import Curve
from simstudy.roc.drawing import Vertices, landmarks
from simstudy.roc.fitting.empirical import Sample

SEED = 0
RESAMPLES = 400
LARGEST_RESAMPLE = 500  # scores of a group
CHECKPOINTS = 250
BAND_LEVEL = 0.95
# Two parameters fitted to a sample come nearer to it than the true ones, by the ratio of Lilliefors's
# critical value to Kolmogorov's.
FITTED = 0.886 / 1.358


class Bootstrap:
    """Resamples of each group, shared by all the estimators.

    Those of a large group are smaller than it. Their AUCs then vary too much, and are drawn together by the
    ratio of DeLong's standard errors at the true and at the reduced sizes. They are too lopsided as well,
    and skewness falls in the same ratio, so only that share of the percentiles' shape is kept.
    """

    def __init__(self, sample: Sample) -> None:
        rng, sizes = np.random.default_rng(SEED), np.array([sample.m, sample.n])
        reduced = np.minimum(sizes, LARGEST_RESAMPLE)
        self._x = rng.choice(sample.x, (RESAMPLES, reduced[0]))
        self._y = rng.choice(sample.y, (RESAMPLES, reduced[1]))
        spreads = sample.spreads if sample.spreads.any() else np.ones(2)
        self._shrink = math.sqrt(np.sum(spreads / sizes) / np.sum(spreads / reduced))

    def margins(self, estimator: Callable[..., Curve], level: float) -> np.ndarray | None:
        """How far the AUC's percentiles lie below and above its median; None if most resamples fail."""
        areas = estimator(self._x, self._y).auc
        areas = areas[~np.isnan(areas)]
        if len(areas) < RESAMPLES / 2:
            return None
        lower, median, upper = np.quantile(areas, [(1 - level) / 2, 0.5, (1 + level) / 2])
        observed, normal = np.array([median - lower, upper - median]), -ndtri((1 - level) / 2) * areas.std()
        return self._shrink * (self._shrink * observed + (1 - self._shrink) * normal)


class Band:
    """How far from the empirical curve a sound fit may lie, as a Lévy distance: a shift in both rates.

    Distances are read at the empirical vertices, since tied scores say nothing of the curve between them.
    """

    def __init__(self, sample: Sample) -> None:
        self._along, self._across = _rotated(sample.fpr, sample.tpr)
        kept = landmarks(self._along, CHECKPOINTS)
        rng = np.random.default_rng(SEED)
        fpr, tpr = (
            rng.multinomial(size, np.diff(counts[kept]) / size, RESAMPLES).cumsum(axis=1) / size
            for counts, size in ((sample.false_positives, sample.m), (sample.true_positives, sample.n))
        )
        along, across = _rotated(fpr, tpr)
        distances = np.abs(across - np.interp(along, self._along, self._across)).max(axis=1)
        # Resamples of separated groups never differ, yet the sample cannot rule out a little overlap.
        self.tolerance = FITTED * max(float(np.quantile(distances, BAND_LEVEL)), 2 / min(sample.m, sample.n))

    def distance(self, curve: Vertices) -> float:
        along, across = _rotated(*curve)
        return float(
            np.abs(np.interp(self._along, np.maximum.accumulate(along), across) - self._across).max()
        )


def _rotated(fpr: np.ndarray, tpr: np.ndarray) -> Vertices:
    return (fpr + tpr) / 2, (tpr - fpr) / 2
