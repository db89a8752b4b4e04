"""Two markers that are measured on the same subjects."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from estimators import blockwise
from estimators.normal import normal_draws
from simstudy.scenarios.parameters import require_between


@dataclass(frozen=True)
class PairedBinormal:
    """Two normal markers of the same subjects, with AUCs `auc1` and `auc2`. The truth is auc1 − auc2.

    In both groups each marker has SD 1, and the two have correlation `rho`. A replication is the controls,
    of shape (m, 2), and the cases, of shape (n, 2): a row a subject and a column a marker.
    """

    auc1: float = 0.8
    auc2: float = 0.7
    rho: float = 0.5

    def __post_init__(self) -> None:
        require_between("auc1", self.auc1, 0, 1, "above 0 and below 1")
        require_between("auc2", self.auc2, 0, 1, "above 0 and below 1")
        require_between("rho", self.rho, -1, 1, "above -1 and below 1")

    @property
    def truth(self) -> float:
        return self.auc1 - self.auc2

    @blockwise
    def draw(
        self, rng: np.random.Generator, replications: int, m: int, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        x, y = normal_draws(rng, replications, m, 2), normal_draws(rng, replications, n, 2)
        for scores in (x, y):
            scores[..., 1] = self.rho * scores[..., 0] + math.sqrt(1 - self.rho**2) * scores[..., 1]
        return x, y + math.sqrt(2) * ndtri([self.auc1, self.auc2])
