"""A measure's 95% Monte Carlo interval."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from simstudy.report.measures import is_share
from simstudy.summarise.outcomes import BAND

_Z = NormalDist().inv_cdf(0.975)


def with_intervals(data: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Adds 95% intervals: Wilson's for a share of replications, and otherwise value ± z · MCSE."""
    value, mcse = (data[name].where(np.isfinite(data[name])) for name in ("value", "mcse"))
    counted = data["measure"].isin([name for name in data["measure"].unique() if _is_count(metric, name)])
    lower, upper = wilson(value.where(counted), data["used"])
    return data.assign(
        value=value, lower=lower.fillna(value - _Z * mcse), upper=upper.fillna(value + _Z * mcse)
    )


def wilson(share: Any, count: Any) -> tuple[Any, Any]:
    weight = _Z * _Z / np.maximum(count, 1)
    margin = np.sqrt(weight * share * (1 - share) + weight * weight / 4)
    return (share + weight / 2 - margin) / (1 + weight), (share + weight / 2 + margin) / (1 + weight)


def _is_count(metric: str, measure: str) -> bool:
    """Whether it is a binomial share. A band's coverage is a mean, and an adjusted power varies more."""
    return is_share(measure) and (metric, measure) != (BAND, "coverage") and "adjusted" not in measure
