import numpy as np
import pytest
from scipy import stats

from estimators.normal import fast_normal_cdf, normal_cdf, normal_draws, normal_pdf, normal_quantile


def test_distribution_function_and_density():
    z = np.linspace(-37, 37, 5001)
    values = np.array([normal_cdf(value) for value in z])
    np.testing.assert_allclose(values, stats.norm.cdf(z), rtol=0, atol=1e-15)
    np.testing.assert_allclose(values, stats.norm.cdf(z), rtol=1e-12)
    np.testing.assert_allclose([normal_pdf(value) for value in z], stats.norm.pdf(z), rtol=1e-12)
    assert [normal_cdf(value) for value in (-np.inf, -1e300, 1e300, np.inf)] == [0, 0, 1, 1]
    assert np.isnan(normal_cdf(np.nan))


def test_quantile():
    p = np.r_[0, np.logspace(-300, -1, 300), np.linspace(0.01, 0.99, 99), 1 - 1e-12, 1]
    assert [normal_quantile(value) for value in p] == pytest.approx(stats.norm.ppf(p), rel=1e-14, abs=1e-14)


def test_the_fast_distribution_function_keeps_its_bound():
    z = np.r_[-np.inf, np.linspace(-9, 9, 5001), np.inf]
    assert [fast_normal_cdf(value) for value in z] == pytest.approx(stats.norm.cdf(z), abs=2e-11, rel=0)


@pytest.mark.parametrize("bits", [np.random.SFC64, np.random.PCG64], ids=["SFC64", "PCG64"])
@pytest.mark.parametrize("shape", [(0, 3), (7,), (1000, 500, 2)], ids=["none", "few", "into the tails"])
def test_draws_are_numpys_own_and_leave_its_state(bits, shape):
    ours, numpys = (np.random.Generator(bits(5)) for _ in range(2))
    for rng in (ours, numpys):
        rng.integers(10, dtype=np.uint32)  # half a word is then held back
    np.testing.assert_array_equal(normal_draws(ours, *shape), numpys.standard_normal(shape))
    np.testing.assert_array_equal(*(rng.integers(10**9, size=4, dtype=np.uint32) for rng in (ours, numpys)))
