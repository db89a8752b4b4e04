import dataclasses
import math

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.metrics import roc_auc_score, roc_curve

from simstudy.scenarios.distributions import Distributions
from simstudy.scenarios.families import Gamma, Lognormal, StudentT
from simstudy.scenarios.mixtures import Contaminated, TwoMode
from simstudy.scenarios.rounded import Rounded

KINDS = [Lognormal, Gamma, StudentT, Contaminated, TwoMode, Rounded, Distributions]
UNUSUAL = [
    Lognormal(mu=-0.5, sigma=2),
    Gamma(shape=0.3, true_auc=0.9),
    StudentT(df=1, true_auc=0.85),
    Contaminated(share=0.3, spread=1000, mu=2),
    Contaminated(share=0.6, spread=0.05, true_auc=0.7),
    TwoMode(share=0.2, gap=8, true_auc=0.55),
    Rounded(levels=2, true_auc=0.95),
    Rounded(levels=11, mu=-1),
    Distributions(controls="uniform", cases="norm", loc=0.7, scale=0.4),
    Distributions(controls="beta", control_shape=(2, 5), case_shape=(4, 2), loc=0),
    Distributions(controls="weibull_min", control_shape=1.5, scale=2, true_auc=0.8),
    Distributions(controls="norm", cases="vonmises", case_shape=1, scale=2),
]
SCENARIOS = [kind() for kind in KINDS] + UNUSUAL


@pytest.mark.parametrize("scenario", SCENARIOS, ids=repr)
def test_the_true_curve_matches_a_large_sample_of_the_draws(scenario):
    x, y = (scores.ravel() for scores in scenario.draw(np.random.default_rng(1), 100, 1500, 1000))
    labels, scores = np.repeat([0, 1], [len(x), len(y)]), np.concatenate([x, y])
    fpr, tpr, _ = roc_curve(labels, scores)
    # Each group's distribution function is within 2.2/√size, but for one time in 8,000.
    across, up = 2.2 / math.sqrt(len(x)), 2.2 / math.sqrt(len(y))
    fpr, tpr = fpr[:: len(fpr) // 500 + 1], tpr[:: len(tpr) // 500 + 1]
    assert (tpr <= scenario.truth((fpr + across).clip(0, 1)) + up).all()
    assert (tpr >= np.where(fpr > across, scenario.truth((fpr - across).clip(0, 1)), 0) - up).all()
    assert scenario.truth.auc == pytest.approx(roc_auc_score(labels, scores), abs=0.004)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=repr)
def test_the_true_curve_rises_to_one(scenario):
    heights = scenario.truth([0, 1e-30, 1e-12, *np.linspace(0.001, 0.999, 999), 1 - 1e-12, 1])
    assert heights[0] >= 0
    assert np.diff(heights).min() >= -1e-12
    assert heights[-1] == 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("true_auc", [0.2, 0.5, 0.75, 0.999])
def test_a_cell_given_by_its_auc_has_that_auc(kind, true_auc):
    assert kind(true_auc=true_auc).truth.auc == pytest.approx(true_auc, abs=1e-8)


@pytest.mark.parametrize(
    ("scenario", "auc"),
    [
        (Gamma(shape=1, scale=3), 3 / 4),
        (StudentT(df=1, mu=2), stats.cauchy.cdf(2, scale=2)),
        (Distributions(controls="uniform", loc=0.5), 7 / 8),
        (Distributions(controls="gumbel_r", loc=1), stats.logistic.cdf(1)),
        (Distributions(controls="norm", loc=1, scale=2), stats.norm.cdf(1 / math.sqrt(5))),
        (Rounded(levels=2, mu=2), stats.norm.cdf(1)),
    ],
    ids=repr,
)
def test_areas_in_closed_form(scenario, auc):
    assert scenario.truth.auc == pytest.approx(auc, abs=1e-8)


def test_the_contaminated_curve_passes_through_the_two_tails_at_each_threshold():
    def tail(score):
        return 0.9 * stats.norm.sf(score) + 0.1 * stats.norm.sf(score, scale=5)

    scores = np.linspace(-20, 40, 121)
    np.testing.assert_allclose(Contaminated(mu=2).truth(tail(scores)), tail(scores - 2), rtol=1e-9)


def test_the_ends_of_a_grid_do_not_disturb_numerical_quantiles():
    same_law = Distributions(controls="norminvgauss", control_shape=(1.25, 0.5), loc=0)
    np.testing.assert_allclose(same_law.truth([0, 0.2, 0.7, 1]), [0, 0.2, 0.7, 1], atol=1e-7)


def test_a_partial_area_agrees_with_scipys_quadrature():
    expected = integrate.quad(lambda t: stats.t.sf(stats.t.isf(t, 3) - 1, 3), 0, 0.2)[0]
    assert StudentT().truth.area(0.2) == pytest.approx(expected, abs=1e-8)


def test_ratings_are_the_whole_numbers_up_to_the_levels():
    x, y = Rounded(levels=4).draw(np.random.default_rng(0), 3, 500, 400)
    assert (x.shape, y.shape) == ((3, 500), (3, 400))
    assert set(x.ravel()) == set(y.ravel()) == {1, 2, 3, 4}


def test_a_default_separation_is_recorded_with_the_parameters():
    assert dataclasses.asdict(Gamma()) == {"shape": 2, "scale": 2, "true_auc": None}


@pytest.mark.parametrize(
    ("kind", "parameters", "message"),
    [
        (Gamma, {"scale": 2, "true_auc": 0.8}, "either scale or true_auc"),
        (Gamma, {"scale": 0}, "scale must be a positive number, got 0"),
        (Gamma, {"shape": 0.002}, "shape must be a number above 0.02, got 0.002"),
        (Lognormal, {"sigma": -1}, "sigma must be a positive number"),
        (StudentT, {"df": "three"}, "df must be a positive number, got 'three'"),
        (StudentT, {"true_auc": 1}, "true_auc must be above 0 and below 1"),
        (Contaminated, {"share": 10}, "share must be above 0 and below 1, got 10"),
        (TwoMode, {"mu": math.inf}, "mu must be a finite number"),
        (Rounded, {"levels": 2.5}, "levels must be a whole number"),
        (Rounded, {"levels": 1}, "levels must be a whole number"),
        (Distributions, {"controls": "normal"}, "did you mean norm"),
        (Distributions, {"cases": "poisson"}, "cases must name a continuous distribution"),
        (Distributions, {"controls": "beta", "control_shape": (2,)}, r"control_shape must be \[a, b\]"),
        (Distributions, {"controls": "beta", "control_shape": (1e-3, 1e-3)}, "too inexact"),
        (Distributions, {"case_shape": (2,)}, "case_shape must be left out for logistic"),
        (Distributions, {"cases": "gamma", "case_shape": (-1,)}, r"valid \[a\] for scipy.stats.gamma"),
    ],
)
def test_a_bad_parameter_is_named(kind, parameters, message):
    with pytest.raises(ValueError, match=message):
        kind(**parameters)
