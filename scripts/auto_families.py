"""The named families on which `auto` is fitted, and how any family gives data and a true curve.

A family is a pair of samplers, for the controls and the cases. Each takes a generator r and a shape s, and
the second also takes the effect d, which is solved for the wanted AUC.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

import estimators
from estimators import Polyline

Sampler = Callable[..., np.ndarray]
Family = tuple[Sampler, Sampler]
Shape = int | tuple[int, int]
Cell = tuple[tuple[str, float, int, int], Polyline, np.ndarray, np.ndarray]
Setting = tuple[str, Family, float, list[tuple[int, int]]]  # a name, its family, an AUC and pairs of sizes


def shifted(noise: Sampler, spread: float = 1.0, then: Callable[..., np.ndarray] = np.asarray) -> Family:
    """Controls are the noise, and cases are d + spread × noise. `then` transforms both."""
    return lambda r, s: then(noise(r, s)), lambda r, s, d: then(d + spread * noise(r, s))


def scaled(noise: Sampler) -> Family:
    """Controls are the noise, and cases are exp(d) × noise."""
    return noise, lambda r, s, d: np.exp(d) * noise(r, s)


def indexed(law: Sampler) -> Family:
    """Controls are the law at d = 0."""
    return lambda r, s: law(r, s, 0.0), law


def normal(r: np.random.Generator, s: Shape) -> np.ndarray:
    return r.normal(size=s)


def logistic(r: np.random.Generator, s: Shape) -> np.ndarray:
    return r.logistic(size=s)


def sometimes(r: np.random.Generator, s: Shape, share: float) -> np.ndarray:
    return r.random(s) < share


FAMILIES: dict[str, Family] = {
    "normal": shifted(normal),
    "normal, SD 0.7": shifted(normal, 0.7),
    "normal, SD 1.4": shifted(normal, 1.4),
    "normal, SD 2.5": shifted(normal, 2.5),
    "mild lognormal": shifted(normal, 1.2, lambda z: np.exp(z / 2)),
    "strong lognormal": shifted(normal, 0.9, lambda z: np.exp(1.3 * z)),
    "cubed normal": shifted(normal, 1.0, lambda z: (z + 4) ** 3),
    "logistic": shifted(logistic),
    "log-logistic": shifted(logistic, 1.3, lambda z: np.exp(z / 2)),
    "Laplace": shifted(lambda r, s: r.laplace(size=s)),
    "t, 2 df": shifted(lambda r, s: r.standard_t(2, s)),
    "t, 5 df": shifted(lambda r, s: r.standard_t(5, s), 1.5),
    "Gumbel": shifted(lambda r, s: r.gumbel(size=s)),
    "exponential": scaled(lambda r, s: r.exponential(size=s)),
    "Weibull": scaled(lambda r, s: r.weibull(2, s)),
    "beta": indexed(lambda r, s, d: r.beta(2 + d, 3, s)),
    "gross errors": shifted(lambda r, s: normal(r, s) + sometimes(r, s, 0.06) * r.uniform(-12, 12, s)),
    "high outliers": shifted(lambda r, s: normal(r, s) + sometimes(r, s, 0.08) * r.exponential(6, s)),
    "a subtype": (normal, lambda r, s, d: normal(r, s) + d - 1 + 5 * sometimes(r, s, 0.3)),
    "two narrow modes": (normal, lambda r, s, d: 0.7 * normal(r, s) + d - 3 * sometimes(r, s, 0.35)),
    "four ratings": shifted(logistic, 1.0, lambda z: np.digitize(z, [-0.5, 1, 2.5])),
    "whole numbers": shifted(normal, 1.2, np.round),
    "Poisson": indexed(lambda r, s, d: r.poisson(2 + d, s)),
    "detection limit": shifted(normal, 1.0, lambda z: np.exp(np.maximum(z, 0))),
    "uniform": shifted(lambda r, s: r.random(s)),
    "shifted exponential": shifted(lambda r, s: r.exponential(size=s)),
    "skew normal": shifted(lambda r, s: abs(normal(r, s)) + 0.5 * normal(r, s), 1.2),
    "inverse Gaussian": scaled(lambda r, s: r.wald(1, 2, s)),
    "noncentral chi-squared": indexed(lambda r, s, d: r.noncentral_chisquare(4, d, s)),
    "Lomax": scaled(lambda r, s: r.pareto(3, s)),
    "Cauchy": shifted(lambda r, s: r.standard_cauchy(s)),
    "triangular": shifted(lambda r, s: r.triangular(-2, 0, 2, s), 1.3),
    "normal and exponential": (normal, lambda r, s, d: normal(r, s) + r.exponential(d, s)),
    "probabilities": shifted(normal, 1.15, lambda z: expit(1.5 * z - 1)),
    "left-skewed": shifted(lambda r, s: -r.gamma(4, 0.5, s)),
    "two modes of controls": (
        lambda r, s: normal(r, s) - 3 * sometimes(r, s, 0.5),
        lambda r, s, d: normal(r, s) + d - 1.5,
    ),
    "binomial": indexed(lambda r, s, d: r.binomial(6, expit(d - 1), s)),
    "negative binomial": indexed(lambda r, s, d: r.negative_binomial(2, 1 / (2 + d), s)),
}
AUCS = [0.6, 0.7, 0.8, 0.92]
SIZES = [(8, 10), (300, 100), (18, 18), (45, 90), (1500, 1000), (40, 15), (200, 250), (25, 75), (60, 45)]


def settings() -> Iterator[Setting]:
    """Each family meets two pairs of sizes at each AUC, in rotation."""
    sizes = itertools.cycle(SIZES)
    for (name, family), auc in itertools.product(FAMILIES.items(), AUCS):
        yield name, family, auc, [next(sizes), next(sizes)]


def population(family: Family, effect: float, size: int) -> Polyline:
    """The empirical curve of a very large sample."""
    rng = np.random.default_rng(0)
    return estimators.ee2(family[0](rng, size), family[1](rng, size, effect))


def true_curve(family: Family, auc: float) -> tuple[float, Polyline]:
    """The effect that gives about this AUC, and its curve, within about 0.001."""
    lowest = 0 if population(family, 0, 20_000).auc < auc else -5
    effect = brentq(lambda d: population(family, d, 20_000).auc - auc, lowest, 30, xtol=1e-3)
    curve = population(family, effect, 1_000_000)
    steps, along = np.linspace(0, 2, 2001), curve.fpr + curve.tpr
    return effect, Polyline(np.interp(steps, along, curve.fpr), np.interp(steps, along, curve.tpr))


def cells(design: Iterable[Setting], replications: int, seed: int) -> Iterator[Cell]:
    """Each cell's label, true curve, and blocks of controls and cases."""
    rng = np.random.default_rng(seed)
    for name, family, auc, sizes in design:
        effect, truth = true_curve(family, auc)
        for m, n in sizes:
            x, y = family[0](rng, (replications, m)), family[1](rng, (replications, n), effect)
            yield (name, auc, m, n), truth, x.astype(float), y.astype(float)
