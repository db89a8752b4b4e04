import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from estimators import EstimationError, Polyline, ee, ee1, ee2, ee4, ee5
from tests.estimators import literal


@pytest.mark.parametrize(
    ("x", "y", "area"),
    [
        ([1, 2, 2], [2, 3], 5 / 6),
        ([7, 7, 7], [7, 7], 1 / 2),
        ([2, 4, 5], [1, 3], 1 / 6),
        ([-np.inf, 1, 3], [2, np.inf], 5 / 6),
        ([np.inf], [np.inf], 1 / 2),
        ([1, 2, 3], [4, 5, 6], 1),
    ],
)
def test_empirical_area_by_hand(x, y, area):
    assert ee2(x, y).auc == area
    assert ee2(x, y).area(1 - 1e-15) == pytest.approx(area)


@pytest.mark.parametrize("digits", [0, 1, 12])
def test_empirical_curve_equals_scikit_learns(digits):
    rng = np.random.default_rng(digits)
    x, y = rng.normal(size=70).round(digits), rng.normal(1, size=45).round(digits)
    labels, scores = np.r_[np.zeros(70), np.ones(45)], np.r_[x, y]
    curve, t = ee2(x, y), np.r_[rng.random(50), np.arange(71) / 70]
    fpr, tpr, _ = roc_curve(labels, scores, drop_intermediate=False)
    assert curve.auc == pytest.approx(roc_auc_score(labels, scores))
    assert curve.fpr[: len(fpr)] == pytest.approx(fpr)
    assert curve.tpr[: len(tpr)] == pytest.approx(tpr)
    assert curve(t) == pytest.approx(Polyline(fpr, tpr)(t))


def test_a_jump_takes_its_upper_value():
    curve = ee2([1, 3], [2, 4])
    assert curve([0, 0.5 - 1e-9, 0.5 - 1e-13, 0.5]).tolist() == [0.5, 0.5, 1, 1]
    assert curve.area(0.1) == pytest.approx(1 / 20)


def test_linear_curve_by_hand():
    # The knots are 0, 2, 4 and 1, 3, 5: two uniform laws, a quarter of their range apart.
    assert ee4([1, 3], [2, 4])([0, 0.3, 0.75, 0.9]) == pytest.approx([0.25, 0.55, 1, 1])


def test_plug_in_keeps_its_digits_far_from_zero():
    curve = ee1(np.array([0, 1, 2]) + 1e12, np.array([1, 3, 5]) + 1e12)
    assert (curve.mu, curve.sigma) == (2, 2)


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 40, 75, 300, 20_000])
def test_kolmogorovs_curve_matches_the_incomplete_beta_function(n):
    rng = np.random.default_rng(n)
    x, y, t = rng.normal(size=500), rng.normal(0.2, 0.3, size=n), stats.norm.cdf(np.linspace(-4, 4, 2001))
    assert ee5(x, y)(t) == pytest.approx(literal.ee5(x, y)(t), abs=1e-9)


KINDS = ["normal", "step", "linear", "kolmogorov"]
RATES = np.random.default_rng(0).random(60)


def scipy_law(kind, z):
    """The distribution function and the quantile function of an estimate, from SciPy and NumPy."""
    k, mean, sd = len(z), z.mean(), z.std(ddof=1)
    if kind == "step":
        return stats.ecdf(z).cdf.evaluate, lambda p: np.quantile(z, p, method="inverted_cdf")
    reach = (k - 1) * sd / np.sqrt(k)
    law = {
        "normal": stats.norm(mean, sd),
        "linear": stats.rv_histogram((np.ones(k), literal.linear_cdf(z)[0]), density=False),
        "kolmogorov": stats.beta(k / 2 - 1, k / 2 - 1, mean - reach, 2 * reach),
    }[kind]
    return law.cdf, law.ppf


@pytest.mark.parametrize("cases", KINDS)
@pytest.mark.parametrize("controls", KINDS)
def test_every_pairing_composes_scipys_laws(controls, cases):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(2, 17)), rng.normal(0.7, 1.3, size=(2, 11))
    curves = ee(x, y, controls=controls, cases=cases)
    for row in range(2):
        (_, quantile), (cdf, _) = scipy_law(controls, x[row]), scipy_law(cases, y[row])
        assert curves(RATES)[row] == pytest.approx(1 - cdf(quantile(1 - RATES)), abs=1e-9)
        assert curves.auc[row] == pytest.approx(1 - cdf(quantile(np.arange(0.5, 1e5) / 1e5)).mean(), abs=2e-5)
    assert (curves(1) == 1).all()
    for unit in (1e-300, 1e300):
        assert ee(x * unit, y * unit, controls=controls, cases=cases)(RATES) == pytest.approx(
            curves(RATES), abs=1e-9
        )


@pytest.mark.parametrize("digits", [0, 1, 12])
@pytest.mark.parametrize("knots", ["midpoints", "scores"])
@pytest.mark.parametrize(
    ("controls", "cases"), [("step", "linear"), ("linear", "step"), ("linear", "linear")]
)
def test_step_and_linear_pairings_cross_ties_as_the_literal_version_does(controls, cases, knots, digits):
    rng = np.random.default_rng(digits)
    x, y, t = (
        rng.normal(size=(20, 12)).round(digits),
        rng.normal(1, size=(20, 9)).round(digits),
        np.arange(133) / 132,
    )
    cdfs = {"step": literal.step_cdf, "linear": lambda z: literal.linear_cdf(z, knots == "scores")}
    expected = [literal.compose(cdfs[controls](a), cdfs[cases](b))(t) for a, b in zip(x, y, strict=True)]
    curves = ee(x, y, controls=controls, cases=cases, knots=knots)
    assert curves(t) == pytest.approx(np.array(expected), abs=1e-9)
    assert Polyline(curves.fpr, curves.tpr)(t) == pytest.approx(np.array(expected), abs=1e-9)


def test_only_a_smooth_estimate_needs_an_sd():
    assert ee([0, 1, 2], [1, 1], controls="normal", cases="step")([0.49, 0.51]).tolist() == [0, 1]
    with pytest.raises(EstimationError, match="cases are all equal"):
        ee([0, 1, 2], [1, 1], controls="step", cases="normal")


def test_an_unknown_kind_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="cases must be one of normal, step, linear, kolmogorov"):
        ee([1, 2], [1, 2], cases="empirical")
