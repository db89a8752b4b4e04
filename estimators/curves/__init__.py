"""ROC curves, singly or in blocks."""

from estimators.curves.base import Curve
from estimators.curves.binormal import BinormalCurve
from estimators.curves.function import CurveLike, as_curve
from estimators.curves.polyline import Polyline

__all__ = ["BinormalCurve", "Curve", "CurveLike", "Polyline", "as_curve"]
