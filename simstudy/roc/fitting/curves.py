"""One score's curve by each estimator, with its AUC, its interval and its verdict."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr

import estimators
from estimators import Curve, EstimationError, Polyline
from simstudy.errors import DataError, suggest
from simstudy.roc.drawing import Vertices, thinned
from simstudy.roc.fitting.empirical import Sample
from simstudy.roc.fitting.uncertainty import Band, Bootstrap

EMPIRICAL = "EE2"
SMOOTH = (
    *("EE1", "EE3", "EE4", "EE5", "WRE", "FE", "SFE"),
    *("kernel", "boxcox", "probit_ls", "min_distance", "rank_ml", "bayes_bootstrap"),
)
# Even steps for the middle of a curve, and probit steps for its steep ends.
RATES = np.union1d(np.linspace(0, 1, 501), ndtr(np.linspace(-8, 8, 401)))


def chosen(names: Sequence[str] | None) -> list[str]:
    """The smooth estimators among `names`, or all of them."""
    known = {name.lower(): name for name in (EMPIRICAL, *SMOOTH)}
    for name in names or ():
        if name.lower() not in known:
            raise DataError(f"There is no estimator {name!r}. {suggest(name, known.values())}")
    asked = SMOOTH if names is None else [known[name.lower()] for name in names]
    return [name for name in dict.fromkeys(asked) if name != EMPIRICAL]


def fit_curves(
    sample: Sample, smooth: Sequence[str], *, level: float, max_fpr: float
) -> tuple[list[dict[str, Any]], dict[str, Vertices]]:
    """A row of results for each estimator, the empirical one first, and the curves of those that fit."""
    empirical = _empirical(sample, level, max_fpr)
    rows, curves = [empirical], {EMPIRICAL: (sample.fpr, sample.tpr)}
    if len(sample.thresholds) == 1:
        reason = "the scores are all equal, so there is no curve to smooth"
        return rows + [{"estimator": name, "error": reason} for name in smooth], curves
    band, bootstrap = Band(sample), Bootstrap(sample)
    for name in smooth:
        estimator: Callable[..., Curve] = getattr(estimators, name.lower())
        try:
            curve = estimator(sample.x, sample.y)
        except EstimationError as error:
            rows.append({"estimator": name, "error": str(error)})
            continue
        curves[name] = _vertices(curve)
        auc, distance = curve.auc, band.distance(curves[name])
        row = {"estimator": name, "auc": auc, "partial_area": curve.area(max_fpr)}
        verdict = {"distance": distance, "tolerance": band.tolerance, "poor_fit": distance > band.tolerance}
        rows.append(row | verdict | _interval(auc, bootstrap.margins(estimator, level), empirical))
    return rows, {name: thinned(fpr, tpr, fpr + tpr) for name, (fpr, tpr) in curves.items()}


def _empirical(sample: Sample, level: float, max_fpr: float) -> dict[str, Any]:
    curve = estimators.ee2(sample.x, sample.y)
    row = {"estimator": EMPIRICAL, "auc": curve.auc, "partial_area": curve.area(max_fpr)}
    try:
        interval = estimators.delong(sample.x, sample.y, level=level)
    except EstimationError as error:
        return row | {"note": f"no interval: {error}"}
    row["auc"] = interval.pop("estimate")
    return row | interval | ({} if interval["se"] else {"note": "exact interval, as DeLong's has no width"})


def _interval(auc: float, margins: np.ndarray | None, empirical: dict[str, Any]) -> dict[str, Any]:
    if "se" not in empirical:
        return {"note": empirical["note"]}
    if margins is None:
        return {"note": "no interval: it cannot fit most resamples"}
    if not empirical["se"] or margins.sum() < 1e-12:
        # Resampling cannot show an overlap that it never meets, so the empirical margins are the least.
        least = [empirical["auc"] - empirical["lower"], empirical["upper"] - empirical["auc"]]
        margins = np.maximum(margins, least)
    return {"lower": max(auc - margins[0], 0), "upper": min(auc + margins[1], 1)}


def _vertices(curve: Curve) -> Vertices:
    fpr, tpr = (curve.fpr, curve.tpr) if isinstance(curve, Polyline) else (RATES, curve(RATES))
    return np.append(0, fpr), np.append(0, tpr)
