import numpy as np
import pytest

import simstudy
from simstudy.scenarios.dependence import Dependence


@pytest.mark.parametrize(("shape", "variance"), [("none", 1), ("monotone", 5), ("u_shaped", 5)])
def test_strength_is_the_sd_of_the_signal(shape, variance):
    y, _ = Dependence(shape, strength=2).draw(np.random.default_rng(0), 100, 1000)
    assert y.mean() == pytest.approx(0, abs=0.03)
    assert y.var() == pytest.approx(variance, rel=0.02)


@pytest.mark.parametrize(("feature", "levels"), [("continuous", 400), ("five_level", 5), ("binary", 2)])
def test_the_feature_has_its_levels(feature, levels):
    _, score = Dependence(feature=feature).draw(np.random.default_rng(0), 2, 200)
    assert len(np.unique(score)) == levels


def test_an_unknown_shape_is_refused():
    with pytest.raises(ValueError, match="shape must be one of none, monotone, u_shaped, got 'U'"):
        Dependence("U")


def test_only_the_bridge_test_sees_a_u_shape(tmp_path):
    results = simstudy.run(
        "bridge_test", sizes=[200], replications=250, output=tmp_path, jobs=1, report=False
    )
    rates = results.summary.query("measure == 'rejection' and feature == 'continuous'")
    rates = rates.set_index(["shape", "estimator"])["value"]
    assert rates["u_shaped", "bridge"] > 0.9
    assert rates["u_shaped", "spearman"] < 0.15
    assert rates["monotone"].min() > 0.9
    assert rates["none"].max() < 0.1
