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


@pytest.mark.parametrize("digits", [0, 12], ids=["tied", "distinct"])
@pytest.mark.parametrize(
    "options",
    [
        {"q": 1},
        {"q": 4},
        {"q_factor": 0.75},
        {"rounding": "down"},
        {"rounding": "up"},
        {"cap": 0.1},
        {"cap": None},
    ],
    ids=str,
)
def test_options_agree_with_the_literal_version(options, digits):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(40, 15)).round(digits), rng.normal(1.5, size=(40, 20)).round(digits)
    fits = wre(x, y, **options)
    for row in range(40):
        try:
            expected = literal.wre_fit(x[row], y[row], **options)[:2]
        except literal.Failure:
            expected = (np.nan, np.nan)
        assert (fits.mu[row], fits.sigma[row]) == pytest.approx(expected, abs=1e-9, nan_ok=True)


def test_a_spacing_beyond_the_controls_fails():
    with pytest.raises(EstimationError, match="two points"):
        wre(np.arange(20), np.arange(20), q=10**30)


@pytest.mark.parametrize(
    "options",
    [
        {"steps": -1},
        {"steps": 1.5},
        {"steps": True},
        {"q": 0},
        {"q_factor": 0},
        {"rounding": "half"},
        {"cap": 0},
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        wre([1, 2], [1, 2], **options)
