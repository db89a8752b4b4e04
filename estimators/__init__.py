"""ROC curve estimators: arrays in, curves out."""

from estimators.adaptive import auto
from estimators.auc.bootstrap import bootstrap
from estimators.auc.delong import delong, delong_adjusted, delong_logit
from estimators.auc.paired import delong_paired
from estimators.auc.placements import placements
from estimators.bands import band, sensitivity_interval
from estimators.blocks import blockwise
from estimators.curves import BinormalCurve, Curve, Polyline, as_curve
from estimators.cutoffs import (
    cutoff_empirical,
    cutoff_kernel,
    cutoff_normal,
    youden_empirical,
    youden_kernel,
    youden_normal,
)
from estimators.elementary import ee, ee1, ee2, ee3, ee4, ee5
from estimators.errors import EstimationError
from estimators.functional import fe, sfe
from estimators.rivals.bayes_bootstrap import bayes_bootstrap
from estimators.rivals.boxcox import boxcox
from estimators.rivals.kernel import kernel
from estimators.rivals.min_distance import min_distance
from estimators.rivals.probit_ls import probit_ls
from estimators.rivals.rank_ml import rank_ml
from estimators.weighted_regression import wre

__all__ = [
    "BinormalCurve",
    "Curve",
    "EstimationError",
    "Polyline",
    "as_curve",
    "auto",
    "band",
    "bayes_bootstrap",
    "blockwise",
    "bootstrap",
    "boxcox",
    "cutoff_empirical",
    "cutoff_kernel",
    "cutoff_normal",
    "delong",
    "delong_adjusted",
    "delong_logit",
    "delong_paired",
    "ee",
    "ee1",
    "ee2",
    "ee3",
    "ee4",
    "ee5",
    "fe",
    "kernel",
    "min_distance",
    "placements",
    "probit_ls",
    "rank_ml",
    "sensitivity_interval",
    "sfe",
    "wre",
    "youden_empirical",
    "youden_kernel",
    "youden_normal",
]
