"""A metric costs only its own values, and a new one refits only if it must."""

import numpy as np
import pytest

from simstudy.errors import RunError
from tests.workspace import assert_same_rows

CODE = """
@dataclass(frozen=True)
class Random:
    def draw(self, rng, n):
        tick("draw")
        centre = rng.normal()
        return simstudy.Draw(rng.normal(centre, 1, n), truth=centre + 0, new=rng.normal(centre))

def fit(x):
    tick("fit")
    return {"estimate": x.mean(), "se": x.std(), "extra": {"k": 2, "model": lambda: x[0]}}

def gap(estimate, truth): return abs(estimate - truth)
def spread(*, data): return data.std()
def miss(estimate, *, new): return (estimate - new) ** 2
def z(*, result): return result["estimate"] / result["se"] * result["extra"]["k"]
def predicted(*, result): return result["extra"]["model"]()
def optional(*, result): return result["extra"].get("model", float)()
"""
STUDY = {"scenario": "mine.Random", "estimators": ["mine.fit"]}
TRIAL_DRAWS = 4


@pytest.mark.parametrize(
    ("metric", "draws", "fits"),
    [
        ("gap", 1, 1),
        ("z", 1, 1),
        ("spread", 1 + 30 + 1, 1),
        ("miss", 1 + 30 + 1, 1),
        ("predicted", 1 + 30 + 1, 1 + 30 + 1),
        ("optional", 1 + 30 + 1, 1 + 30 + 1),
    ],
)
def test_a_new_metric_uses_as_little_as_it_can(workspace, metric, draws, fits):
    """One stored row is verified, and one new row is repeated."""
    workspace.add(CODE)
    workspace.run(**STUDY)
    workspace.calls("draw"), workspace.calls("fit")
    rows = workspace.rows(**STUDY, metrics=[f"mine.{metric}"])
    assert (workspace.calls("draw") - TRIAL_DRAWS, workspace.calls("fit")) == (draws, fits)
    assert rows[metric].notna().all()
    assert_same_rows(rows, workspace.rows(**STUDY, metrics=[f"mine.{metric}"], output="fresh", jobs=2))


def test_a_corrected_truth_refits_nothing(workspace):
    workspace.add(CODE)
    before = workspace.rows(metrics=["mine.gap"])
    workspace.calls("mean")
    workspace.edit("return self.shift\n", "return self.shift + 10\n")
    results = workspace.run(metrics=["mine.gap"])
    assert workspace.calls("mean") == 1
    np.testing.assert_allclose(results.replications["gap"], 10 - before["estimate"])
    assert results.summary.query("measure == 'bias'")["value"].item() == pytest.approx(
        before["estimate"].mean() - 10
    )


def test_a_truth_corrected_inside_draw_refits_nothing_but_changed_data_do(workspace):
    workspace.add(CODE)
    study = STUDY | {"metrics": ["mine.gap"]}
    workspace.run(**study)
    for old, new, fits in [("centre + 0", "centre + 5", 2), ("centre, 1, n", "centre, 1 + 1e-9, n", 32)]:
        workspace.calls("fit")
        workspace.edit(old, new)
        rows = workspace.rows(**study)
        assert workspace.calls("fit") == fits
        assert_same_rows(rows, workspace.rows(**study, output=f"fresh{fits}"))


def test_a_truth_that_draw_uses_counts_as_part_of_the_data(workspace):
    workspace.edit("rng.normal(self.shift,", "rng.normal(self.truth,")
    before = workspace.rows()
    workspace.edit("return self.shift\n", "return self.shift + 10\n")
    np.testing.assert_allclose(workspace.rows()["estimate"], before["estimate"] + 10)


def test_a_metric_of_a_curve_refits_it_but_not_an_estimator_of_a_number(workspace):
    workspace.add(
        "def line(x, y): tick('line'); return lambda t: t\ndef area(x, y): tick('area'); return 0.5"
    )
    study = {
        "scenario": "binormal",
        "estimators": ["mine.line", {"_target_": "mine.area", "estimand": "auc"}],
    }
    workspace.run(**study)
    workspace.calls("line"), workspace.calls("area")
    rows = workspace.rows(**study, metrics=["levy", "ise"])
    assert (workspace.calls("line"), workspace.calls("area"), rows["ise"].count()) == (1 + 30 + 1, 1, 30)


def test_a_metric_that_is_nan_on_some_rows_costs_only_its_own_values(workspace):
    def patchy(estimate, truth):
        return np.nan if estimate < -0.3 else abs(estimate)

    plain, both = workspace.run(output="plain"), workspace.run(metrics=[patchy])
    assert_same_rows(both.summary.query("metric == 'estimate'"), plain.summary)
    rows = both.replications
    assert rows["error"].isna().all()
    assert rows["metric_error"].notna().equals(rows["estimate"] < -0.3)
    assert set(both.summary.query("measure == 'failure_rate'")["value"]) == {0}


def test_a_metric_with_no_estimate_to_measure_says_so(workspace, capsys):
    workspace.add(CODE)
    workspace.run(estimators={"test": lambda x: {"p_value": 0.5}}, metrics=["mine.gap"])
    assert "30 × test: metric gap: has nothing to measure" in capsys.readouterr().err


def test_a_metric_that_always_fails_is_an_error_once_the_rest_is_saved(workspace):
    def broken(*, data):
        return data.men()

    with pytest.raises(RunError, match="metric broken failed on every replication: AttributeError"):
        workspace.run(metrics=[broken])


@pytest.mark.parametrize(("better", "best"), [("higher", "high"), ("lower", "low"), (None, "low")])
def test_a_metric_is_ranked_in_its_own_direction(workspace, better, best):
    def score(estimate, *, scenario, data):
        return estimate - 5 + scenario.shift

    score.better = better
    results = workspace.run(estimators={"low": lambda x: x[0], "high": lambda x: x[1] + 3}, metrics=[score])
    ranking = results.ranking.query("metric == 'score'").set_index("standing")["estimator"]
    assert (ranking["best"], len(ranking["worse"]) > 0) == (best, True)
    gap = results.differences.query("metric == 'score'").iloc[0]
    assert gap["difference"] == pytest.approx(-3 if better == "higher" else 3, abs=1)


def test_a_metric_whose_true_value_varies_gets_its_bias(workspace):
    workspace.add(CODE)
    results = workspace.run(**STUDY, metrics={"twice": lambda estimate, truth: 2 * estimate})
    bias = results.summary.query("measure == 'bias'").set_index("metric")["value"]
    assert bias["twice"] == pytest.approx(2 * bias["estimate"])


def test_precision_may_name_an_extra_or_a_measure(workspace):
    def test(x):
        return {"p_value": float(x[0] > 0), "extra": {"wide": 2 * x[0]}}

    for name, target, needed in [("rejection", 0.025, 400), ("wide", 0.08, 625)]:
        rows = workspace.rows(estimators=[test], precision={name: target})
        assert 0.8 * needed <= len(rows) <= 1.5 * needed
