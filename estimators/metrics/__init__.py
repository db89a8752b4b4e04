"""Metrics of an estimated curve. Each takes one curve, a block, or any function of t, and then the truth."""

from estimators.metrics.cutoffs import sensitivity, with_thresholds, youden_cutoff, youden_index
from estimators.metrics.distances import ise, levy_exact, supremum
from estimators.metrics.grid_levy import levy
from estimators.metrics.summaries import auc, height, partial_area

__all__ = [
    "auc",
    "height",
    "ise",
    "levy",
    "levy_exact",
    "partial_area",
    "sensitivity",
    "supremum",
    "with_thresholds",
    "youden_cutoff",
    "youden_index",
]
