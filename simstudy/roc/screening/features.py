"""One feature against the target: its areas, its bridge test and its curves."""

import math
from dataclasses import dataclass

import numpy as np

from estimators import EstimationError, regression
from estimators.regression.null_law import NullLaw
from simstudy.datafile.numbers import NotNumbers, numbers
from simstudy.datafile.table import DataColumn
from simstudy.roc.drawing import Vertices, thinned

TEST_LEVEL = 0.05
CLOSE_VERTICES = 0.0015  # of the rows; ties this small move the critical height by about 0.02 at most
MANY_CUTS = 100


@dataclass(frozen=True, eq=False)
class Feature:
    """`used` counts its rows. `curves` has "roc_r", "roc_q" and "bridge", thinned for drawing."""

    name: str
    roc_r: float
    roc_q: float
    cpa: float
    height: float
    log_p: float
    used: int
    curves: dict[str, Vertices]


def measure_feature(column: DataColumn, target: regression.Target, known: np.ndarray) -> Feature | str:
    """The column as a feature, or the reason why it cannot be one. `known` marks the rows of `target`."""
    try:
        score = numbers(column)
    except NotNumbers as error:
        return error.reason
    score = score if known.all() else score[known]
    present = ~np.isnan(score)
    if not present.any():
        return "it has no values"
    if np.nanmin(score) == np.nanmax(score):
        return "it is constant"
    if not present.all():
        try:
            target, score = target.where(present), score[present]
        except EstimationError:
            return "the target is constant wherever it has a value"
    found = target.against(score)
    traces = {"roc_r": found.roc_r, "roc_q": found.roc_q, "bridge": found.bridge}
    return Feature(
        name=column.name,
        roc_r=found.roc_r.area,
        roc_q=found.roc_q.area,
        cpa=found.cpa,
        height=found.test.statistic,
        log_p=found.test.log_p,
        used=len(score),
        curves={name: thinned(trace.x, trace.y, found.bridge.x) for name, trace in traces.items()},
    )


def null_law(feature: Feature, column: DataColumn, target: regression.Target, known: np.ndarray) -> NullLaw:
    """The law of the feature's bridge. Features do not keep theirs, since each is as long as the table."""
    if feature.used == len(target.classes):
        return target.null_law
    return target.where(~np.isnan(numbers(column)[known])).null_law


def critical_height(law: NullLaw, bridge: Vertices, rows: int) -> float:
    """The height beyond which a bridge with these vertices has p ≤ `TEST_LEVEL`, by bisection."""
    cuts = _cuts(bridge[0], rows)
    low, high = 0, math.ceil(10 * law.scale)
    while high - low > max(1, law.scale / 500):
        middle = (low + high) // 2
        if law.log_p(middle, cuts) > math.log(TEST_LEVEL):
            low = middle
        else:
            high = middle
    return (low + high) / 2 / law.scale


def _cuts(shares: np.ndarray, rows: int) -> np.ndarray:
    """The numbers of rows after which the bridge is read, simplified where its law would be slow."""
    cuts = np.rint(shares[1:-1] * rows).astype(int)
    if len(cuts) == rows - 1 or np.diff(shares).max() <= CLOSE_VERTICES:
        return np.arange(1, rows)  # without ties the law has a closed form
    if len(cuts) < MANY_CUTS:
        return cuts
    # Near its ends the bridge varies too little to cross, and integrating there takes most of the time.
    variances = shares[1:-1] * (1 - shares[1:-1])
    return cuts[variances > variances.max() / 10]
