"""How far each estimator lies behind its cell's leader."""

from typing import Any

import numpy as np
import pandas as pd

from simstudy.errors import DataError
from simstudy.report.plots.view import KEYS, View, keyed

RATIO_TITLE = "Multiple of the leader's"
_PAIRED = ["difference", "lower", "upper", "versus"]


def is_ranked(view: View) -> bool:
    """Whether the view has one measure, by which some cell ranks two estimators with results."""
    return len(view.distinct("measure")) == 1 and bool((view.data["rivals"] > 1).any())


def gaps(view: View) -> pd.DataFrame:
    """The view's rows with the paired difference from the leader as `value`, and its simultaneous interval.

    `leads` marks the leader, whose difference is 0. `ratio` is 1 + difference / the leader's value.
    """
    if view.data["rank"].isna().all() or len(view.distinct("measure")) > 1:
        raise DataError(
            f"Estimators are not ranked by the {' and '.join(view.distinct('measure'))} of {view.metric!r}. "
            "Choose a loss's mean or an estimate's rmse, or see results.compare(a, b)."
        )
    differences = view.results.differences
    paired = keyed(differences[differences["metric"] == view.metric], view.manifest, _PAIRED)
    data = view.data.drop(columns=["lower", "upper"]).merge(paired, on=KEYS, how="left")
    data = data.replace([np.inf, -np.inf], np.nan)
    leads = (data["rank"] == 1) & data["versus"].isna() & data["value"].notna()
    difference = data["difference"].mask(leads, 0.0)
    ratio = 1 + difference / data["leader"].where(data["leader"] > 0)
    return data.assign(value=difference, leads=leads, ratio=ratio)


def geometric_means(values: Any, groups: list[pd.Series]) -> Any:
    """For each row, that of its group's positive values."""
    return np.exp(np.log(values.where(values > 0)).groupby(groups).transform("mean"))
