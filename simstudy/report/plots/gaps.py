"""How far each estimator lies behind its cell's leader."""

import numpy as np
import pandas as pd

from simstudy.errors import DataError
from simstudy.report.plots.view import KEYS, View, keyed

RATIO_TITLE = "Multiple of the leader's"


def is_ranked(view: View) -> bool:
    """Whether the view has one measure, by which some cell ranks two estimators with results."""
    ranked = _rows(view, view.results.ranking, ["value"]).dropna()
    return len(view.distinct("measure")) == 1 and bool(ranked.duplicated(["cell", "estimand"]).any())


def gaps(view: View) -> pd.DataFrame:
    """The view's rows with the paired difference from the leader as `value`, and its simultaneous interval.

    `leads` marks the leader, whose difference is 0. `ratio` is 1 + difference / the leader's value.
    """
    ranking = _rows(view, view.results.ranking, ["value", "rank"])
    if ranking.empty or len(view.distinct("measure")) > 1:
        raise DataError(
            f"Estimators are not ranked by the {' and '.join(view.distinct('measure'))} of {view.metric!r}. "
            "Choose a loss's mean or an estimate's rmse, or see results.compare(a, b)."
        )
    # The leader need not be among the view's estimators.
    best = ranking[ranking["rank"] == 1].groupby(["cell", "estimand"])["value"].first().rename("best")
    paired = _rows(view, view.results.differences, ["difference", "lower", "upper", "versus"])
    data = view.data.drop(columns=["lower", "upper"]).merge(paired, on=KEYS, how="left")
    data = data.merge(ranking[[*KEYS, "rank"]], on=KEYS, how="left").join(best, on=["cell", "estimand"])
    data = data.replace([np.inf, -np.inf], np.nan)
    leads = (data["rank"] == 1) & data["versus"].isna() & data["value"].notna()
    difference = data["difference"].mask(leads, 0.0)
    return data.assign(
        value=difference, leads=leads, ratio=1 + difference / data["best"].where(data["best"] > 0)
    )


def geometric_means(data: pd.DataFrame, by: str, columns: list[str]) -> pd.DataFrame:
    """Of each group's positive values, with the groups in their order of appearance."""
    logs = data[columns].where(data[columns] > 0).apply(np.log)
    return logs.groupby(data[by], sort=False).mean().apply(np.exp).reset_index()


def _rows(view: View, frame: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    frame = frame[(frame["metric"] == view.metric) & frame["measure"].isin(view.distinct("measure"))]
    rows = keyed(frame, view.manifest, columns)
    return rows[rows["cell"].isin(view.distinct("cell")) & rows["estimand"].isin(view.distinct("estimand"))]
