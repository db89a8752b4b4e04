"""The Monte Carlo interval and the target that go with a measure."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from simstudy.store.manifest import Manifest
from simstudy.summarise.outcomes import BAND

DIFFERENCE = "paired difference"
_Z = NormalDist().inv_cdf(0.975)
_COVERAGES = ("coverage", "coverage_of_attempts", "bias_eliminated_coverage", "joint_coverage")
_SIGNED = ("bias", "relative_bias", "relative_se_error", "relative_precision", DIFFERENCE)


def is_share(measure: str) -> bool:
    return measure.partition("(")[0] in (*_COVERAGES, "rejection", "size_adjusted_power", "failure_rate")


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


def target(manifest: Manifest, metric: str, measure: str) -> float | None:
    """The value that a faultless estimator would have, if it is worth a line."""
    name, _, alpha = measure.removesuffix(")").partition("(alpha=")
    if name == "rejection":
        return float(alpha) if alpha else 1 - manifest.level
    # A vector's intervals make no promise to hold together, as a band does.
    if name in _COVERAGES and (name != "joint_coverage" or metric == BAND):
        return manifest.level
    return 0.0 if name in _SIGNED else None


def _is_count(metric: str, measure: str) -> bool:
    """Whether it is a binomial share. A band's coverage is a mean, and an adjusted power varies more."""
    return is_share(measure) and (metric, measure) != (BAND, "coverage") and "adjusted" not in measure
