"""ROC curve estimators: arrays in, curves out."""

from estimators.auc.asymptotic import delong, delong_logit
from estimators.auc.placements import placements
from estimators.auc.resampling import bootstrap
from estimators.blocks import blockwise
from estimators.curves import BinormalCurve, Curve, Polyline, as_curve
from estimators.elementary import ee1, ee2, ee3, ee4
from estimators.errors import EstimationError

__all__ = [
    "BinormalCurve",
    "Curve",
    "EstimationError",
    "Polyline",
    "as_curve",
    "blockwise",
    "bootstrap",
    "delong",
    "delong_logit",
    "ee1",
    "ee2",
    "ee3",
    "ee4",
    "placements",
]
