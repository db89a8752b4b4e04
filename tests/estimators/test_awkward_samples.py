"""What must hold for all eight of the paper's estimators, whatever the sample."""

import itertools
import pickle

import numpy as np
import pytest

from estimators import BinormalCurve, EstimationError, ee1, ee2, ee3, ee4, ee5, fe, metrics, sfe, wre

pytestmark = pytest.mark.filterwarnings("error")
every_estimator = pytest.mark.parametrize("estimator", [ee1, ee2, ee3, ee4, ee5, wre, fe, sfe])
NAMES = ["auc", "height", "ise", "levy", "levy_exact", "partial_area", "supremum"]
METRICS = [getattr(metrics, name) for name in NAMES]
# FE and SFE may dip between their nodes, so these rates are the nodes and the ends.
RATES = np.r_[0, (np.arange(200) + 0.5) / 200, 1]
TRUTH = BinormalCurve(1, 1.5)


def normal_block(rows=6, m=21, n=17):
    rng = np.random.default_rng(3)
    return rng.normal(size=(rows, m)), rng.normal(0.7, 1.3, size=(rows, n))


def awkward_block(m, n):
    rng = np.random.default_rng([m, n])
    x, y = rng.normal(size=m), rng.normal(size=n)
    pairs = [
        (x, y), (x, y + 50), (x + 50, y), (x, y + 1e9), (x, y * 1e-9), (x * 1e-9, y), (x * 1e-200, y * 1e200),
        (x.round(), y.round()), (x > 0, y > 0), (x * 0 + 0.1, y), (x, y * 0 + 0.1), (x * 0, y * 0),
        (x * 5e-324, y * 5e-324), (np.sign(x) * 1.7e308, np.sign(y) * 1.7e308), (np.resize(y, m), y),
        (np.r_[-np.inf, x[1:]], np.r_[np.inf, y[1:]]), (np.r_[np.nan, x[1:]], y),
    ]  # fmt: skip
    return (np.array(group, dtype=float) for group in zip(*pairs, strict=True))


@every_estimator
def test_a_valid_curve_or_a_reason(estimator):
    for m, n in [*itertools.product((1, 2, 3, 4), repeat=2), (12, 30)][:: 2 if estimator in (fe, sfe) else 1]:
        block = estimator(*awkward_block(m, n))
        failed = block.error.astype(bool)
        assert all(isinstance(reason, str) and "converge" not in reason for reason in block.error[failed])
        assert np.isnan(block(RATES)[failed]).all()
        heights = block(RATES)[~failed]
        assert ((heights >= 0) & (heights <= 1)).all()
        assert (heights[:, -1] == 1).all()
        assert (np.diff(heights) >= -1e-12).all()
        for metric in METRICS if m == n or m > 4 else ():
            assert (np.isfinite(metric(block, TRUTH)) != failed).all()


@every_estimator
@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-100, 0), (1e100, 0), (1e-300, 0), (1e300, 0), (1, 1e5), (3, -7)]
)
def test_units_do_not_matter(estimator, scale, shift):
    x, y = normal_block()
    x[:2], y[:2] = x[:2].round(1), y[:2].round(1)
    moved = estimator(x * scale + shift, y * scale + shift)(RATES)
    np.testing.assert_allclose(moved, estimator(x, y)(RATES), atol=1e-8)


@every_estimator
def test_a_row_has_the_same_bits_in_any_block(estimator):
    x, y = normal_block()
    x[1], y[2], y[3], x[4, 0] = x[1].round(), y[2] * 0.1, y[3] * 4, np.nan
    y[1] = y[1].round()
    block = estimator(x, y)
    for metric in METRICS:
        apart = [metric(estimator(x[rows], y[rows]), TRUTH) for rows in (slice(1), slice(1, 3), slice(3, 6))]
        np.testing.assert_array_equal(np.concatenate(apart), metric(block, TRUTH))
        assert metric(estimator(x[0], y[0]), TRUTH) == metric(block[0], TRUTH) == apart[0][0]


@every_estimator
def test_any_layout_of_arrays_is_read_and_left_alone(estimator):
    x, y = normal_block()
    expected = estimator(x, y)(RATES)
    np.testing.assert_array_equal(np.hstack([x, y]), np.hstack(normal_block()))
    x.flags.writeable = False
    np.testing.assert_array_equal(estimator(x, np.asfortranarray(y))(RATES), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(estimator(x.tolist(), y)))(RATES), expected)
    assert estimator(x[:0], y[:0])(RATES).shape == (0, len(RATES))


@every_estimator
def test_failures_give_their_reason(estimator):
    with pytest.raises(EstimationError, match="there are no cases"):
        estimator([1, 2, 3], [])
    with pytest.raises(EstimationError, match="controls include a missing score"):
        estimator([1, np.nan, 3], [1, 2, 3])
    with pytest.raises(ValueError, match=r"shapes \(2, 3\) and \(3,\)"):
        estimator(np.ones((2, 3)), np.ones(3))


@pytest.mark.parametrize(
    ("estimator", "field"), [(ee1, "mu"), (wre, "covariance"), (ee2, "fpr"), (ee4, "tpr")]
)
def test_a_failed_row_shows_no_numbers(estimator, field):
    x, y = normal_block()
    x[1, 0] = np.nan
    values = getattr(estimator(x, y), field)
    assert np.isnan(values[1]).all()
    np.testing.assert_array_equal(values[0], getattr(estimator(x[0], y[0]), field))


@pytest.mark.parametrize("estimator", [ee1, ee5, fe, sfe])
def test_moments_need_spread_and_finite_scores(estimator):
    with pytest.raises(EstimationError, match="cases are all equal"):
        estimator([1, 2, 3], [0.1] * 7)
    with pytest.raises(EstimationError, match="infinite score"):
        estimator([-np.inf, 1, 3], [2, 3, 4])


@pytest.mark.parametrize(("estimator", "least"), [(ee1, 2), (ee3, 2), (ee4, 2), (ee5, 3), (fe, 2), (sfe, 2)])
def test_smallest_sizes(estimator, least):
    assert 0.5 < estimator(np.arange(least), np.arange(least) + 0.5).auc <= 1
    with pytest.raises(EstimationError, match=f"at least {least} controls"):
        estimator(np.arange(least - 1), np.arange(least))
