"""ROC curves for a continuous target, and a test of whether a score carries information on it."""

from estimators.regression.association import Association, Target, cpa, roc_q, roc_r
from estimators.regression.independence import BridgeTest, bridge_test
from estimators.regression.residuals import empirical_bridge, rec, rroc
from estimators.regression.trace import Trace

__all__ = [
    "Association",
    "BridgeTest",
    "Target",
    "Trace",
    "bridge_test",
    "cpa",
    "empirical_bridge",
    "rec",
    "roc_q",
    "roc_r",
    "rroc",
]
