"""Intervals from DeLong's variance of the AUC."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtri

from estimators.auc.intervals import estimates_auc, tail_share, widened
from estimators.auc.placements import doubled_ranks
from estimators.blocks import blockwise
from estimators.samples import Samples, prepare


@blockwise
@estimates_auc
def delong(x: ArrayLike, y: ArrayLike, *, level: float = 0.95, widen: bool = True) -> dict[str, Any]:
    """The empirical AUC with DeLong's standard error and a symmetric interval.

    The interval is A ± z·se, cut to [0, 1], with se² = var(controls' placements)/m + var(cases')/n.
    Where se is 0 (separated groups, or all scores equal) an exact interval replaces that single point,
    unless `widen` is false.
    """
    tail, samples = tail_share(level), prepare(x, y, least=2)
    auc, se = _auc_and_se(samples)
    margin = -ndtri(tail) * se
    fields = {"estimate": auc, "se": se, "lower": (auc - margin).clip(0), "upper": (auc + margin).clip(0, 1)}
    return samples.finish_fields(widened(fields, min(samples.m, samples.n), tail) if widen else fields)


@blockwise
@estimates_auc
def delong_logit(x: ArrayLike, y: ArrayLike, *, level: float = 0.95, widen: bool = True) -> dict[str, Any]:
    """The empirical AUC with DeLong's interval on the logit scale, which suits an AUC near 0 or 1.

    The interval is expit(logit A ± z·se / (A(1 − A))). Where se is 0 it is that of `delong`.
    """
    tail, samples = tail_share(level), prepare(x, y, least=2)
    auc, se = _auc_and_se(samples)
    margin = np.divide(-ndtri(tail) * se, auc * (1 - auc), out=np.zeros(len(se)), where=se > 0)
    centre = logit(auc)
    fields = {"estimate": auc, "se": se, "lower": expit(centre - margin), "upper": expit(centre + margin)}
    return samples.finish_fields(widened(fields, min(samples.m, samples.n), tail) if widen else fields)


def _auc_and_se(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    x, y = samples.sorted()
    # Whole numbers keep an AUC of 1 and a variance of 0 exact.
    controls, cases = doubled_ranks(x, among=y), doubled_ranks(y, among=x)
    m, n = samples.m, samples.n
    variance = m * controls.var(axis=1, ddof=1) + n * cases.var(axis=1, ddof=1)
    return cases.sum(axis=1) / (2 * m * n), np.sqrt(variance) / (2 * m * n)
