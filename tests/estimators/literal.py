"""The eight estimators and the Levy distance, written straight from their formulas, one sample at a time.

Each estimator returns a function of t, or raises `Failure`. The tests and the benchmark compare with these.
"""

import warnings

import numpy as np
from scipy import linalg, special
from scipy.special import ndtr, ndtri
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path

GRID = (0.1 + 0.9 * np.arange(201) / 200) ** 2.5
NODES = (np.arange(200) + 0.5) / 200


class Failure(Exception):
    """The method gives no estimate for this sample."""


def binormal(mu, sigma):
    return lambda t: ndtr((mu + ndtri(t)) / sigma)


def standardised(x, y, least=2):
    if min(len(x), len(y)) < least or np.ptp(x) == 0 or np.ptp(y) == 0:
        raise Failure("too few scores, or an SD of 0")
    return (np.mean(y) - np.mean(x)) / np.std(x, ddof=1), np.std(y, ddof=1) / np.std(x, ddof=1)


def step_cdf(z):
    """The scores where the CDF bends, and a function for its limits from the left and from the right."""
    z = np.sort(z)
    return z, lambda c: [np.searchsorted(z, c, side) / len(z) for side in ("left", "right")]


def linear_cdf(z, at_scores=False):
    if len(z) < 2:
        raise Failure("too few scores")
    z, k = np.sort(z), len(z)
    knots = np.r_[z[0] - (z[1] - z[0]) / 2, (z[:-1] + z[1:]) / 2, z[-1] + (z[-1] - z[-2]) / 2]
    if at_scores:
        knots, k = z, k - 1

    def limits(c):
        first, after = np.searchsorted(knots, c, "left"), np.searchsorted(knots, c, "right")
        between = np.interp(c, knots, np.arange(k + 1) / k)
        return [np.where(after > first, index / k, between) for index in (first, after - 1)]

    return knots, limits


def compose(controls, cases):
    """1 − G(F⁻¹(1 − t)), straight where both jump and at the upper value of a vertical jump."""
    (x_knots, f), (y_knots, g) = controls, cases
    scores = np.union1d(x_knots, y_knots)
    fpr, tpr = (1 - np.column_stack(cdf(scores)).ravel()[::-1] for cdf in (f, g))

    def curve(t):
        left = np.searchsorted(fpr, t + 1e-12, "right") - 1
        right = np.minimum(left + 1, len(fpr) - 1)
        width = np.where(right > left, fpr[right] - fpr[left], 1)
        return tpr[left] + np.maximum(t - fpr[left], 0) / width * (tpr[right] - tpr[left])

    return curve


def ee1(x, y):
    return binormal(*standardised(x, y))


def ee2(x, y):
    return compose(step_cdf(x), step_cdf(y))


def ee3(x, y):
    if len(y) < 2:
        raise Failure("too few scores")
    return compose(linear_cdf(x), step_cdf(y))


def ee4(x, y):
    return compose(linear_cdf(x), linear_cdf(y))


def ee5(x, y):
    standardised(x, y, least=3)
    m, n = len(x), len(y)

    def curve(t):
        q = 2 * special.betaincinv(m / 2 - 1, m / 2 - 1, 1 - t) - 1
        c = np.mean(x) + q * (m - 1) * np.std(x, ddof=1) / np.sqrt(m)
        q = np.clip(np.sqrt(n) * (c - np.mean(y)) / ((n - 1) * np.std(y, ddof=1)), -1, 1)
        return np.where(t == 1, 1.0, 1 - special.betainc(n / 2 - 1, n / 2 - 1, (1 + q) / 2))

    return curve


def bridge_covariance(s):
    density = np.exp(-(s**2) / 2) / np.sqrt(2 * np.pi)
    return ndtr(np.minimum.outer(s, s)) * ndtr(-np.maximum.outer(s, s)) / np.outer(density, density)


def wre_fit(x, y, steps=1, q=None, q_factor=1.5, rounding="nearest", cap=0.5):
    """μ, σ and their covariance."""
    x, y, m, n = np.sort(x), np.sort(y), len(x), len(y)
    to_whole = {"nearest": round, "down": np.floor, "up": np.ceil}[rounding]
    q = q or max(1, to_whole(q_factor * m ** (1 / 3) * np.log10(m)))
    x_below, y_below = np.searchsorted(x, y), np.searchsorted(y, y)
    x_tied, y_tied = np.searchsorted(x, y, "right") - x_below, np.searchsorted(y, y, "right") - y_below
    b = x_below + x_tied * (np.arange(1, n + 1) - y_below) / y_tied
    picks, last = [], 0
    for j in range(1, n):
        if b[j - 1] >= last + q - 1e-9 and (cap or b[j - 1] < m):
            picks.append(j)
            last = b[j - 1]
    if len(picks) < 2:
        raise Failure("fewer than two picks")
    picks = np.array(picks)
    z, w = ndtri(picks / n), ndtri(np.minimum(b[picks - 1] / m, 1 - (cap or 0) / m))
    design = np.column_stack([np.ones(len(z)), z])
    (mu, sigma), covariance = np.linalg.lstsq(design, w)[0], None
    for _ in range(steps):
        errors = n / m * bridge_covariance(mu + sigma * z) + sigma**2 * bridge_covariance(z)
        try:
            weighted = linalg.cho_solve(linalg.cho_factor(errors), design)
        except ValueError as error:
            raise Failure("not positive definite") from error
        covariance = np.linalg.inv(design.T @ weighted) / n
        mu, sigma = n * covariance @ weighted.T @ w
        if sigma <= 0:
            raise Failure("sigma is not positive")
    return mu, sigma, covariance


def wre(x, y, **options):
    return binormal(*wre_fit(x, y, **options)[:2])


class Dictionary:
    """The atoms, as columns of unit Euclidean length, and the projection of EE4 − t on them."""

    def __init__(self, x, y, cutoff=0.01, base="EE4", points=30, alpha=0.05, nodes=200, unit_norm=True):
        self.nodes = t = (np.arange(nodes) + 0.5) / nodes
        (mu, sigma), m, n = standardised(x, y), len(x), len(y)
        margin = ndtri(1 - alpha / 2) * np.sqrt(1 / m + sigma**2 / n + mu**2 / (2 * (m - 1)))
        sigmas = np.linspace(
            *sigma / np.sqrt(special.fdtri(n - 1, m - 1, [1 - alpha / 2, alpha / 2])), points
        )
        mus, sigmas = (
            np.repeat(np.linspace(mu - margin, mu + margin, points), points),
            np.tile(sigmas, points),
        )
        atoms = binormal(mus, sigmas)(t[:, None]) - t[:, None]
        norms = np.sqrt(np.mean(atoms**2, axis=0))
        kept = norms >= 1e-12
        self.mus, self.sigmas, self.norms = mus[kept], sigmas[kept], norms[kept] ** unit_norm
        self.matrix = atoms[:, kept] / self.norms / np.sqrt(nodes)
        u, s, vt = np.linalg.svd(self.matrix, full_matrices=False)
        self.directions = rank = np.count_nonzero(s >= cutoff * s[0])
        along = u[:, :rank].T @ (ESTIMATORS[base](x, y)(t) - t) / np.sqrt(nodes)
        self.projection, self.least_norm = u[:, :rank] @ along, vt[:rank].T @ (along / s[:rank])
        self.size_factor = np.sqrt(1 / m + 1 / n)

    def curve(self, chosen, weights):
        at_nodes = self.nodes + np.sqrt(len(self.nodes)) * self.matrix[:, chosen] @ weights
        bounds = np.r_[0, np.maximum.accumulate(at_nodes).clip(0, 1), 1]

        def curve(t):
            atoms = binormal(self.mus[chosen], self.sigmas[chosen])(t[:, None]) - t[:, None]
            below = np.searchsorted(self.nodes, t, "right")
            return np.clip(t + atoms @ (weights / self.norms[chosen]), bounds[below], bounds[below + 1])

        return curve

    def fe(self):
        return self.curve(slice(None), self.least_norm)

    def sfe(self, tolerance=0.05):
        radius = tolerance * self.size_factor
        xi = basis_pursuit(self.matrix, self.projection, radius)
        order = np.argsort(-np.abs(xi))[: np.count_nonzero(xi)]
        for count in range(len(order) + 1):
            columns = self.matrix[:, order[:count]]
            weights = np.linalg.lstsq(columns, self.projection)[0]
            if np.linalg.norm(self.projection - columns @ weights) <= radius * (1 + 1e-9):
                return self.curve(order[:count], weights)
        raise Failure("basis pursuit did not converge")


def basis_pursuit(matrix, target, radius):
    """The point of the lasso's path where the residual's length is `radius`."""
    if np.linalg.norm(target) <= radius:
        return np.zeros(matrix.shape[1])
    # scikit-learn's thresholds are absolute, and would end the path early at these small penalties.
    scale = 1e6 / radius
    for steps in (100, 400, 3200):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            path = lars_path(matrix, target * scale, method="lasso", max_iter=steps)[2] / scale
        residuals = target[:, None] - matrix @ path
        inside = np.flatnonzero(np.linalg.norm(residuals, axis=0) <= radius)
        if len(inside):
            end = inside[0]
            start, change = residuals[:, end - 1], residuals[:, end] - residuals[:, end - 1]
            share = np.roots([change @ change, 2 * start @ change, start @ start - radius**2]).real.min()
            return path[:, end - 1] + share * (path[:, end] - path[:, end - 1])
    raise Failure("basis pursuit did not converge")


def fe(x, y, cutoff=0.01):
    return Dictionary(x, y, cutoff).fe()


def sfe(x, y, cutoff=0.01, tolerance=0.05):
    return Dictionary(x, y, cutoff).sfe(tolerance)


def levy(estimate, truth, intervals=200):
    t = (0.1 + 0.9 * np.arange(intervals + 1) / intervals) ** 2.5
    true, estimated = truth(t), estimate(t)
    u, v = np.r_[0, t + estimated] / np.sqrt(2), np.r_[0, estimated - t] / np.sqrt(2)
    at_truth = np.interp((t + true) / np.sqrt(2), np.maximum.accumulate(u), v)
    return np.abs(at_truth - (true - t) / np.sqrt(2)).max()


ESTIMATORS = {"EE1": ee1, "EE2": ee2, "EE3": ee3, "EE4": ee4, "EE5": ee5, "WRE": wre, "FE": fe, "SFE": sfe}


def all_eight(x, y, truth):
    """Each estimator's Levy distance, or NaN where it fails. FE and SFE share one decomposition."""
    try:
        dictionary = Dictionary(x, y)
        estimators = ESTIMATORS | {"FE": lambda x, y: dictionary.fe(), "SFE": lambda x, y: dictionary.sfe()}
    except Failure:
        estimators = ESTIMATORS
    distances = {}
    for name, estimator in estimators.items():
        try:
            distances[name] = levy(estimator(x, y), truth)
        except Failure:
            distances[name] = np.nan
    return distances
