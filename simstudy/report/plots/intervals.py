"""A measure's 95% Monte Carlo interval."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from simstudy.summarise.measures import is_share

_Z = NormalDist().inv_cdf(0.975)


def with_intervals(data: pd.DataFrame) -> pd.DataFrame:
    """Adds 95% intervals: Wilson's for a share, and otherwise value ± z · MCSE."""
    value, mcse = (data[name].where(np.isfinite(data[name])) for name in ("value", "mcse"))
    share = value.where(data["measure"].isin(list(filter(is_share, data["measure"].unique()))))
    # The number of zeros and ones that would give this MCSE, since not every share is a mean of those.
    count = share * (1 - share) / mcse**2
    lower, upper = wilson(share, count.where(count > 0, data["used"]))
    return data.assign(
        value=value, lower=lower.fillna(value - _Z * mcse), upper=upper.fillna(value + _Z * mcse)
    )


def wilson(share: Any, count: Any) -> tuple[Any, Any]:
    weight = _Z * _Z / np.maximum(count, 1)
    margin = np.sqrt(weight * share * (1 - share) + weight * weight / 4)
    return (share + weight / 2 - margin) / (1 + weight), (share + weight / 2 + margin) / (1 + weight)
