"""A score's cut-offs, by Youden's index or for a required rate, with intervals for how they perform."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

import estimators
from simstudy.roc.drawing import landmarks
from simstudy.roc.fitting.empirical import Sample

COLUMNS = [
    *("criterion", "target", "rule", "cutoff", "midpoint"),
    *("sensitivity", "sensitivity_lower", "sensitivity_upper"),
    *("specificity", "specificity_lower", "specificity_upper"),
    *("youden", "youden_corrected", "at_target", "at_target_lower", "at_target_upper"),
]
RIVAL_CUTOFFS = 250

Columns = dict[str, Any]


def cutoff_table(
    sample: Sample, specificities: Sequence[float], sensitivities: Sequence[float], level: float
) -> pd.DataFrame:
    """Youden's cut-offs, and then one for each required specificity and sensitivity."""
    parts = [
        youden_cutoffs(sample, level),
        *(cutoff_for_specificity(sample, target, level) for target in specificities),
        *(cutoff_for_sensitivity(sample, target, level) for target in sensitivities),
    ]
    return pd.concat([pd.DataFrame(part) for part in parts], ignore_index=True).reindex(columns=COLUMNS)


def youden_cutoffs(sample: Sample, level: float) -> Columns:
    """Every cut-off with the largest sensitivity + specificity − 1, or none if that is 0.

    These were chosen for looking best, so the index and both lower limits are reduced by their optimism.
    """
    index = sample.true_positives * sample.m - sample.false_positives * sample.n  # whole, so ties are exact
    best = np.flatnonzero((index == index.max()) & (index > 0))[::-1]
    columns = _described(sample, best, level)
    optimism = _optimism(sample) if len(best) else {}
    for rate, excess in optimism.items():
        columns[f"{rate}_lower"] = np.maximum(columns[f"{rate}_lower"] - max(excess, 0), 0)
    return columns | {"criterion": "youden", "youden_corrected": columns["youden"] - sum(optimism.values())}


def cutoff_for_specificity(sample: Sample, target: float, level: float) -> Columns:
    """The most sensitive cut-off that has this specificity, and the curve's sensitivity at exactly that."""
    last = np.flatnonzero((sample.m - sample.false_positives) / sample.m >= target)[-1]
    vertex = sample.true_positives.searchsorted(sample.true_positives[[last]])
    reading = estimators.sensitivity_interval(sample.x, sample.y, specificity=target, level=level)
    return _described(sample, vertex, level) | _at_target("specificity", target, reading)


def cutoff_for_sensitivity(sample: Sample, target: float, level: float) -> Columns:
    """The most specific cut-off that has this sensitivity, and the curve's specificity at exactly that."""
    first = np.flatnonzero(sample.tpr >= target)[0]
    vertex = sample.false_positives.searchsorted(sample.false_positives[[first]], side="right") - 1
    # With the groups exchanged and the scores negated, the two rates change places.
    reading = estimators.sensitivity_interval(-sample.y, -sample.x, specificity=target, level=level)
    return _described(sample, vertex, level) | _at_target("sensitivity", target, reading)


def _at_target(criterion: str, target: float, reading: dict[str, float]) -> Columns:
    return {
        "criterion": criterion,
        "target": target,
        "at_target": reading["estimate"],
        "at_target_lower": reading["lower"],
        "at_target_upper": reading["upper"],
    }


def _described(sample: Sample, vertices: np.ndarray, level: float) -> Columns:
    """`cutoff` is the least extreme score that counts as a case, and `midpoint` halfway to the next score."""
    cutoff, following = sample.thresholds[vertices], np.append(sample.thresholds, np.nan)[vertices + 1]
    with np.errstate(invalid="ignore"):
        midpoint = cutoff / 2 + following / 2
    true_positives, false_positives = sample.true_positives[vertices], sample.false_positives[vertices]
    return {
        "rule": ">=" if sample.sign > 0 else "<=",
        "cutoff": sample.in_own_units(cutoff),
        "midpoint": np.where(np.isfinite(midpoint), sample.in_own_units(midpoint), np.nan),
        **_proportion("sensitivity", true_positives, sample.n, level),
        **_proportion("specificity", sample.m - false_positives, sample.m, level),
        "youden": (true_positives * sample.m - false_positives * sample.n) / (sample.m * sample.n),
    }


def _proportion(name: str, count: np.ndarray, size: int, level: float) -> Columns:
    """A share with Clopper and Pearson's interval."""
    tail = (1 - level) / 2
    return {
        name: count / size,
        f"{name}_lower": np.where(count > 0, betaincinv(count, size - count + 1, tail), 0.0),
        f"{name}_upper": np.where(count < size, betaincinv(count + 1, size - count, 1 - tail), 1.0),
    }


def _optimism(sample: Sample) -> dict[str, float]:
    """By how much each rate of a resample's best cut-off is higher there than in the sample, on average."""
    index = sample.tpr - sample.fpr
    # Only a case's score can be best, and hardly ever one whose index is six standard errors below the best.
    near = index >= index.max() - 3 * math.sqrt(1 / sample.m + 1 / sample.n)
    rivals = np.flatnonzero(near & (np.diff(sample.true_positives, prepend=0) > 0))
    rivals = rivals[landmarks(rivals, RIVAL_CUTOFFS)]
    fpr, tpr = sample.resampled_rates(rivals)
    resamples, best = np.arange(len(fpr)), (tpr - fpr).argmax(axis=1)
    return {
        "sensitivity": float(np.mean(tpr[resamples, best] - sample.tpr[rivals[best]])),
        "specificity": float(np.mean(sample.fpr[rivals[best]] - fpr[resamples, best])),
    }
