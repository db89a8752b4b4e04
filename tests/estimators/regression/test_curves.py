import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from estimators import EstimationError, regression

RANK_CURVES = [regression.roc_r, regression.roc_q]


def sample(seed, *, ties, size=41):
    rng = np.random.default_rng(seed)
    score = rng.normal(size=size)
    y = score + rng.normal(size=size)
    return (y.round(), (2 * score).round()) if ties else (y, score)


@pytest.fixture(params=[(seed, ties) for seed in range(3) for ties in (False, True)])
def data(request):
    seed, ties = request.param
    return sample(seed, ties=ties, size=40 + seed)


def weighted_roc(score, up, right):
    """The ordinary ROC curve of a sample that holds each object so many times in either class."""
    labels, weights = np.repeat([1, 0], len(score)), np.concatenate([up, right])
    return roc_auc_score(labels, -np.tile(score, 2), sample_weight=weights)


def test_roc_r_by_hand():
    curve = regression.roc_r([10, 30, 20], [1, 2, 3])
    assert_allclose(curve.x, [0, 0, 2 / 3, 1])
    assert_allclose(curve.y, [0, 2 / 3, 2 / 3, 1])


def test_both_are_ordinary_roc_curves_of_a_weighted_sample(data):
    y, score = data
    rank, size = stats.rankdata(y), len(y)
    d = size + 1 - 2 * rank
    assert regression.roc_r(y, score).area == pytest.approx(weighted_roc(score, size - rank, rank - 1))
    assert regression.roc_q(y, score).area == pytest.approx(weighted_roc(score, d.clip(0), (-d).clip(0)))


def test_without_ties_the_area_and_cpa_follow_spearman():
    y, score = sample(1, ties=False)
    rho = stats.spearmanr(y, score).statistic
    assert regression.roc_r(y, score).area == pytest.approx(0.5 + rho * 42 / (3 * 41))
    assert regression.cpa(y, score) == pytest.approx((rho + 1) / 2)


def test_a_perfect_order():
    y = np.arange(3_000_000)
    assert regression.roc_r(y, y).area == pytest.approx(5 / 6, abs=1e-6)
    assert regression.roc_q(y, y).area == pytest.approx(1)
    assert regression.cpa(y, y) == pytest.approx(1)


@pytest.mark.parametrize("curve", RANK_CURVES)
def test_a_random_order_is_near_the_diagonal(curve):
    trace = curve(*np.random.default_rng(0).normal(size=(2, 20_000)))
    assert np.abs(trace.y - trace.x).max() < 0.03


def test_roc_q_is_blind_to_the_median_object():
    assert regression.roc_q([1, 2, 3, 4, 5], [1, 2, 9, 4, 5]).area == 1


def test_cpa_follows_its_definition_and_is_the_auc_of_a_binary_target(data):
    y, score = data
    dense = stats.rankdata(y, "dense")
    ratio = np.cov(dense, stats.rankdata(score))[0, 1] / np.cov(dense, stats.rankdata(y))[0, 1]
    assert regression.cpa(y, score) == pytest.approx((ratio + 1) / 2)
    assert regression.cpa(y > 0, score) == pytest.approx(roc_auc_score(y > 0, score))


@pytest.mark.parametrize(
    "curve", [*RANK_CURVES, regression.rec, regression.rroc, regression.empirical_bridge]
)
def test_row_order_never_matters(curve, data):
    y, score = data
    order = np.random.default_rng(0).permutation(len(y))
    first, second = curve(y, score), curve(y[order], score[order])
    assert_allclose([first.x, first.y], [second.x, second.y], atol=1e-12)


def test_rotated_by_45_degrees_the_roc_curves_are_the_bridge(data):
    y, score = data
    size = len(y)
    residuals = stats.rankdata(y) - (size + 1) / 2
    bridge = regression.empirical_bridge(residuals, score)
    sums = bridge.y * residuals.std() * np.sqrt(size)
    r, q = regression.roc_r(y, score), regression.roc_q(y, score)
    assert_allclose((r.x + r.y) / 2, bridge.x)
    assert_allclose((r.x - r.y) * size * (size - 1) / 4, sums, atol=1e-9)
    assert_allclose((q.x - q.y) * np.abs(residuals).sum() / 2, sums, atol=1e-9)
    assert (np.diff(q.x + q.y) >= 0).all()
    assert_allclose(regression.Target(y).against(score).bridge.y, bridge.y, atol=1e-12)


def test_the_bridge_of_two_classes_is_the_roc_curve(data):
    y, score = data
    case = y > 0
    residuals = np.where(case, 1 / case.sum(), -1 / (~case).sum())
    fpr, tpr, _ = roc_curve(case, score, drop_intermediate=False)
    height = regression.empirical_bridge(residuals, score).y * residuals.std() * np.sqrt(len(y))
    assert_allclose(height, (fpr - tpr)[::-1], atol=1e-12)


def test_a_bridge_in_the_given_order_at_any_scale():
    for scale in (1, 1e-200, 1e200):
        bridge = regression.empirical_bridge(scale * np.array([3, 3, 1, 1]))
        assert_allclose(bridge.y, [0, 0.5, 1, 0.5, 0], atol=1e-12)


@pytest.mark.parametrize("power", [1, 2])
def test_area_over_rec(data, power):
    y, prediction = data
    errors = np.abs(y - prediction) ** power
    curve = regression.rec(y, prediction, squared=power == 2)
    assert curve.area == pytest.approx(errors.mean() - errors.max() / (2 * len(y)))


def test_rroc_vertices_area_and_concavity(data):
    y, prediction = data
    e = np.sort(y - prediction)
    curve = regression.rroc(y, prediction)
    assert_allclose(curve.x, [(e[j:] - e[j]).sum() for j in range(len(e))], atol=1e-9)
    assert_allclose(curve.y, [(e[: j + 1] - e[j]).sum() for j in range(len(e))], atol=1e-9)
    assert curve.area == pytest.approx(len(e) ** 2 * e.var() / 2)
    dx, dy = np.diff(curve.x), np.diff(curve.y)
    assert (dx[:-1] * dy[1:] - dy[:-1] * dx[1:] >= -1e-9).all()


def test_rroc_of_a_constant_prediction_lies_above_a_random_one():
    y = np.linspace(0, 1, 500)
    constant = regression.rroc(y, np.full(500, 0.5))
    random = regression.rroc(y, np.random.default_rng(0).permutation(y))
    assert (constant.y > np.interp(constant.x, random.x[::-1], random.y[::-1])).all()


def test_a_subset_is_ranked_among_itself(data):
    y, score = data
    keep = (np.arange(len(y)) % 3 > 0) & (y != 0)
    subset, fresh = regression.Target(y).where(keep), regression.Target(y[keep])
    first, second = subset.against(score[keep]), fresh.against(score[keep])
    assert_array_equal(first.roc_q.y, second.roc_q.y)
    assert (first.cpa, first.test.log_p) == (second.cpa, second.test.log_p)


def test_infinities_and_huge_integers_keep_their_order():
    assert regression.cpa([-np.inf, 0, np.inf, np.inf], [-np.inf, 1, np.inf, np.inf]) == 1
    assert regression.cpa([1, 2, 3], 2**60 + np.arange(3)) == 1


@pytest.mark.parametrize("function", [*RANK_CURVES, regression.cpa, regression.bridge_test])
def test_bad_input_is_refused(function):
    with pytest.raises(EstimationError, match="y is constant"):
        function([1, 1, 1], [1, 2, 3])
    with pytest.raises(ValueError, match="score has missing values"):
        function([1, 2, 3], [1, np.nan, 3])
    with pytest.raises(ValueError, match=r"shape \(3,\), got \(2,\)"):
        function([1, 2, 3], [1, 2])
    with pytest.raises(ValueError, match="real numbers"):
        function(["9", "10"], [1, 2])


def test_residual_curves_need_finite_varying_values():
    with pytest.raises(ValueError, match="prediction must be finite"):
        regression.rec([1, 2], [1, np.inf])
    with pytest.raises(EstimationError, match="constant"):
        regression.empirical_bridge([0.1, 0.1, 0.1])
