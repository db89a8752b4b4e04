import numpy as np
import pytest

from estimators import EstimationError, wre
from tests.estimators import literal


@pytest.mark.parametrize(("m", "n", "steps"), [(15, 40, 1), (200, 60, 0), (200, 60, 3), (30_000, 20_000, 1)])
def test_the_filter_equals_dense_generalised_least_squares(m, n, steps):
    rng = np.random.default_rng(m)
    x, y = rng.normal(size=m), rng.normal(0.6, 1.4, size=n)
    fit, (mu, sigma, covariance) = wre(x, y, steps=steps), literal.wre_fit(x, y, steps)
    assert (fit.mu, fit.sigma) == pytest.approx((mu, sigma), abs=1e-9)
    if steps:
        assert fit.covariance == pytest.approx(covariance, rel=1e-8)


def test_the_covariance_matches_the_spread_of_many_fits():
    rng = np.random.default_rng(0)
    fits = wre(rng.normal(size=(1500, 1200)), rng.normal(1, 1.3, size=(1500, 400)))
    assert fits.covariance.mean(axis=0) == pytest.approx(np.cov(fits.mu, fits.sigma), rel=0.15, abs=2e-4)


def test_only_ranks_matter():
    rng = np.random.default_rng(0)
    x, y = np.sort(rng.normal(size=40)), rng.normal(1, size=40)
    assert wre(np.r_[-np.inf, np.exp(x[1:])], np.exp(y)).mu == wre(x, y).mu


def test_separated_groups_fail():
    with pytest.raises(EstimationError, match="overlap too little"):
        wre(np.arange(20), np.arange(20) + 100)


@pytest.mark.parametrize("steps", [-1, 1.5, True])
def test_bad_steps_are_refused(steps):
    with pytest.raises(ValueError, match="steps must be"):
        wre([1, 2], [1, 2], steps=steps)
