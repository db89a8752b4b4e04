import math

import numpy as np
import pytest
from scipy import stats

import estimators
from estimators import EstimationError, Polyline
from simstudy.scenarios.binormal import Binormal
from simstudy.scenarios.families import StudentT
from simstudy.scenarios.mixtures import TwoMode
from simstudy.scenarios.rounded import Rounded

RATES = np.sin(np.linspace(0, math.pi / 2, 701)) ** 2
SCENARIOS = [Binormal(mu=0), StudentT(true_auc=0.9), TwoMode(true_auc=0.75), Rounded(true_auc=0.9)]


def limits(band):
    return (Polyline(band["fpr"], band[side])(RATES) for side in ("lower", "upper"))


@pytest.mark.parametrize("scenario", SCENARIOS, ids=repr)
@pytest.mark.parametrize(("m", "n"), [(20, 20), (40, 15), (200, 200)])
def test_the_band_holds_the_whole_true_curve(scenario, m, n):
    lower, upper = limits(estimators.band(*scenario.draw(np.random.default_rng(0), 1000, m, n)))
    truth = scenario.truth(RATES)
    assert ((lower <= truth) & (truth <= upper)).all(axis=1).mean() >= 0.93


def test_a_tiny_sample_does_not_rule_out_a_curve_that_rises_at_once():
    scenario = Binormal(mu=1, sigma=0.05)
    lower, upper = limits(estimators.band(*scenario.draw(np.random.default_rng(0), 1000, 5, 5)))
    truth = scenario.truth(RATES)
    assert ((lower <= truth) & (truth <= upper)).all(axis=1).mean() >= 0.93


def test_the_band_has_its_level_on_the_diagonal():
    x, y = np.random.default_rng(0).random((2, 2000, 60))
    lower, upper = limits(estimators.band(x, y, level=0.8))
    assert ((lower <= RATES) & (upper >= RATES)).all(axis=1).mean() == pytest.approx(0.82, abs=0.04)


@pytest.mark.parametrize(("m", "n"), [(20, 20), (40, 15), (500, 500)])
def test_the_band_is_narrower_than_two_kolmogorov_smirnov_limits(m, n):
    x, y = Binormal().draw(np.random.default_rng(0), 50, m, n)
    lower, upper = limits(estimators.band(x, y))
    curve, (across, up) = estimators.ee2(x, y), stats.kstwo.ppf(0.95, [m, n])
    highest = (curve((RATES + across).clip(0, 1)) + up).clip(0, 1)
    lowest = (curve((RATES - across).clip(0, 1)) - up).clip(0, 1) * (across < RATES)
    assert (np.trapezoid(upper - lower, RATES) < np.trapezoid(highest - lowest, RATES)).all()


@pytest.mark.parametrize(
    ("x", "y"),
    [([1], [2]), ([7, 7, 7], [7, 7]), ([1, 2, 3], [4, 5]), ([4, 5], [1, 2, 3]), ([-np.inf, 1], [1, np.inf])],
    ids=["one each", "all equal", "separated", "reversed", "infinite"],
)
def test_an_awkward_sample_has_three_ordered_curves(x, y):
    band = estimators.band(x, y)
    assert (band["lower"] <= band["tpr"] + 1e-12).all()
    assert (band["tpr"] <= band["upper"]).all()
    assert Polyline(band["fpr"], band["lower"]).auc < Polyline(band["fpr"], band["upper"]).auc - 0.3


def test_a_row_depends_on_its_own_ranks_alone():
    x, y = Binormal().draw(np.random.default_rng(0), 3, 12, 9)
    x[1, 0] = np.nan
    block, alone = estimators.band(x, y), estimators.band(np.exp(x[2]), np.exp(y[2]))
    assert "missing" in block["error"][1]
    for field in ("tpr", "lower", "upper"):
        assert np.isnan(block[field][1]).all()
        np.testing.assert_allclose(block[field][2], alone[field], atol=1e-14)
    with pytest.raises(EstimationError, match="missing"):
        estimators.band(x[1], y[1])


@pytest.mark.parametrize("scenario", SCENARIOS, ids=repr)
@pytest.mark.parametrize("specificity", [0.5, 0.9])
def test_the_interval_for_a_sensitivity_covers(scenario, specificity):
    x, y = scenario.draw(np.random.default_rng(0), 2000, 60, 25)
    found = estimators.sensitivity_interval(x, y, specificity=specificity)
    truth = estimators.metrics.sensitivity(scenario.truth, specificity=specificity)
    assert np.mean((found["lower"] <= truth) & (truth <= found["upper"])) >= 0.94


def test_in_a_large_sample_that_interval_has_the_delta_methods_width():
    m, n, z = 40_000, 20_000, stats.norm.ppf(0.1)
    x, y = (stats.norm.ppf((np.arange(size) + 0.5) / size) for size in (m, n))
    found = estimators.sensitivity_interval(x, y + 1, specificity=0.9)
    truth, slope = stats.norm.cdf(1 + z), stats.norm.pdf(1 + z) / stats.norm.pdf(z)
    se = math.sqrt(truth * (1 - truth) / n + slope**2 * 0.1 * 0.9 / m)
    assert found["estimate"] == pytest.approx(truth, abs=1e-4)
    assert found["upper"] - found["lower"] == pytest.approx(2 * 1.96 * se, rel=0.02)


@pytest.mark.parametrize("options", [{"specificity": 90}, {"level": 95}], ids=str)
def test_a_percentage_is_refused(options):
    with pytest.raises(ValueError, match="above 0 and below 1"):
        estimators.sensitivity_interval([1, 2], [3, 4], **options)
