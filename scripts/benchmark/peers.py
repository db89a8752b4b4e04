"""The paper's study as a competent user would write it by hand, a replication at a time."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy import special, stats
from sklearn.metrics import roc_curve

from tests.estimators import literal

CELLS = list(itertools.product((0, 1, 2), (10, 15, 30, 50, 100, 500)))
GRID = (0.1 + 0.9 * np.arange(201) / 200) ** 2.5
PROBITS = special.ndtri(GRID)
ROOT_TWO = np.sqrt(2)

Distances = Callable[[np.ndarray, np.ndarray], list[float]]


def _levy_from(mu: float) -> Callable[[np.ndarray], float]:
    truth = special.ndtr(mu + PROBITS)
    true_u, true_v = (GRID + truth) / ROOT_TWO, (truth - GRID) / ROOT_TWO
    u, v = np.zeros((2, len(GRID) + 1))

    def levy(heights: np.ndarray) -> float:
        u[1:], v[1:] = (GRID + heights) / ROOT_TWO, (heights - GRID) / ROOT_TWO
        return float(np.abs(np.interp(true_u, np.maximum.accumulate(u), v) - true_v).max())

    return levy


def lean_numpy(replications: int) -> np.ndarray:
    """The fastest loop that we could write for EE1 and EE2: distances by cell, replication and estimator.

    It measures EE2 at its own vertices, so those distances are a few per cent above the grid's.
    """
    t, rng = np.r_[0, GRID], np.random.default_rng(1)
    z, distances = special.ndtri(t), np.empty((len(CELLS), replications, 2))
    for out, (mu, n) in zip(distances, CELLS, strict=True):
        truth = special.ndtr(mu + z)
        u, v = (t + truth)[1:], (truth - t)[1:]
        step_u, step_v, moves = np.arange(2 * n + 1) / n, np.zeros(2 * n + 1), np.repeat([-1 / n, 1 / n], n)
        for row in range(replications):
            scores = rng.standard_normal(2 * n)
            x, y = scores[:n], scores[n:]
            y += mu
            moves[scores.argsort()[::-1]].cumsum(out=step_v[1:])
            mean_x, mean_y = x.sum() / n, y.sum() / n
            x, y = x - mean_x, y - mean_y
            normal = special.ndtr((mean_y - mean_x + (x @ x / (n - 1)) ** 0.5 * z) / (y @ y / (n - 1)) ** 0.5)
            gaps = np.interp(u, t + normal, normal - t) - v, np.interp(u, step_u, step_v) - v
            out[row] = np.abs(gaps[0]).max(), np.abs(gaps[1]).max()
    return distances / ROOT_TWO


def scikit_learn(mu: float, n: int) -> Distances:
    levy, labels = _levy_from(mu), np.repeat([0, 1], n)

    def distances(x: np.ndarray, y: np.ndarray) -> list[float]:
        normal = stats.norm.sf(stats.norm.isf(GRID, x.mean(), x.std(ddof=1)), y.mean(), y.std(ddof=1))
        fpr, tpr, _ = roc_curve(labels, np.concatenate([x, y]))
        return [levy(normal), levy(tpr[np.searchsorted(fpr, GRID + 1e-12, "right") - 1])]

    return distances


def literal_eight(mu: float, n: int) -> Distances:
    truth = literal.binormal(mu, 1)
    return lambda x, y: list(literal.all_eight(x, y, truth).values())


def loop(peer: Callable[[float, int], Distances], replications: int) -> np.ndarray:
    """Distances by cell, replication and estimator."""
    rng = np.random.default_rng(1)
    cells = []
    for mu, n in CELLS:
        distances = peer(mu, n)
        cells.append([distances(rng.normal(0, 1, n), rng.normal(mu, 1, n)) for _ in range(replications)])
    return np.array(cells)


def draw_and_sort(replications: int) -> None:
    """What no implementation can skip, on whole blocks with NumPy's default generator."""
    rng = np.random.default_rng(1)
    for mu, n in CELLS:
        for _ in range(replications // 250):
            rng.normal(0, 1, (250, n)).sort()
            rng.normal(mu, 1, (250, n)).sort()
