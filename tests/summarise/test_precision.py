import numpy as np
import pytest
from scipy import stats

from simstudy.summarise.precision import is_precise
from tests.summarise.runs import results_of

NAN = np.nan


def precise(cell, precision, **settings):
    run = results_of(cell, precision=precision, **settings).run
    return is_precise(run.rows[0], run.manifest)


def test_the_noisiest_mean_decides():
    values = np.random.default_rng(0).random(100)
    cell = {"quiet": values / 10, "noisy": values}
    assert precise(cell, stats.sem(values) * 1.001)
    assert not precise(cell, stats.sem(values) * 0.999)


def test_a_named_target_ignores_the_other_metrics():
    values = np.random.default_rng(0).random(100)
    cell = {"a": {"loss": values / 100, "auc": values / 100}, "b": {"estimate": values}}
    assert precise(cell, {"loss": 0.001}, estimands={"b": "auc"})
    assert not precise(cell, {"auc": 0.001}, estimands={"b": "auc"})
    assert not precise(cell, {"estimate": 0.001}, estimands={"b": "auc"})


@pytest.mark.parametrize("columns", [{"loss": 0}, {"loss": 1}, {"p_value": 0}, {"lower": -1, "upper": 1}])
def test_a_share_of_0_or_1_is_not_exact(columns):
    for count, expected in ((100, False), (2000, True)):
        cell = {"a": {name: np.full(count, value) for name, value in columns.items()}}
        assert precise(cell, 0.001, truths={"loss": 0.0, "estimate": 0.0}) is expected


@pytest.mark.parametrize("successes", [0, 1, 2])
def test_an_estimator_that_hardly_succeeds_waits_only_for_its_failure_rate(successes):
    for count, expected in ((100, False), (3000, True)):
        cell = {"good": np.full(count, 0.5), "bad": np.where(np.arange(count) < successes, 0.5, NAN)}
        assert precise(cell, 0.001) is expected


def test_one_replication_or_an_infinite_mean_is_never_precise():
    assert not precise({"a": [0.5]}, 10)
    assert not precise({"a": [np.inf] + [0.5] * 99}, 10)
