"""The families that judge `auto`. They play no part in choosing it: run nothing on them until it is fixed."""

from collections.abc import Iterator

import numpy as np
from auto_families import Family, Setting, indexed, normal, scaled, shifted, sometimes
from scipy.special import expit


def birnbaum_saunders(half: np.ndarray) -> np.ndarray:
    return (half + np.hypot(1, half)) ** 2


FAMILIES: dict[str, Family] = {
    "Rice": indexed(lambda r, s, d: np.hypot(d + normal(r, s), normal(r, s))),
    "Birnbaum-Saunders": scaled(lambda r, s: birnbaum_saunders(0.6 * normal(r, s))),
    "variance ratio": scaled(lambda r, s: r.f(5, 7, s)),
    "Gompertz": indexed(lambda r, s, d: np.log1p(20 * np.exp(d) * r.exponential(size=s))),
    "slash": shifted(lambda r, s: normal(r, s) / r.power(1.5, s), 1.3),
    "hyperbolic secant": shifted(lambda r, s: np.log(abs(r.standard_cauchy(s))), 0.55),
    "Kumaraswamy": indexed(lambda r, s, d: (1 - np.sqrt(r.random(s))) ** (1 / (0.8 + d))),
    "saturating": shifted(normal, 0.85, lambda z: -np.expm1(-np.exp(z - 1))),
    "three modes of cases": (
        normal,
        lambda r, s, d: d + 0.6 * normal(r, s) + 2 * (r.binomial(2, 0.4, s) - 1),
    ),
    "undiagnosed controls": (
        lambda r, s: r.gamma(3, 1, s) * (1 + 4 * sometimes(r, s, 0.07)),
        lambda r, s, d: r.gamma(3 + d, 1, s),
    ),
    "beta-binomial": indexed(lambda r, s, d: r.binomial(10, r.beta(1.5 + d, 4, s))),
    "zero-inflated": indexed(lambda r, s, d: r.gamma(1.5, 1 + d, s) * sometimes(r, s, expit(d + 0.5))),
}
AUCS = [0.6, 0.78, 0.93]
SIZES = [(40, 15), (100, 300), (75, 25), (15, 40), (300, 100), (25, 75)]


def settings() -> Iterator[Setting]:
    """Each family meets each pair of sizes once, two at each AUC, in rotation."""
    for turn, (name, family) in enumerate(FAMILIES.items()):
        for step, auc in enumerate(AUCS):
            yield name, family, auc, [SIZES[(turn + 2 * step + each) % len(SIZES)] for each in (0, 1)]
