import math

import numpy as np
import pytest
from scipy import stats

import estimators
from estimators import BinormalCurve, EstimationError
from estimators.metrics import youden_cutoff, youden_index
from simstudy.scenarios.binormal import Binormal
from simstudy.scenarios.distributions import Distributions
from simstudy.scenarios.families import Gamma, Lognormal, StudentT
from simstudy.scenarios.mixtures import Contaminated, TwoMode
from simstudy.scenarios.rounded import Rounded

METHODS = ["empirical", "normal", "kernel"]


def estimates(method, x, y):
    return (getattr(estimators, f"{kind}_{method}")(x, y)["estimate"] for kind in ("cutoff", "youden"))


@pytest.mark.parametrize(
    ("scenario", "cutoff"),
    [
        (Binormal(mu=3), 1.5),
        (Lognormal(mu=1), math.exp(0.5)),
        (Gamma(shape=2, scale=2), 4 * math.log(2)),
        (StudentT(mu=2), 1),
        (Contaminated(mu=2), 1),
        (Distributions(loc=3), 1.5),
        (Distributions(controls="uniform", cases="norm", loc=2), 1),
        (Rounded(levels=4), 2.5),
        (Rounded(levels=5), 3),
    ],
    ids=repr,
)
def test_a_true_cutoff_is_where_the_densities_cross(scenario, cutoff):
    assert youden_cutoff(scenario.truth) == pytest.approx(cutoff, abs=1e-6)


@pytest.mark.parametrize("scenario", [Binormal(sigma=2), TwoMode(), Gamma(), Rounded()], ids=repr)
def test_the_true_cutoff_reaches_the_true_index_in_a_large_sample(scenario):
    x, y = (scores[0] for scores in scenario.draw(np.random.default_rng(0), 1, 100_000, 100_000))
    cutoff, index = youden_cutoff(scenario.truth), youden_index(scenario.truth)
    assert np.mean(y >= cutoff) - np.mean(x >= cutoff) == pytest.approx(index, abs=0.006)
    assert stats.ks_2samp(x, y, alternative="greater").statistic == pytest.approx(index, abs=0.006)


def test_a_useless_marker_and_a_bare_curve_have_no_cutoff():
    assert youden_index(Binormal(mu=0).truth) == pytest.approx(0, abs=1e-12)
    with pytest.raises(ValueError, match="never rises above the diagonal"):
        youden_cutoff(Binormal(mu=0).truth)
    with pytest.raises(ValueError, match="with_thresholds"):
        youden_cutoff(BinormalCurve(1))


def test_the_empirical_index_is_smirnovs_statistic_and_the_cutoff_reaches_it():
    x, y = (scores.round(1) for scores in Binormal().draw(np.random.default_rng(0), 40, 15, 20))
    cutoff, index = estimates("empirical", x, y)
    np.testing.assert_allclose(index, stats.ks_2samp(x, y, alternative="greater", axis=1).statistic)
    np.testing.assert_allclose(index, (y > cutoff[:, None]).mean(axis=1) - (x > cutoff[:, None]).mean(axis=1))
    np.testing.assert_allclose(index, youden_index(estimators.ee2(x, y)))


def test_of_tied_cutoffs_the_most_balanced_is_taken():
    assert estimators.cutoff_empirical([1, 3, 5], [2, 4, 6])["estimate"] == 3.5


def normal_cdf(scores, grid):
    return stats.norm.cdf(grid, scores.mean(), scores.std(ddof=1))


def kernel_cdf(scores, grid):
    bandwidth = 0.9 * min(scores.std(ddof=1), stats.iqr(scores) / 1.34) * len(scores) ** -0.2
    return stats.norm.cdf(grid[:, None], scores, bandwidth).mean(axis=1)


@pytest.mark.parametrize(("method", "cdf"), [("normal", normal_cdf), ("kernel", kernel_cdf)])
@pytest.mark.parametrize(("mu", "sigma"), [(1, 1), (2, 0.3), (-0.5, 3), (-0.3, 0.3)])
def test_a_smooth_estimate_is_the_best_of_a_fine_grid(method, cdf, mu, sigma):
    rng = np.random.default_rng(1)
    x, y, grid = rng.normal(50, 10, 30), rng.normal(50 + 10 * mu, 10 * sigma, 25), np.linspace(0, 100, 10_001)
    gains = cdf(x, grid) - cdf(y, grid)
    cutoff, index = estimates(method, x, y)
    assert cutoff == pytest.approx(grid[gains.argmax()], abs=0.01)
    assert index == pytest.approx(gains.max(), abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_far_separated_groups_are_cut_between_them(method):
    cutoff, index = estimates(method, [1, 2, 3], [1001, 1002, 1003])
    assert 3 < cutoff < 1001
    assert index == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
def test_a_row_without_a_cutoff_fails_alone(method):
    estimator = getattr(estimators, f"cutoff_{method}")
    found = estimator([[1, 2, 3], [4, 5, 6], [1, np.nan, 3]], [[4, 5, 6], [1, 2, 3], [4, 5, 6]])
    np.testing.assert_allclose(found["estimate"], [3.5, np.nan, np.nan], atol=1e-5)
    assert "no cut-off" in found["error"][1]
    assert "missing" in found["error"][2]
    with pytest.raises(EstimationError, match="no cut-off"):
        estimator([4, 5, 6], [1, 2, 3])
