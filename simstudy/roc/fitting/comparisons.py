"""DeLong's paired tests between the scores of one file."""

import itertools
import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

import estimators
from simstudy.roc.fitting.empirical import Sample
from simstudy.roc.p_values import p_columns

COLUMNS = ["score", "versus", "difference", "se", "lower", "upper", "z"]


def comparisons(samples: Mapping[str, Sample], interval: str, level: float) -> pd.DataFrame:
    """A test of equal AUCs for each pair of scores, with Holm's adjustment over the pairs."""
    rows = [
        {"score": a, "versus": b, **_compared(samples[a], samples[b], interval, level)}
        for a, b in itertools.combinations(samples, 2)
    ]
    log_p = np.array([row.get("log_p", np.nan) for row in rows])
    return pd.DataFrame(rows, columns=COLUMNS).assign(**p_columns(log_p))


def _compared(a: Sample, b: Sample, interval: str, level: float) -> dict[str, float]:
    if min(a.m, a.n) < 2:
        return {"difference": estimators.ee2(a.x, a.y).auc - estimators.ee2(b.x, b.y).auc}
    controls, cases = np.column_stack([a.controls, b.controls]), np.column_stack([a.cases, b.cases])
    test = estimators.delong_paired(controls, cases, level=level, interval=interval)
    row = test | {"difference": test["estimate"]}
    if test["se"] == 0:
        return row | {"log_p": math.log(max(test["p_value"], math.ulp(0)))}
    # The logarithm comes from z, since strong evidence underflows the p-value.
    z = test["estimate"] / test["se"]
    return row | {"z": z, "log_p": math.log(2) + log_ndtr(-abs(z))}
