"""The rival estimators as a competent user would write them with SciPy, one replication at a time.

Each curve estimator returns a function of t. They are the tests' references and the benchmark's peers.
"""

import numpy as np
from scipy import optimize, special, stats


def binormal(a, b):
    return lambda t: special.ndtr(a + b * special.ndtri(t))


def empirical_vertices(x, y):
    thresholds = np.unique(np.concatenate([x, y]))[::-1]
    return [np.append(0, 1 - np.searchsorted(np.sort(z), thresholds) / len(z)) for z in (x, y)]


def bandwidth(z):
    sd = np.std(z, ddof=1)
    return 0.9 * min(sd, stats.iqr(z) / 1.34 or sd) * len(z) ** -0.2


def kernel(x, y):
    x_width, y_width = bandwidth(x), bandwidth(y)

    def height(t):
        if t in (0, 1):
            return t
        ends = np.min(x) - 9 * x_width, np.max(x) + 9 * x_width
        threshold = optimize.brentq(lambda c: special.ndtr((x - c) / x_width).mean() - t, *ends)
        return special.ndtr((y - threshold) / y_width).mean()

    return np.vectorize(height, otypes=[float])


def boxcox(x, y):
    pooled = np.concatenate([x, y])
    if pooled.min() <= 0:
        shift = (pooled.mean() - pooled.min()) / 10 - pooled.min()
        x, y = x + shift, y + shift
    power = optimize.minimize_scalar(
        lambda power: -stats.boxcox_llf(power, x) - stats.boxcox_llf(power, y),
        bounds=(-5, 5),
        options={"xatol": 1e-7},
    ).x
    x, y = special.boxcox(x, power), special.boxcox(y, power)
    return binormal((y.mean() - x.mean()) / y.std(ddof=1), x.std(ddof=1) / y.std(ddof=1))


def probit_ls(x, y, fpr_range=(0, 1)):
    t = (np.arange(len(x)) + 0.5) / len(x)
    heights = np.interp(t, *empirical_vertices(x, y))
    used = (heights > 0) & (heights < 1) & (t >= fpr_range[0]) & (t <= fpr_range[1])
    line = stats.linregress(special.ndtri(t[used]), special.ndtri(heights[used]))
    return binormal(line.intercept, line.slope)


def min_distance(x, y, points=2000, start=(1, 1)):
    t = (np.arange(points) + 0.5) / points
    heights, probits = np.interp(t, *empirical_vertices(x, y)), special.ndtri(t)
    fit = optimize.least_squares(
        lambda line: special.ndtr(line[0] + line[1] * probits) - heights, start, method="lm", ftol=1e-12
    )
    return binormal(*fit.x)


def run_counts(x, y):
    """The controls and the cases in each run, from the highest scores down."""
    steps = np.diff(empirical_vertices(x, y)) * [[len(x)], [len(y)]]
    kind = (steps[0] > 0) + 2 * (steps[1] > 0)
    starts = np.flatnonzero((np.diff(kind, prepend=0) != 0) | (kind == 3))
    return np.add.reduceat(steps, starts, axis=1).round()


def rank_ml(x, y):
    counts = run_counts(x, y)

    def negative_log_likelihood(parameters):
        a, log_b, first, *log_gaps = parameters
        cuts = np.concatenate([[-np.inf], np.cumsum([first, *np.exp(log_gaps)]), [np.inf]])
        chances = np.diff(special.ndtr([cuts, a + np.exp(log_b) * cuts]))
        return -special.xlogy(counts, chances.clip(1e-300)).sum()

    cuts = special.ndtri(counts.sum(axis=0).cumsum()[:-1] / counts.sum())
    a, log_b = optimize.minimize(negative_log_likelihood, [0, 0, cuts[0], *np.log(np.diff(cuts))]).x[:2]
    return binormal(a, np.exp(log_b))


def bayes_bootstrap(x, y):
    """The closed form, for scores without ties. Drawing the weights would be far slower."""
    above, cases = np.unique((x > y[:, None]).sum(axis=1), return_counts=True)

    def curve(t):
        chances = stats.binom.sf(above - 1, len(x) - 1, np.asarray(t)[..., None])
        return np.where(np.equal(t, 1), 1, chances @ cases / len(y))

    return curve


def delong(x, y, level=0.95):
    ranks = stats.rankdata(np.concatenate([x, y]))
    controls = 1 - (ranks[: len(x)] - stats.rankdata(x)) / len(y)
    cases = (ranks[len(x) :] - stats.rankdata(y)) / len(x)
    auc, se = cases.mean(), np.sqrt(controls.var(ddof=1) / len(x) + cases.var(ddof=1) / len(y))
    margin = special.ndtri((1 + level) / 2) * se
    return {"estimate": auc, "se": se, "lower": max(auc - margin, 0), "upper": min(auc + margin, 1)}


def delong_logit(x, y, level=0.95):
    fit = delong(x, y, level)
    auc = fit["estimate"]
    margin = special.ndtri((1 + level) / 2) * fit["se"] / (auc * (1 - auc))
    lower, upper = special.expit(special.logit(auc) + np.array([-margin, margin]))
    return {**fit, "lower": lower, "upper": upper}


def bootstrap(x, y, level=0.95, resamples=2000, rng=None):
    def auc(x, y, axis=-1):
        m, n = x.shape[axis], y.shape[axis]
        ranks = stats.rankdata(np.concatenate([x, y], axis=axis), axis=axis)
        return (ranks[..., m:].mean(axis=axis) - (n + 1) / 2) / m

    fit = stats.bootstrap(
        (x, y), auc, n_resamples=resamples, confidence_level=level, method="percentile", random_state=rng
    )
    lower, upper = fit.confidence_interval
    return {"estimate": auc(x, y), "se": fit.standard_error, "lower": lower, "upper": upper}
