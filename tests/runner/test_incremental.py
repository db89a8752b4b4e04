"""Finished work is never done twice, and a stale result is never served."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from tests.workspace import assert_same_rows

METRICS = """
def gap(estimate, truth):
    return abs(estimate - truth)

def fussy(estimate, truth):
    if estimate > 0.5:
        raise ValueError("too high")
    return (estimate - truth) ** 2
"""


def test_only_what_is_missing_is_computed(workspace):
    # One stored fit is verified, and one new fit is repeated.
    for settings, calls in [
        ({}, 30 + 1),
        ({}, 1),
        ({"replications": 50}, 1 + 20 + 1),
        ({"sizes": [5, 6]}, 1 + 30 + 1),
        ({"estimators": ["mine.median", "mine.mean"]}, 1),
        ({"replications": 10, "sizes": [6]}, 1),
        ({"seed": 1}, 30 + 1),
        ({"replications": 50, "scenario.shift": 0}, 1),
    ]:
        workspace.run(**settings)
        assert workspace.calls("mean") == calls, settings


def test_the_rows_are_exactly_the_last_design(workspace):
    workspace.run(sizes=[5, 6], estimators=["mine.mean", "mine.median"])
    workspace.run(replications=3)
    rows = pd.read_parquet("out/replications.parquet")
    assert list(rows.columns) == [
        "scenario",
        "shift",
        "n",
        "estimator",
        "replication",
        "truth",
        "estimate",
        "error",
        "warning",
    ]
    assert rows.iloc[:, :5].to_numpy().tolist() == [["Shifted", 0, 5, "mean", each] for each in range(3)]


def test_an_edit_is_computed_again_and_said_and_undoing_it_is_free(workspace, capsys):
    both = {"estimators": ["mine.mean", "mine.median"]}
    before = workspace.rows(**both)
    workspace.calls("mean"), workspace.calls("median")
    workspace.edit("np.median(x)", "np.median(x) + 1")
    after = workspace.rows(**both)
    assert (workspace.calls("mean"), workspace.calls("median")) == (1, 30 + 1)
    assert "estimator median has changed" in capsys.readouterr().err
    np.testing.assert_allclose(after["estimate"] - before["estimate"], [0] * 30 + [1] * 30)
    workspace.edit("np.median(x) + 1", "np.median(x)")
    assert_same_rows(workspace.rows(**both), before)
    assert workspace.calls("median") == 1


def test_an_edited_scenario_or_metric_is_computed_again(workspace, capsys):
    workspace.add(METRICS)
    before = workspace.rows(metrics="mine.gap")
    workspace.edit("self.shift, 1, n", "self.shift, 2, n")
    np.testing.assert_allclose(workspace.rows(metrics="mine.gap")["gap"], 2 * before["gap"])
    assert "scenario Shifted has changed" in capsys.readouterr().err
    workspace.edit("abs(estimate - truth)", "3 * abs(estimate - truth)")
    np.testing.assert_allclose(workspace.rows(metrics="mine.gap")["gap"], 6 * before["gap"])
    assert "metric gap has changed" in capsys.readouterr().err


def test_dropping_or_reordering_metrics_costs_nothing_and_drops_their_failures(workspace):
    workspace.add(METRICS)
    both = workspace.rows(metrics=["mine.gap", "mine.fussy"])
    assert both["error"].isna().all()
    assert set(both["metric_error"].dropna()) == {"metric fussy: ValueError: too high"}
    workspace.calls("mean")
    assert_same_rows(workspace.rows(metrics=["mine.fussy", "mine.gap"])[both.columns], both)
    kept = workspace.rows(metrics=["mine.gap"])
    assert workspace.calls("mean") == 2  # one is verified in each run
    assert_same_rows(kept, workspace.rows(metrics=["mine.gap"], output="fresh"))


def test_a_module_edited_after_the_caller_imported_it_is_read_again(workspace, monkeypatch):
    monkeypatch.syspath_prepend(workspace.path)
    callers = importlib.import_module("mine")
    try:
        before = workspace.rows()
        workspace.edit("return x.mean()\n", "return -x.mean()\n")
        np.testing.assert_array_equal(workspace.rows()["estimate"], -before["estimate"])
        assert sys.modules["mine"] is callers
    finally:
        del sys.modules["mine"]


def test_earlier_results_in_memory_outlive_a_later_run(workspace):
    earlier = workspace.run()
    workspace.run(replications=40)
    assert len(earlier.replications) == earlier.summary["attempted"].max() == 30


def test_a_report_of_an_earlier_design_is_removed_and_a_users_file_is_not(workspace):
    workspace.run(report=True)
    workspace.write("out/figures/mine.txt", "mine")
    assert Path("out/report.html").exists()
    workspace.run(replications=40)
    assert not Path("out/report.html").exists()
    assert [path.name for path in Path("out/figures").iterdir()] == ["mine.txt"]
