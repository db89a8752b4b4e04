"""What the AUC's intervals share: their level, their estimand, and samples without variation."""

from collections.abc import Callable
from numbers import Real
from typing import Any, TypeVar

import numpy as np

Estimator = TypeVar("Estimator", bound=Callable[..., Any])


def estimates_auc(estimator: Estimator) -> Estimator:
    """Tell a study that the estimator's true value is the area under the true curve."""
    vars(estimator)["estimand"] = "auc"
    return estimator


def tail_share(level: float) -> float:
    """The probability that an interval leaves out on each side."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"level must be above 0 and below 1, such as 0.95, got {level!r}")
    return (1 - level) / 2


def widened(fields: dict[str, np.ndarray], pairs: int, tail: float) -> dict[str, np.ndarray]:
    """The fields, with an exact interval wherever the standard error is 0.

    There, all comparisons of a control with a case came out alike: the AUC A is 0 or 1, or ½ from ties.
    Among them are k = min(m, n) independent pairs, so that outcome's probability is at least b = tail^(1/k),
    and the true AUC is between bA and bA + 1 − b, whatever the two laws are.
    """
    alike, unexplained = fields["se"] == 0, 1 - tail ** (1 / pairs)
    auc = fields["estimate"]
    return {
        **fields,
        "lower": np.where(alike, auc - unexplained * auc, fields["lower"]),
        "upper": np.where(alike, auc + unexplained * (1 - auc), fields["upper"]),
    }
