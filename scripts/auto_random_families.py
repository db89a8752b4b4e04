"""Random families, which fill the gaps between the named ones on which `auto` is fitted."""

from collections.abc import Callable, Iterator

import numpy as np
from auto_families import Family, Sampler, Setting, indexed, logistic, normal, scaled, shifted, sometimes
from scipy.special import expit

COUNT = 900


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_noise(rng: np.random.Generator) -> tuple[str, Sampler]:
    """A law with a centre near 0 and a spread near 1."""
    df, shape, sign = log_uniform(rng, 1.5, 10), log_uniform(rng, 1.5, 20), rng.choice([-1, 1])
    a, share, gap = log_uniform(rng, 1, 5), rng.uniform(0.1, 0.5), rng.uniform(1.5, 4)
    rare, wide = rng.uniform(0.02, 0.15), rng.uniform(2, 8)
    laws: dict[str, Sampler] = {
        "normal": normal,
        "logistic": lambda r, s: 0.6 * logistic(r, s),
        "t": lambda r, s: r.standard_t(df, s),
        "gamma": lambda r, s: sign * (r.gamma(shape, 1, s) - shape) / np.sqrt(shape),
        "beta": lambda r, s: (r.beta(a, a, s) - 0.5) * np.sqrt(8 * a + 4),
        "two modes": lambda r, s: 0.7 * (normal(r, s) + sign * gap * (sometimes(r, s, share) - share)),
        "outliers": lambda r, s: normal(r, s) * np.where(sometimes(r, s, rare), wide, 1),
    }
    name = rng.choice(list(laws), p=[0.34, 0.1, 0.12, 0.16, 0.08, 0.12, 0.08])
    return name, laws[name]


def random_scale(rng: np.random.Generator) -> tuple[str, Callable[..., np.ndarray]]:
    """A transformation that keeps the order of the scores, but may tie them."""
    rate, centre, step = log_uniform(rng, 0.2, 1.5), rng.uniform(-1, 2), log_uniform(rng, 0.3, 1.3)
    scales: dict[str, Callable[..., np.ndarray]] = {
        "plain": np.asarray,
        "right-skewed": lambda z: np.exp(rate * z.clip(-30, 30)),
        "left-skewed": lambda z: -np.exp(-rate / 2 * z.clip(-30, 30)),
        "bounded": lambda z: expit(1.5 * rate * (z - centre)),
        "stretched": lambda z: np.sinh(rate * (z.clip(-30, 30) - centre)),
        "rounded": lambda z: np.round((z - centre) / step),
        "floored": lambda z: np.exp(rate * z.clip(centre / 2 - 0.7, 30)),
    }
    name = rng.choice(list(scales), p=[0.4, 0.2, 0.06, 0.14, 0.05, 0.1, 0.05])
    return name, scales[name]


def random_shift(rng: np.random.Generator) -> tuple[str, Family]:
    """The cases' noise is mostly the controls', with the same spread or another."""
    (name, noise), (scale, then) = random_noise(rng), random_scale(rng)
    other, cases_noise = random_noise(rng) if rng.random() < 0.25 else (name, noise)
    spread = 1.0 if rng.random() < 0.35 else float(np.exp(rng.normal(0.1, 0.35)))
    family = shifted(noise, 1.0, then)[0], shifted(cases_noise, spread, then)[1]
    return f"{name} and {other}, spread {spread:.2f}, {scale}", family


def random_law(rng: np.random.Generator) -> tuple[str, Family]:
    """A law of positive scores, of which one parameter sets the cases apart."""
    a, b = log_uniform(rng, 0.7, 6), log_uniform(rng, 0.8, 6)
    families: dict[str, Family] = {
        "gamma, by scale": scaled(lambda r, s: r.gamma(a, 1, s)),
        "gamma, by shape": indexed(lambda r, s, d: r.gamma(a + d, 1, s)),
        "Weibull": scaled(lambda r, s: r.weibull(a, s)),
        "beta": indexed(lambda r, s, d: r.beta(a * (1 + d), b / (1 + d), s)),
        "Poisson": indexed(lambda r, s, d: r.poisson(a + d, s)),
    }
    name = rng.choice(list(families))
    return f"{name} ({a:.1f}, {b:.1f})", families[name]


def settings() -> Iterator[Setting]:
    """Each family has one AUC and one pair of sizes."""
    rng = np.random.default_rng(2)
    for index in range(COUNT):
        name, family = random_law(rng) if rng.random() < 0.2 else random_shift(rng)
        smaller = log_uniform(rng, 12, 200)
        m, n = rng.permutation([round(smaller), round(smaller * rng.uniform(1, 4))]).tolist()
        yield f"{index}: {name}", family, round(rng.uniform(0.56, 0.96), 2), [(m, n)]
