import numpy as np
import pytest

from estimators import ee2
from estimators.metrics import levy_exact
from simstudy.scenarios.binormal import Binormal


@pytest.mark.parametrize("scenario", [Binormal(0), Binormal(-1, 0.5), Binormal(true_auc=0.9, sigma=2)])
def test_the_truth_matches_a_large_sample(scenario):
    x, y = scenario.draw(np.random.default_rng(0), 2, 100_000, 80_000)
    assert (x.shape, y.shape) == ((2, 100_000), (2, 80_000))
    assert (levy_exact(ee2(x, y), scenario.truth) < 0.006).all()


def test_a_cell_can_be_given_by_its_area():
    assert Binormal(true_auc=0.8, sigma=3).truth.auc == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"mu": 1, "true_auc": 0.7}, "either mu or true_auc"),
        ({"mu": 1, "sigma": 0}, "sigma must be a positive number, got 0"),
        ({"mu": float("nan")}, "mu must be a finite number"),
        ({"mu": "1"}, "mu must be a finite number"),
        ({"true_auc": 1}, "true_auc must be above 0 and below 1"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        Binormal(**parameters)
