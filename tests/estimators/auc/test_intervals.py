import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import estimators
from estimators import EstimationError
from tests.estimators import straightforward

INTERVALS = ["delong", "delong_logit", "bootstrap"]


def tied_block(rows=6, m=23, n=31):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, m)).round(1), rng.normal(1, 1, (rows, n)).round(1)


def test_placements_are_the_means_over_pairs_in_the_given_order():
    x, y = tied_block()
    x[0, 0], y[0, 0], y[1, 3] = np.inf, np.inf, -np.inf
    wins = (y[:, None, :] > x[:, :, None]) + (y[:, None, :] == x[:, :, None]) / 2
    controls, cases = estimators.placements(x, y)
    np.testing.assert_allclose(controls, wins.mean(axis=2), atol=1e-15)
    np.testing.assert_allclose(cases, wins.mean(axis=1), atol=1e-15)
    np.testing.assert_array_equal(estimators.placements(x[2], y[2])[1], cases[2])


def test_a_missing_score_has_no_placements():
    with pytest.raises(EstimationError, match="missing"):
        estimators.placements([1, np.nan], [2, 3])
    controls, _ = estimators.placements([[1, np.nan], [1, 2]], [[2, 3], [2, 3]])
    np.testing.assert_array_equal(controls, [[np.nan, np.nan], [1, 0.75]])


@pytest.mark.parametrize("name", ["delong", "delong_logit"])
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_delong_agrees_with_mid_ranks(name, level):
    x, y = tied_block()
    fields = getattr(estimators, name)(x, y, level=level)
    for row in range(len(x)):
        expected = getattr(straightforward, name)(x[row], y[row], level)
        assert {key: fields[key][row] for key in expected} == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", INTERVALS)
def test_the_estimate_is_the_empirical_auc(name):
    x, y = (scores[0] for scores in tied_block())
    estimator = getattr(estimators, name)
    assert estimator.estimand == "auc"
    assert estimator(x, y)["estimate"] == pytest.approx(roc_auc_score([0] * 23 + [1] * 31, [*x, *y]))


def test_the_bootstrap_agrees_with_scipys():
    x, y = (scores[0] for scores in tied_block())
    expected = straightforward.bootstrap(x, y, 0.9, 40_000, np.random.default_rng(1))
    assert estimators.bootstrap(x, y, level=0.9, resamples=40_000, rng=2) == pytest.approx(
        expected, abs=0.003
    )


def test_a_bootstrap_row_depends_on_its_own_generator_and_ranks_alone():
    x, y = tied_block()
    whole = estimators.bootstrap(x, y, rng=[np.random.default_rng(row) for row in range(6)])
    alone = estimators.bootstrap(np.exp(x[4]), np.exp(y[4]), rng=np.random.default_rng(4))
    assert alone == {key: whole[key][4] for key in alone}
    assert alone != estimators.bootstrap(x[4], y[4], rng=np.random.default_rng(5))


def test_rows_that_share_a_generator_are_resampled_apart():
    x, y = (np.tile(scores[0], (2, 1)) for scores in tied_block())
    first, second = estimators.bootstrap(x, y, rng=np.random.default_rng(0))["se"]
    assert first != second


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", INTERVALS)
@pytest.mark.parametrize(
    ("x", "y", "auc", "lower", "upper"),
    [
        ([1, 2, 3], [4, 5, 6, 7], 1, 0.025 ** (1 / 3), 1),
        ([4, 5, 6], [1, 2], 0, 0, 1 - 0.025**0.5),
        ([7, 7, 7], [7, 7], 0.5, 0.025**0.5 / 2, 1 - 0.025**0.5 / 2),
    ],
)
def test_a_sample_without_variation_gets_an_exact_interval(name, x, y, auc, lower, upper):
    estimator = getattr(estimators, name)
    assert estimator(x, y) == pytest.approx({"estimate": auc, "se": 0, "lower": lower, "upper": upper})
    assert estimator(x, y, widen=False) == {"estimate": auc, "se": 0, "lower": auc, "upper": auc}


@pytest.mark.parametrize("name", INTERVALS)
def test_one_case_has_no_interval_and_a_bad_row_spares_the_others(name):
    estimator = getattr(estimators, name)
    with pytest.raises(EstimationError, match="at least 2 cases"):
        estimator([1, 2, 3], [4])
    fields = estimator([[1, np.nan], [1, 3]], [[2, 4], [2, 4]])
    np.testing.assert_array_equal(fields["estimate"], [np.nan, 0.75])
    assert "missing" in fields["error"][0]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {"level": 95}) for name in INTERVALS),
        ("bootstrap", {"resamples": 1}),
        ("bootstrap", {"rng": [1, 2]}),
    ],
)
def test_a_bad_option_is_named(name, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
        getattr(estimators, name)([1, 3], [2, 4], **options)


def test_the_adjusted_interval_covers_where_a_small_group_has_a_long_tail():
    rng = np.random.default_rng(0)
    x, y = rng.exponential(1, (3000, 100)), rng.exponential(19, (3000, 20))  # the AUC is 19/20
    plain, adjusted = estimators.delong_logit(x, y), estimators.delong_adjusted(x, y)
    assert np.mean((plain["lower"] <= 0.95) & (plain["upper"] >= 0.95)) < 0.9
    assert np.mean((adjusted["lower"] <= 0.95) & (adjusted["upper"] >= 0.95)) > 0.94


def test_at_a_moderate_auc_the_adjustment_changes_nothing():
    x, y = tied_block()
    assert estimators.delong_adjusted(x[0], y[0]) == estimators.delong_logit(x[0], y[0])
