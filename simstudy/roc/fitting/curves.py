"""One score's curve by each estimator, with its areas, its verdict and its coordinates."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

import estimators
from estimators import Curve, EstimationError, Polyline
from simstudy.errors import describe
from simstudy.roc.drawing import Vertices, landmarks
from simstudy.roc.fitting.empirical import Sample
from simstudy.roc.fitting.methods import EMPIRICAL, Estimator, fitted
from simstudy.roc.fitting.tolerance import distance, tolerance

COLUMNS = [
    *("estimator", "auc", "lower", "upper", "se", "partial_area"),
    *("distance", "tolerance", "poor_fit", "error", "note"),
]
# Even steps for the middle of a curve, and probit steps for its steep ends. Many formulas fail at 0 and 1.
RATES = np.union1d(np.linspace(0, 1, 501)[1:-1], ndtr(np.linspace(-8, 8, 400)))
LARGEST_DIP = 1e-3  # that still counts as a rising curve
KEPT_STEPS = 5000  # a curve with over twice as many vertices is thinned


def fit_curves(
    sample: Sample, smooth: Mapping[str, Estimator], *, interval: str, level: float, max_fpr: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row of results for each estimator, the empirical one first, and the vertices of those that fit."""
    empirical = _areas(estimators.ee2(sample.x, sample.y), max_fpr) | sample.auc_interval(interval, level)
    rows = [{"estimator": EMPIRICAL, **empirical}]
    coordinates = [_coordinates(EMPIRICAL, sample.fpr, sample.tpr, sample.in_own_units(sample.thresholds))]
    allowed = tolerance(sample) if smooth else math.nan
    for name, estimator in smooth.items():
        try:
            areas, vertices = _smooth_fit(estimator, sample, max_fpr)
        except Exception as error:  # a user's estimator may fail in any way, and must not cost the others
            reason = str(error) if isinstance(error, EstimationError) else describe(error)
            rows.append({"estimator": name, "error": reason})
            continue
        gap = distance(sample, vertices)
        verdict = {"distance": gap, "tolerance": allowed, "poor_fit": gap > allowed}
        rows.append({"estimator": name, **areas, **verdict, **_shared_interval(areas["auc"], empirical)})
        coordinates.append(_coordinates(name, *vertices, np.full(len(vertices[0]), np.nan)))
    table = pd.DataFrame(rows, columns=COLUMNS).astype(
        {"poor_fit": "boolean", "error": object, "note": object}
    )
    return table, pd.concat(coordinates, ignore_index=True)


def _smooth_fit(estimator: Estimator, sample: Sample, max_fpr: float) -> tuple[dict[str, Any], Vertices]:
    if len(sample.fpr) == 2:
        raise EstimationError("the scores are all equal, so there is no curve to smooth")
    curve = fitted(estimator, sample.x, sample.y)
    if isinstance(curve, Polyline):
        return _areas(curve, max_fpr), (curve.fpr, curve.tpr)
    fpr, tpr = (np.concatenate([[0], rates, [1]]) for rates in (RATES, curve(RATES)))
    if not (np.maximum.accumulate(tpr) - tpr <= LARGEST_DIP).all():
        raise EstimationError("its curve is NaN, falls, or leaves the range from 0 to 1")
    return _areas(curve, max_fpr), (fpr, tpr)


def _areas(curve: Curve, max_fpr: float) -> dict[str, Any]:
    return {"auc": curve.auc, "partial_area": curve.area(max_fpr)}


def _shared_interval(auc: float, empirical: dict[str, Any]) -> dict[str, float]:
    """The empirical interval, for a fit that keeps the empirical AUC.

    Any other fit gets none: an interval around its AUC would miss the truth whenever its model is wrong.
    """
    same = math.isclose(auc, empirical["auc"], abs_tol=1e-12)
    return {limit: empirical[limit] for limit in ("lower", "upper") if same and limit in empirical}


def _coordinates(name: str, fpr: np.ndarray, tpr: np.ndarray, cutoffs: np.ndarray) -> pd.DataFrame:
    kept = landmarks(fpr + tpr, KEPT_STEPS)
    return pd.DataFrame({"estimator": name, "fpr": fpr[kept], "tpr": tpr[kept], "cutoff": cutoffs[kept]})
