"""A weighted mean of several curve estimators, with weights from the data."""

import numpy as np
from numpy.typing import ArrayLike

from estimators.adaptive.diagonal import lifts, polyline
from estimators.blocks import blockwise
from estimators.curves import Polyline
from estimators.elementary import ee2
from estimators.rivals.bayes_bootstrap import bayes_bootstrap
from estimators.rivals.min_distance import min_distance
from estimators.samples import prepare


@blockwise
def auto(x: ArrayLike, y: ArrayLike) -> Polyline:
    """A weighted mean of several estimators, for scores of unknown shape."""
    samples = prepare(x, y)
    empirical = ee2(samples.x, samples.y)
    positions = empirical.fpr + empirical.tpr
    smooth = lifts(bayes_bootstrap(samples.x, samples.y), positions)
    binormal = lifts(min_distance(samples.x, samples.y), positions)
    size = 1 / (1 / samples.m + 1 / samples.n)
    misfit = size * np.mean((binormal - empirical.tpr + empirical.fpr) ** 2, axis=1, keepdims=True)
    return samples.finish(
        polyline(positions, smooth + np.nan_to_num(np.exp(-10 * misfit) * (binormal - smooth)))
    )
