import math

import numpy as np
import pytest
from scipy import integrate, stats

from estimators import BinormalCurve, Curve, EstimationError, Polyline, as_curve, ee5, fe


class Power(Curve):
    row_fields = ("exponent",)

    def __init__(self, exponent, error=None):
        super().__init__(len(exponent), error)
        self.exponent = np.array(exponent)

    def heights(self, t):
        return t ** self.exponent[:, None]


def test_a_new_kind_of_curve_needs_only_its_heights():
    block = Power([0.02, 0.5, 1.0, 30.0], [None, None, "broke", None])
    assert block.auc == pytest.approx([1 / 1.02, 1 / 1.5, np.nan, 1 / 31], abs=1e-8, nan_ok=True)
    assert block[1].area(0.3) == pytest.approx(0.3**1.5 / 1.5, abs=1e-9)
    assert block[1](0.25) == 0.5
    assert block([[0.1, 0.2, 0.3]]).shape == (4, 1, 3)
    assert block[[3, 2]].error.tolist() == [None, "broke"]
    assert [curve.exponent for curve in block[:2]] == [0.02, 0.5]
    with pytest.raises(EstimationError, match="broke"):
        block[2]


@pytest.mark.parametrize("t", [-0.1, 1.1, np.nan])
def test_rates_outside_the_unit_interval_are_refused(t):
    for call in (BinormalCurve(1), BinormalCurve(1).area):
        with pytest.raises(ValueError, match="between 0 and 1"):
            call(t)


@pytest.mark.parametrize(("mu", "sigma"), [(1, 1), (-2, 0.001), (6, 1), (0.5, 20)])
def test_binormal_heights_and_areas(mu, sigma):
    curve, t = BinormalCurve(mu, sigma), np.linspace(0, 1, 41)
    assert curve(t) == pytest.approx(stats.norm.sf(stats.norm.isf(t), mu, sigma), abs=1e-12)
    assert as_curve(curve.__call__).auc == pytest.approx(curve.auc, abs=1e-8)
    assert curve.area(0.2) == pytest.approx(integrate.quad(curve, 0, 0.2)[0], abs=1e-8)


def test_bad_binormal_parameters():
    with pytest.raises(ValueError, match="positive sigma"):
        BinormalCurve(1, 0)
    assert BinormalCurve([1, np.nan], 1).error.astype(bool).tolist() == [False, True]


def test_an_edited_curve_forgets_what_it_knew():
    curve = BinormalCurve(1)
    assert curve(0.5) > 0.8
    curve.mu = 0.0
    assert curve(0.5) == pytest.approx(0.5)


def test_polylines_are_completed_and_may_run_backwards():
    for curve in (Polyline([0.2, 0.2], [0.4, 0.8]), Polyline([1, 0.2, 0.2, 0], [1, 0.8, 0.4, 0])):
        assert curve([0, 0.1, 0.2, 0.6, 1]) == pytest.approx([0, 0.2, 0.8, 0.9, 1])
        assert (curve.auc, curve.area(0.1), curve.area(0)) == pytest.approx((0.76, 0.01, 0))


@pytest.mark.parametrize("tpr", [[0.5, 0.4], [0.5, np.nan], [50, 90]])
def test_bad_vertices(tpr):
    with pytest.raises(ValueError, match="rise together"):
        Polyline([0.1, 0.6], tpr)
    assert Polyline([0.1, 0.6], [tpr, [0.2, 0.7]]).error.astype(bool).tolist() == [True, False]


@pytest.mark.parametrize(
    ("function", "area"),
    [
        (math.sqrt, 2 / 3),
        (lambda t: 1 if t >= 0.3 else 0.1, 0.73),
        (lambda t: 1.0, 1),
        (lambda t: np.floor(t * 200) / 200, 199 / 400),
    ],
)
def test_areas_of_plain_functions(function, area):
    assert as_curve(function).auc == pytest.approx(area, abs=1e-7)


@pytest.mark.parametrize("estimator", [ee5, fe])
def test_areas_of_curves_with_kinks(estimator):
    rng = np.random.default_rng(0)
    block = estimator(rng.normal(size=(3, 8)), rng.normal(1, size=(3, 6)))
    assert block.auc == pytest.approx(block((np.arange(50_000) + 0.5) / 50_000).mean(axis=1), abs=1e-6)
