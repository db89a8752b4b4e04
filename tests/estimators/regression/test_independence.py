import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from estimators import regression
from estimators.regression.brownian import log_crossing
from estimators.regression.independence import bridge, spearman
from estimators.regression.null_law import NullLaw


def draw(rng, levels, shape):
    return rng.integers(0, levels, shape) if levels else rng.normal(size=shape)


@pytest.mark.parametrize("levels", [None, 5, 2])
@pytest.mark.parametrize(
    ("size", "target_levels"), [(20, None), (35, None), (61, None), (200, None), (80, 3)]
)
def test_the_size_is_near_five_percent(size, target_levels, levels):
    rng, shape = np.random.default_rng(size), (6000, size)
    p_value = regression.bridge_test(draw(rng, target_levels, shape), draw(rng, levels, shape)).p_value
    assert 0.04 <= np.mean(p_value <= 0.05) <= 0.06


@pytest.mark.parametrize("levels", [None, 5, 2])
def test_the_size_with_a_small_tied_target(levels):
    rng = np.random.default_rng(0)
    y = np.tile(np.repeat([0, 1, 2, 3], [9, 2, 5, 4]), (6000, 1))
    assert 0.04 <= np.mean(regression.bridge_test(y, draw(rng, levels, y.shape)).p_value <= 0.05) <= 0.06


def test_a_binary_feature_gives_the_rank_sum_test():
    rng = np.random.default_rng(3)
    group = np.arange(20) < 8
    y = rng.normal(size=20) + 0.8 * group
    exact = stats.mannwhitneyu(y[group], y[~group], method="exact").pvalue
    assert 0.85 * exact < regression.bridge_test(y, group).p_value < exact

    group = np.arange(5000) < 1000
    y = (rng.normal(size=5000) + 0.1 * group).round(1)
    normal = stats.mannwhitneyu(y[group], y[~group], use_continuity=False).pvalue
    assert regression.bridge_test(y, group).p_value == pytest.approx(normal)


def test_large_samples_approach_kolmogorovs_law():
    result = regression.bridge_test(*np.random.default_rng(0).normal(size=(2, 200_000)))
    assert result.p_value == pytest.approx(stats.kstwobign.sf(result.statistic), rel=0.01)


def test_the_law_at_few_points_is_the_multivariate_normal():
    t = np.array([0.1, 0.45, 0.8])
    law = stats.multivariate_normal(cov=np.minimum.outer(t, t) - np.outer(t, t), seed=0)
    inside = law.cdf(np.full(3, 0.9), lower_limit=np.full(3, -0.9))
    assert np.exp(log_crossing(0.9, np.array([10, 45, 80]), 100)) == pytest.approx(1 - inside, abs=1e-4)


@pytest.mark.parametrize("cuts", [range(360, 400), range(2, 400), [200, 201], [1, 399], range(7, 400, 9)])
def test_the_law_at_crowded_points_matches_simulated_bridges(cuts):
    cuts = np.array(cuts)
    walks = np.random.default_rng(0).normal(size=(10_000, 400)).cumsum(axis=1) / 20
    heights = np.abs(walks[:, cuts - 1] - cuts / 400 * walks[:, -1:]).max(axis=1)
    for share in (0.5, 0.05):
        assert np.exp(log_crossing(np.quantile(heights, 1 - share), cuts, 400)) == pytest.approx(
            share, rel=0.12
        )


@pytest.mark.parametrize("size", [30, 400])
@pytest.mark.parametrize("step", [1, 7, 20])
def test_log_p_falls_all_the_way_to_the_largest_peak(size, step):
    law, cuts = NullLaw(np.arange(1 - size, size, 2)), np.arange(step, size, step)
    log_p = [law.log_p(int(peak), cuts) for peak in np.linspace(size**1.5 / 6, size**2 / 4.6, 40)]
    assert (np.diff(log_p) < 0).all()


@pytest.mark.parametrize("levels", [2, 5, 1000, 100_000])
def test_log_p_never_underflows(levels):
    y = np.arange(100_000)
    result = regression.bridge_test(y, y * levels // len(y))
    assert result.p_value == 0
    assert result.log_p == pytest.approx(-2 * result.statistic**2, rel=0.05)


def test_one_coincidence_of_rare_values_is_weak_evidence():
    y, score = np.zeros((2, 10_000))
    y[:10] = score[9:19] = 1
    fisher = stats.hypergeom.sf(0, 10_000, 10, 10)
    assert fisher / 4 < regression.bridge_test(y, score).p_value <= fisher


def test_a_constant_score_is_no_evidence():
    result = regression.bridge_test([1, 2, 3], [7, 7, 7])
    assert (result.statistic, result.p_value) == (0, 1)


@pytest.mark.parametrize("size", [25, 90])
@pytest.mark.parametrize("levels", [None, 4])
def test_a_row_is_the_same_alone_shuffled_or_reversed(size, levels):
    rng = np.random.default_rng(0)
    y, score = draw(rng, levels, (2, 6, size))
    block, order = regression.bridge_test(y, score).log_p, rng.permutation(size)
    assert_array_equal([regression.bridge_test(*row).log_p for row in zip(y, score, strict=True)], block)
    assert_array_equal(regression.bridge_test(y[:, order], score[:, order]).log_p, block)
    assert regression.Target(y[0]).against(score[0]).test.log_p == block[0]
    assert_allclose(regression.bridge_test(y, -score).log_p, block, atol=0.05)


def test_spearman_is_scipys():
    y, score = draw(np.random.default_rng(0), 6, (2, 5, 30))
    expected = [stats.spearmanr(*row).pvalue for row in zip(y, score, strict=True)]
    assert_allclose(spearman(y, score)["p_value"], expected)


@pytest.mark.parametrize("test", [bridge, spearman])
def test_a_constant_target_fails_its_row_alone(test):
    result = test(np.array([[1, 1, 1, 1], [1, 3, 2, 4]]), np.tile([1, 2, 3, 4], (2, 1)))
    assert "constant" in result["error"][0]
    assert result["error"][1] is None
    assert 0 < result["p_value"][1] < 1
