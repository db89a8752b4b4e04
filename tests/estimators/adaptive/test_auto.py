import itertools

import numpy as np
import pytest
from scipy import special, stats

import estimators
from estimators.adaptive.diagonal import lifts, mean_squared_gap
from estimators.adaptive.scales import boxcox_scores, non_normality
from estimators.metrics import levy_exact

pytestmark = pytest.mark.filterwarnings("error")

T = np.linspace(0.001, 0.999, 100)
SHAPES = {"normal": lambda z: z, "skewed": np.exp, "tied": np.round}
AWKWARD = {
    "cauchy": lambda rng, shape: rng.standard_cauchy(shape),
    "constant": lambda rng, shape: np.ones(shape),
    "ratings": lambda rng, shape: rng.integers(3, size=shape),
    "last digit": lambda rng, shape: 1 + rng.integers(4, size=shape) * 2.0**-52,
    "any magnitude": lambda rng, shape: rng.choice([-1, 1], shape) * 10 ** rng.uniform(-320, 308, shape),
    "largest": lambda rng, shape: rng.uniform(-1, 1, shape) * 1.79e308,
    "infinite": lambda rng, shape: rng.choice([-np.inf, 0, 1, 2, np.inf], shape),
}


def block(rows, m, n):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, m)), rng.normal(1.2, 1.2, (rows, n))


@pytest.mark.parametrize("kind", AWKWARD)
def test_every_sample_gives_a_valid_curve(kind):
    rng = np.random.default_rng(1)
    sizes = [*itertools.product([1, 2, 3], repeat=2), (1, 60), (60, 2), (20, 20)]
    for (m, n), shift in itertools.product(sizes, [0, 1, -100, 100]):
        curves = estimators.auto(AWKWARD[kind](rng, (8, m)), AWKWARD[kind](rng, (8, n)) + shift)
        assert not curves.error.any()
        for rates in (curves.fpr, curves.tpr):
            assert (rates[:, 0] == 0).all()
            assert (np.diff(rates) >= 0).all()
            assert (rates[:, -1] == 1).all()


def test_equal_scores_give_the_diagonal():
    np.testing.assert_allclose(estimators.auto([3, 3, 3], [3, 3])(T), T)


def test_separated_groups_give_nearly_the_corner():
    low, high = np.arange(50), np.arange(100, 150)
    assert estimators.auto(low, high).auc > 0.99
    assert estimators.auto(high, low).auc < 0.01


def test_a_missing_score_fails_only_its_row():
    x, y = block(3, 10, 10)
    y[1, 4] = np.nan
    assert list(estimators.auto(x, y).error) == [None, "the cases include a missing score (NaN)", None]
    with pytest.raises(estimators.EstimationError, match="no controls"):
        estimators.auto([], [1, 2])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("unit", "origin"), [(1e-200, 0), (1e300, 0), (1.8, 32), (0.1, -1000)])
def test_the_unit_and_the_origin_do_not_matter(shape, unit, origin):
    x, y = map(SHAPES[shape], block(20, 20, 30))
    changed = estimators.auto(x * unit + origin, y * unit + origin)
    np.testing.assert_allclose(changed(T), estimators.auto(x, y)(T), atol=1e-7)


def test_a_row_does_not_depend_on_its_block():
    x, y = block(9, 37, 21)
    x[3], y[5] = 1.0, np.round(y[5])
    alone = [estimators.auto(*sample)(T) for sample in zip(x, y, strict=True)]
    np.testing.assert_array_equal(estimators.auto(x, y)(T), alone)


def test_ratings_give_one_segment_each():
    curve = estimators.auto(*(np.round(scores[0]).clip(-1, 2) for scores in block(1, 80, 60)))
    assert len(np.unique(curve.fpr + curve.tpr)) == 5


@pytest.mark.parametrize(
    "law",
    [stats.norm, stats.cauchy, stats.expon, stats.uniform(0, 3)],
    ids=["normal", "cauchy", "exponential", "uniform"],
)
def test_a_large_sample_gives_the_true_curve(law):
    x, y = law.rvs(size=(2, 100_000), random_state=2)
    assert levy_exact(estimators.auto(x, y + 1), lambda t: law.sf(law.isf(t) - 1)) < 0.005


@pytest.mark.parametrize("shape", ["normal", "skewed"])
def test_it_is_well_ahead_of_the_empirical_curve_on_binormal_scores(shape):
    x, y = map(SHAPES[shape], block(200, 50, 30))
    truth = estimators.BinormalCurve(1.2, 1.2)
    assert (
        levy_exact(estimators.auto(x, y), truth).mean()
        < 0.65 * levy_exact(estimators.ee2(x, y), truth).mean()
    )


@pytest.mark.parametrize("scale", [np.exp, np.sinh, np.tanh], ids=["skewed", "heavy tails", "bounded"])
def test_it_is_near_the_fit_from_ranks_on_a_hidden_binormal_curve(scale):
    rng = np.random.default_rng(3)
    x, y = scale(rng.normal(size=(300, 200))), scale(rng.normal(0.6, 1.7, (300, 120)))
    truth = estimators.BinormalCurve(0.6, 1.7)
    assert (
        levy_exact(estimators.auto(x, y), truth).mean()
        < 1.2 * levy_exact(estimators.rank_ml(x, y), truth).mean()
    )


def test_lifts_lie_on_the_curve():
    positions = np.linspace(0, 2, 41)[None]
    lift = lifts(estimators.BinormalCurve([1.0]), positions)
    fpr, tpr = (positions - lift) / 2, (positions + lift) / 2
    np.testing.assert_allclose(tpr, special.ndtr(1 + special.ndtri(fpr)), atol=3e-3)


def test_the_mean_squared_gap_of_the_corner_from_the_diagonal_is_a_third():
    gap = mean_squared_gap(np.array([[0.0, 1, 2]]), np.array([[0.0, 1, 0]]), np.zeros((1, 3)))
    assert gap == pytest.approx([1 / 3])


def test_non_normality_agrees_with_scipy():
    scores = np.sort(np.exp(block(1, 30, 30)[0]))
    quantiles = stats.norm.ppf((np.arange(1, 31) - 3 / 8) / 30.25)
    expected = 30 * (1 - stats.pearsonr(scores[0], quantiles).statistic ** 2)
    assert non_normality(scores) == pytest.approx([expected])


def test_boxcox_scores_of_two_equal_groups_agree_with_scipy():
    scores = np.exp(block(1, 30, 30)[0])
    above = scores[0] - scores.min()
    expected = stats.boxcox(above + above.mean() / 10)[0]
    for found in boxcox_scores(scores, scores):
        np.testing.assert_allclose(stats.zscore(found[0]), stats.zscore(expected), atol=1e-5)
