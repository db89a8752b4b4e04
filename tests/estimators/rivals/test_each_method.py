import itertools

import numpy as np
import pytest
from scipy import optimize, special, stats

import estimators
from estimators import EstimationError
from tests.estimators import straightforward

T = np.linspace(0, 1, 41)


def test_the_kernel_curve_passes_through_both_smoothed_tails_despite_outliers():
    rng = np.random.default_rng(0)
    x, y = rng.standard_cauchy(300), rng.standard_cauchy(200) * 5 + 2
    thresholds = np.concatenate([x, np.linspace(-3, 3, 50)])[:, None]
    fpr, tpr = (special.ndtr((z - thresholds) / (2 * straightforward.bandwidth(z))).mean(1) for z in (x, y))
    np.testing.assert_allclose(estimators.kernel(x, y, adjust=2)(fpr), tpr, atol=1e-8)


def test_the_kernel_area_is_the_smoothed_mean_over_pairs():
    x, y = np.array([0, 0, 0, 0, 0, 1.0]), np.array([0, 2, 3, 1e9])
    width = np.hypot(straightforward.bandwidth(x), straightforward.bandwidth(y))
    assert estimators.kernel(x, y).auc == pytest.approx(
        special.ndtr((y[:, None] - x) / width).mean(), abs=1e-9
    )


@pytest.mark.parametrize("power", [-2, 0, 0.5, 3])
def test_boxcox_undoes_a_power(power):
    rng = np.random.default_rng(1)
    x, y = rng.normal(0, 0.05, 50_000), rng.normal(0.05, 0.04, 50_000)
    curve = estimators.boxcox(special.inv_boxcox(x, power), special.inv_boxcox(y, power))
    np.testing.assert_allclose(curve(T), estimators.ee1(x, y)(T), atol=3e-3)


def test_boxcox_keeps_the_spread_of_groups_that_are_far_apart():
    x, y = np.array([1, 9, 9.5, 9.9, 10]), np.array([1, 9, 9.5, 9.9, 10]) * 1e12
    assert estimators.boxcox(x, y).auc > 0.9


def test_probit_ls_fits_only_the_rates_in_its_range():
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=100), rng.normal(2.7, 2.2, 100)
    expected = straightforward.probit_ls(x, y, (0.0001, 0.2))(T)
    np.testing.assert_allclose(estimators.probit_ls(x, y, fpr_range=(0.0001, 0.2))(T), expected, atol=1e-12)
    with pytest.raises(EstimationError, match="under two"):
        estimators.probit_ls(x, y, fpr_range=(0, 0.001))


def test_no_binormal_curve_is_nearer_than_that_of_min_distance():
    """Clustered cases give the distance two minima, in about one sample in a hundred."""
    rng = np.random.default_rng(3)
    x, y = rng.standard_cauchy((500, 10)), rng.standard_cauchy((500, 10)) + 3
    t = (np.arange(1000) + 0.5) / 1000
    distances, angles = np.linspace(-1, 2.6, 91)[:, None, None], np.linspace(0.02, 1.56, 40)[:, None]
    candidates = special.ndtr((distances + np.sin(angles) * special.ndtri(t)) / np.cos(angles)).reshape(
        -1, 1000
    )
    empirical, fitted = estimators.ee2(x, y)(t), estimators.min_distance(x, y)(t)
    least = ((candidates**2).mean(1) - empirical @ candidates.T / 500).min(1) + (empirical**2).mean(1)
    excess = ((fitted - empirical) ** 2).mean(1) - least
    assert np.isfinite(excess).sum() > 350
    assert np.nanmax(excess) < 2e-6


@pytest.mark.parametrize("name", ["min_distance", "rank_ml"])
def test_equal_ratings_give_the_diagonal(name):
    np.testing.assert_allclose(getattr(estimators, name)([1, 2, 2, 3], [1, 2, 2, 3])(T), T, atol=1e-6)


def test_rank_ml_passes_through_the_two_points_of_three_ratings():
    curve = estimators.rank_ml(np.repeat([1, 2, 3], [60, 30, 10]), np.repeat([1, 2, 3], [10, 15, 25]))
    np.testing.assert_allclose(curve([0.1, 0.4]), [0.5, 0.8], atol=1e-9)


def test_rank_ml_fits_a_million_ratings_as_it_fits_their_proportions():
    counts = np.array([[33, 6, 6, 11, 2], [3, 2, 2, 11, 33]])
    x, y = (np.repeat(np.arange(5.0), group) for group in counts)
    large = estimators.rank_ml(np.tile(x, 10_000), np.tile(y, 10_000))
    np.testing.assert_allclose(large(T), straightforward.rank_ml(x, y)(T), atol=1e-6)


def test_rank_ml_finds_the_optimum_of_the_likelihood_with_a_category_for_every_score():
    rng = np.random.default_rng(4)
    x, y = rng.normal(size=12), rng.normal(0.5, 0.4, 10)
    is_case = np.argsort(np.concatenate([x, y])) >= len(x)

    def loss(parameters):
        mu, log_sigma, first, *log_gaps = parameters
        cuts = np.concatenate([[-np.inf], np.cumsum([first, *np.exp(log_gaps)]), [np.inf]])
        chances = np.diff(special.ndtr([cuts, (cuts - mu) / np.exp(log_sigma)]))
        return -np.log(np.where(is_case, chances[1], chances[0]).clip(1e-300)).sum()

    mu, log_sigma = optimize.minimize(loss, [0, 0, -1, *[-2] * 20]).x[:2]
    curve = estimators.rank_ml(x, y)
    assert (curve.mu, curve.sigma) == pytest.approx((mu, np.exp(log_sigma)), abs=1e-4)


def test_bayes_bootstrap_is_the_mean_of_curves_with_dirichlet_weights():
    rng = np.random.default_rng(5)
    x, y = rng.normal(size=8), rng.normal(1, 1, 6)
    control_weights, case_weights = rng.dirichlet(np.ones(8), 40_000), rng.dirichlet(np.ones(6), 40_000)
    rates = control_weights @ (x[:, None] > y)
    drawn = [((rates <= t) * case_weights).sum(axis=1).mean() for t in T[:-1]]
    np.testing.assert_allclose(estimators.bayes_bootstrap(x, y)(T[:-1]), drawn, atol=0.005)


def test_bayes_bootstrap_averages_over_the_ways_to_break_ties():
    x, y = np.array([1, 2, 2, 3.0]), np.array([0, 2, 2, 3.0])
    nudges = itertools.permutations(np.arange(6) / 100)
    broken = [(x + np.array([0, a, b, c]), y + np.array([0, d, e, f])) for a, b, c, d, e, f in nudges]
    expected = estimators.bayes_bootstrap(*map(np.array, zip(*broken, strict=True)))(T).mean(axis=0)
    curve = estimators.bayes_bootstrap(x, y)
    np.testing.assert_allclose(curve(T), expected, atol=1e-12)
    assert curve.auc == pytest.approx(stats.mannwhitneyu(y, x).statistic / 16)


@pytest.mark.parametrize(
    ("name", "x", "y", "reason"),
    [
        ("kernel", [7, 7, 7], [7, 8], "controls are all equal"),
        ("boxcox", [1, 2, 3], [7, 7], "cases are all equal"),
        ("boxcox", [-np.inf, 1, 3], [2, 4], "infinite"),
        ("kernel", [1, 3], [2, np.inf], "infinite"),
        ("probit_ls", [1, 2, 3], [4, 5, 6], "under two"),
        ("probit_ls", [1, 2, 3], [0, 5, 6], "one height"),
        ("min_distance", [1, 2, 3], [4, 5, 6], "flat"),
        ("min_distance", [1, 2, 9], [4, 5, 6], "one step"),
        ("rank_ml", [1, 2, 3], [0, 5, 6], "no case lies between"),
        ("rank_ml", [1, 2, 9], [4, 5, 6], "no control lies between"),
        ("rank_ml", [0, 0, 1], [0, 1, 1], "no case lies between"),
    ],
)
def test_a_failure_gives_its_reason(name, x, y, reason):
    with pytest.raises(EstimationError, match=reason):
        getattr(estimators, name)(x, y)


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [("kernel", "adjust", 0), ("probit_ls", "fpr_range", 0.2), ("probit_ls", "fpr_range", (0.5, 0.2))],
)
def test_a_bad_option_is_named(name, option, value):
    with pytest.raises(ValueError, match=f"{option} must be"):
        getattr(estimators, name)([1, 2, 3], [2, 4], **{option: value})
