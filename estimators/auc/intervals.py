"""What the AUC's intervals share: their level, and samples without variation."""

from numbers import Real

import numpy as np


def tail_share(level: float) -> float:
    """The probability that an interval leaves out on each side."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"level must be above 0 and below 1, such as 0.95, got {level!r}")
    return (1 - level) / 2


def unseen_share(size: int, tail: float) -> float:
    """The largest share of a population that a sample of this size misses with probability `tail`."""
    return 1 - tail ** (1 / size)


def widened(
    fields: dict[str, np.ndarray], pairs: int, tail: float, *, least: float = 0.0
) -> dict[str, np.ndarray]:
    """The fields, with an exact interval wherever the standard error is 0.

    There, all comparisons of a control with a case came out alike: the AUC A is 0 or 1, or ½ from ties.
    Among them are k = min(m, n) independent pairs, so that outcome's probability is at least b = tail^(1/k),
    and the true AUC is between bA and bA + 1 − b, whatever the two laws are.
    `least` is the lowest value that the estimand can have: −1 for a difference of two AUCs.
    """
    alike, unseen = fields["se"] == 0, unseen_share(pairs, tail)
    auc = fields["estimate"]
    return {
        **fields,
        "lower": np.where(alike, auc - unseen * (auc - least), fields["lower"]),
        "upper": np.where(alike, auc + unseen * (1 - auc), fields["upper"]),
    }
