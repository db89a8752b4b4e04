"""Whether a fitted curve lies further from the empirical one than sampling explains."""

import numpy as np

from simstudy.roc.drawing import Vertices, landmarks
from simstudy.roc.fitting.empirical import Sample

CHECKPOINTS = 250
LEVEL = 0.95
# Two parameters fitted to a sample come nearer to it than the true ones, by the ratio of Lilliefors's
# critical value to Kolmogorov's.
FITTED = 0.886 / 1.358


def distance(sample: Sample, curve: Vertices) -> float:
    """The Lévy distance, a shift in both rates, from the empirical curve to a fit.

    It is read at the empirical vertices, since tied scores say nothing of the curve between them.
    """
    along, across = _rotated(*curve)
    sample_along, sample_across = _rotated(sample.fpr, sample.tpr)
    return float(np.abs(np.interp(sample_along, np.maximum.accumulate(along), across) - sample_across).max())


def tolerance(sample: Sample) -> float:
    """The `distance` that a sound fit seldom exceeds."""
    sample_along, sample_across = _rotated(sample.fpr, sample.tpr)
    along, across = _rotated(*sample.resampled_rates(landmarks(sample_along, CHECKPOINTS)))
    distances = np.abs(across - np.interp(along, sample_along, sample_across)).max(axis=1)
    # Resamples of separated groups never differ, yet the sample cannot rule out a little overlap.
    return FITTED * max(float(np.quantile(distances, LEVEL)), 2 / min(sample.m, sample.n))


def _rotated(fpr: np.ndarray, tpr: np.ndarray) -> Vertices:
    return (fpr + tpr) / 2, (tpr - fpr) / 2
