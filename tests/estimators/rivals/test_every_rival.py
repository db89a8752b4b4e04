import itertools

import numpy as np
import pytest
from scipy import special

import estimators
from tests.estimators import straightforward

FROM_RANKS = ["probit_ls", "min_distance", "rank_ml", "bayes_bootstrap"]
RIVALS = ["kernel", "boxcox", *FROM_RANKS]
T = np.linspace(0, 1, 101)
SHAPES = {"normal": lambda z: z, "skewed": np.exp, "tied": lambda z: np.round(2 * z)}
# The straightforward min_distance integrates on a grid, and its rank_ml stops early.
TOLERANCES = {"min_distance": 3e-4, "rank_ml": 2e-5, "boxcox": 1e-6}


def block(rows, m, n, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, m)), rng.normal(0.9, 1.4, (rows, n))


@pytest.mark.parametrize(
    ("name", "shape"),
    [pair for pair in itertools.product(RIVALS, SHAPES) if pair != ("bayes_bootstrap", "tied")],
)
@pytest.mark.parametrize(("m", "n"), [(17, 29), (60, 41)])
def test_agrees_with_scipy(name, shape, m, n):
    x, y = map(SHAPES[shape], block(3, m, n))
    expected = [getattr(straightforward, name)(*sample)(T) for sample in zip(x, y, strict=True)]
    np.testing.assert_allclose(getattr(estimators, name)(x, y)(T), expected, atol=TOLERANCES.get(name, 1e-8))


@pytest.mark.parametrize("name", RIVALS)
def test_a_row_does_not_depend_on_its_block(name):
    x, y = block(23, 37, 21)
    x[3], y[5], x[7], y[7] = 1.0, np.nan, np.exp(3 * x[7]), np.exp(3 * y[7])
    fit = getattr(estimators, name)
    whole = fit(x, y)
    for rows in [slice(0, 1), slice(2, 9), slice(7, 8), slice(10, 23)]:
        part = fit(x[rows], y[rows])
        assert list(part.error) == list(whole.error[rows])
        np.testing.assert_array_equal(part(T), whole(T)[rows])
        np.testing.assert_array_equal(part.auc, whole.auc[rows])
    np.testing.assert_array_equal(fit(x[0], y[0])(T), whole(T)[0])


@pytest.mark.parametrize("name", RIVALS)
def test_rows_can_be_read_at_rates_of_their_own(name):
    curves = getattr(estimators, name)(*block(4, 30, 30))
    rows, t = np.array([2, 0, 2, 3]), np.array([[0.1, 1.0], [0.0, 0.5], [0.9, 0.3], [0.2, 0.2]])
    expected = [curves[row](rates) for row, rates in zip(rows, t, strict=True)]
    np.testing.assert_allclose(curves.heights_at(rows, t), expected, atol=1e-14)


@pytest.mark.parametrize("name", RIVALS)
@pytest.mark.parametrize("up_to", [0.2, 1.0])
def test_areas_are_the_integrals_of_the_heights(name, up_to):
    curves = getattr(estimators, name)(*block(3, 25, 30))
    midpoints = (np.arange(20_000) + 0.5) / 20_000 * up_to
    np.testing.assert_allclose(curves.area(up_to), curves(midpoints).mean(axis=1) * up_to, atol=3e-6)


@pytest.mark.parametrize("name", RIVALS)
@pytest.mark.parametrize("unit", [1e-100, 1e100, 1e300])
def test_the_unit_does_not_matter(name, unit):
    fit = getattr(estimators, name)
    for x, y in (block(5, 20, 30), np.exp(block(5, 20, 20))):
        np.testing.assert_allclose(fit(x * unit, y * unit)(T * 0.997), fit(x, y)(T * 0.997), atol=1e-8)


@pytest.mark.parametrize("name", FROM_RANKS)
def test_an_increasing_transformation_changes_no_rank_based_fit(name):
    x, y = np.round(block(20, 30, 30), 1)
    x[:, 0], y[:, 0] = -np.inf, np.inf
    fit = getattr(estimators, name)
    for transform in (np.exp, np.arctan, lambda z: z**3):
        np.testing.assert_array_equal(fit(transform(x), transform(y))(T), fit(x, y)(T))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", RIVALS)
def test_awkward_samples_give_a_curve_or_a_reason(name):
    rng = np.random.default_rng(4)
    t = np.unique([*T, 1e-300, 1e-12, 1 - 1e-12])
    draws = [
        rng.standard_normal,
        rng.standard_cauchy,
        np.ones,
        lambda shape: rng.integers(3, size=shape),
        lambda shape: 1 + rng.integers(4, size=shape) * 2.0**-52,
        lambda shape: rng.choice([-1, 1], shape) * 10 ** rng.uniform(-300, 308, shape),
    ]
    sizes = [*itertools.product([0, 1, 2, 3, 4], repeat=2), (3, 60), (60, 3), (20, 20)]
    successes = 0
    for draw, (m, n), shift in itertools.product(draws, sizes, [0, 1, -100, 100]):
        curves = getattr(estimators, name)(draw((8, m)), draw((8, n)) + shift)
        good = curves[np.flatnonzero(~curves.error.astype(bool))]
        heights = good(t)
        assert all(reason is None or "converge" not in reason for reason in curves.error)
        assert (heights[:, 0] >= 0).all()
        assert (np.diff(heights) >= -1e-9).all()
        assert (heights[:, -1] == 1).all()
        assert ((good.auc >= 0) & (good.auc <= 1)).all()
        successes += len(good)
    assert successes > 100


@pytest.mark.parametrize("name", RIVALS)
@pytest.mark.parametrize(("mu", "sigma"), [(1, 1), (-1, 0.5), (3, 2), (0.5, 0.002), (1, 200)])
def test_a_large_binormal_sample_gives_the_true_curve(name, mu, sigma):
    rng = np.random.default_rng(5)
    curve = getattr(estimators, name)(rng.normal(size=40_000), rng.normal(mu, sigma, 30_000))
    truth = special.ndtr((mu + special.ndtri(T)) / sigma)
    assert np.abs(curve(T) - truth).mean() < 0.01
