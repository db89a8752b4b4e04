import numpy as np
import pytest
from scipy import stats

from estimators.normal import fast_normal_cdf, normal_cdf, normal_pdf, normal_quantile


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
