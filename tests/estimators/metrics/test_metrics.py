import math

import numpy as np
import pytest
from scipy import integrate, stats

from estimators import BinormalCurve, Polyline, ee1, ee2, ee4, ee5, sfe
from estimators.metrics import auc, height, ise, levy, levy_exact, partial_area, supremum
from tests.estimators import literal

DISTANCES = [levy, levy_exact, supremum, ise]
DIAGONAL, PERFECT = Polyline([0, 1], [0, 1]), Polyline([0], [1])


def staircase(t):
    return 0.2 if t < 0.3 else 0.9


def fitted(estimator, seed, digits=12):
    rng = np.random.default_rng(seed)
    return estimator(rng.normal(size=14).round(digits), rng.normal(1, 1.5, size=11).round(digits))


@pytest.mark.parametrize("metric", DISTANCES)
@pytest.mark.parametrize("curve", [BinormalCurve(1, 3), PERFECT, staircase, math.sqrt])
def test_a_curve_is_at_exactly_zero_from_itself(metric, curve):
    assert metric(curve, curve) == 0


@pytest.mark.parametrize(
    ("estimate", "truth", "expected"),
    [
        (PERFECT, DIAGONAL, (1 / math.sqrt(2), 1, 1 / 3)),
        (math.sqrt, DIAGONAL, (0.25 / math.sqrt(2), 0.25, 1 / 30)),
        (staircase, lambda t: t, (0.6 / math.sqrt(2), 0.6, (0.2**3 + 0.1**3 + 0.6**3 + 0.1**3) / 3)),
        (staircase, Polyline([0, 0.3, 0.3, 1], [0.2, 0.2, 0.9, 0.9]), (0, 0, 0)),
        (staircase, Polyline([0, 0.31, 0.31, 1], [0.2, 0.2, 0.9, 0.9]), (0.01 * math.sqrt(2), 0.7, 0.0049)),
    ],
)
def test_closed_forms_in_both_orders(estimate, truth, expected):
    for pair in ((estimate, truth), (truth, estimate)):
        assert (levy_exact(*pair), supremum(*pair), ise(*pair)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("mu", [0.3, 2, 6])
def test_exact_levy_distance_of_a_symmetric_curve(mu):
    expected = (2 * stats.norm.cdf(mu / 2) - 1) / math.sqrt(2)
    assert levy_exact(BinormalCurve(mu), DIAGONAL) == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize(("x", "y"), [([0], [-1, -1, -1, 1]), ([0], [-1, 1, 1, 1])])
def test_the_supremum_reaches_both_ends_of_a_steep_curve(x, y):
    assert supremum(ee2(x, y), BinormalCurve(0, 5)) == pytest.approx(0.75, abs=1e-9)


def levy_by_bisection(first, second):
    """√2 times the least ε for which each curve stays within ε, up and across, of the other."""
    t, low, high = np.linspace(0, 1, 40_001), 0.0, 1.0
    pairs = [(first(t), second), (second(t), first)]
    for _ in range(18):
        shift = (low + high) / 2
        within = all((heights <= other(np.minimum(t + shift, 1)) + shift).all() for heights, other in pairs)
        low, high = (low, shift) if within else (shift, high)
    return math.sqrt(2) * high


@pytest.mark.parametrize("estimator", [ee1, ee2, ee4, ee5, sfe])
@pytest.mark.parametrize("truth", [BinormalCurve(1, 1.5), fitted(ee2, 9, digits=0)])
def test_distances_match_their_definitions(estimator, truth):
    curve = fitted(estimator, 1)
    assert levy_exact(curve, truth) == pytest.approx(levy_by_bisection(curve, truth), abs=1e-4)
    jumps = np.arange(1, 14) / 14
    t = np.r_[np.linspace(0, 1 - 1e-11, 100_001), np.logspace(-12, -3, 500), jumps, jumps - 1e-10]
    assert supremum(curve, truth) == pytest.approx(np.abs(curve(t) - truth(t)).max(), abs=3e-5)
    t = (np.arange(140_000) + 0.5) / 140_000
    assert ise(curve, truth) == pytest.approx(np.mean((curve(t) - truth(t)) ** 2), abs=2e-6)


@pytest.mark.parametrize("metric", DISTANCES)
def test_a_step_curve_measures_the_same_as_a_plain_function(metric):
    for seed in range(5):
        curve = fitted(ee2, seed, digits=1)
        for truth in (BinormalCurve(2, 3), curve):
            assert metric(curve.__call__, truth) == pytest.approx(metric(curve, truth), abs=5e-5)


@pytest.mark.parametrize("wild", [lambda t: np.abs(np.sin(9 * t)), lambda t: 5 * t - 2, lambda t: 0 * t])
def test_the_grid_distance_of_curves_that_fall_or_leave_the_square(wild):
    assert levy(wild, np.sqrt) == pytest.approx(literal.levy(wild, np.sqrt), abs=1e-12)


@pytest.mark.parametrize("metric", [*DISTANCES, auc])
def test_an_undefined_estimate_gives_nan(metric):
    assert math.isnan(metric(lambda t: np.where(abs(t - 0.4) < 0.1, np.nan, t), DIAGONAL))


@pytest.mark.parametrize("metric", DISTANCES)
def test_noise_is_measured_in_bounded_work(metric):
    assert 0 < metric(lambda t: t + 0.01 * np.sin(1e15 * t), DIAGONAL) < 0.02


@pytest.mark.parametrize("metric", DISTANCES)
def test_the_truth_cannot_be_a_block(metric):
    with pytest.raises(ValueError, match="single curve"):
        metric(DIAGONAL, BinormalCurve([1, 2]))


def test_numbers_read_off_a_curve():
    assert auc(math.sqrt, DIAGONAL) == pytest.approx(2 / 3)
    assert height(math.sqrt, DIAGONAL, fpr=0.25) == 0.5
    block = BinormalCurve([0, 1])
    expected = [0.005, integrate.quad(block[1], 0, 0.1)[0]]
    assert partial_area(block, DIAGONAL, fpr=0.1) == pytest.approx(expected)


@pytest.mark.parametrize("intervals", [1, 50, 200, 1000, 10_000])
def test_levy_on_any_grid_agrees_with_the_literal_version(intervals):
    rng = np.random.default_rng(intervals)
    truth = BinormalCurve(1.0)
    for estimate in (ee2(rng.normal(size=15), rng.normal(1, size=15)), lambda t: 1.2 * np.sin(9 * t)):
        expected = literal.levy(estimate, truth, intervals)
        assert levy(estimate, truth, intervals=intervals) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("metric", [*DISTANCES, auc, partial_area, height])
def test_a_mapping_of_vertices_is_a_polyline(metric):
    vertices = {"fpr": [0.1, 0.4], "tpr": [0.5, 0.9]}
    assert metric(vertices, DIAGONAL) == metric(Polyline(**vertices), DIAGONAL)
