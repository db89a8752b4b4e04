"""How far each estimator lies behind its cell's leader."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simstudy.errors import DataError
from simstudy.report.plots.view import View
from simstudy.store.rows import Floats
from simstudy.summarise.ranking import ROUNDING


@dataclass(frozen=True)
class Gaps:
    """The paired differences, laid out like a view. The leader's own is 0, without an interval."""

    difference: Floats
    mcse: Floats
    lower: Floats
    upper: Floats
    leads: NDArray[np.bool_]
    shares: Floats
    """How far each lies behind, over the leader's value, where that is positive."""

    @property
    def all_alike(self) -> bool:
        """Whether no estimator differs from a leader by more than rounding."""
        compared = ~self.leads & ~np.isnan(self.difference)
        same = (self.difference == 0) | (np.abs(self.shares) <= ROUNDING)
        return bool(compared.any() and same[compared].all())

    @property
    def typical_ratios(self) -> Floats:
        """Each estimator's error as a multiple of the leader's: the geometric mean of 1 + share."""
        return geometric_mean(1 + self.shares)


def gaps(view: View) -> Gaps:
    results = view.results
    (rank,) = view.arrays(results.ranking, "rank")
    if np.isnan(rank).all():
        raise DataError(
            f"Estimators are not ranked by the {view.measure} of {view.metric!r}. "
            "Choose a loss's mean or an estimate's rmse, or see results.compare(a, b)."
        )
    columns = view.arrays(results.differences, "difference", "mcse", "lower", "upper", "used")
    difference, mcse, lower, upper, used = (np.where(np.isfinite(each), each, np.nan) for each in columns)
    leads = (rank == 1) & np.isnan(used) & ~np.isnan(view.value)
    difference[leads] = 0
    # The leader need not be among the view's estimators.
    ranking = results.ranking
    leaders = ranking[ranking["rank"] == 1].assign(estimator=view.estimators[0])
    best = view.arrays(leaders, "value")[0][:, :1]
    behind = -difference if view.higher_is_better else difference
    return Gaps(difference, mcse, lower, upper, leads, behind / np.where(best > 0, best, np.nan))


def geometric_mean(values: Floats) -> Floats:
    """Of each column's positive values."""
    return np.exp(np.ma.log(np.nan_to_num(values)).mean(axis=0).filled(np.nan))
