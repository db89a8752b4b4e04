from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.errors import DataError, FolderError

CASES = Path(__file__).parent / "cases"


def values(frame, truth):
    return simstudy.summarize(frame, truth).set_index("measure")["value"]


@pytest.mark.parametrize("dropped", [[], ["df"], ["conf.low", "conf.high"]], ids=["both", "limits", "df"])
def test_students_intervals_are_used(dropped):
    assert values(pd.read_csv(CASES / "t_intervals.csv").drop(columns=dropped), 0)["coverage"] == 0.965


def test_a_truth_may_vary_by_row():
    found = values(pd.read_csv(CASES / "varying_truth.csv"), "theta")
    assert found[["bias", "coverage"]].tolist() == pytest.approx([0.002392, 0.955], abs=1e-6)


@pytest.mark.parametrize("call", [simstudy.summarize, simstudy.from_table])
def test_row_numbers_are_not_replications(call):
    with pytest.raises(DataError, match="shares no replication"):
        call(pd.read_csv(CASES / "row_numbers.csv"), 0)


@pytest.fixture
def tidy():
    """Two methods' coefficients as broom names them, with failures, and a term that only one method has."""
    rng = np.random.default_rng(0)
    levels = {"n": [10, 40], "method": ["wide", "narrow"], "dataset": range(1, 61), "term": ["x", "z"]}
    frame = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    frame["std.error"] = np.where(frame["method"] == "wide", 3, 1) / np.sqrt(frame["n"])
    frame["estimate"] = rng.normal(frame["term"] == "x", frame["std.error"])
    frame["error"] = np.where((frame["dataset"] == 7) & (frame["method"] == "wide"), "diverged", None)
    return frame.query("method == 'narrow' or term == 'x'").drop(index=0)


def test_a_table_gives_full_results(tidy):
    results = simstudy.from_table(tidy, {"x": 1, "z": 0}, by="n")
    summary = simstudy.summarize(tidy, {"x": 1, "z": 0}, by="n")
    pd.testing.assert_frame_equal(results.summary.drop(columns="scenario"), summary)
    good = tidy[tidy["error"].isna()]
    bias = summary.query("measure == 'bias'").set_index(["n", "estimand", "estimator"])["value"]
    expected = (good["estimate"] - (good["term"] == "x")).groupby([good["n"], good["term"], good["method"]])
    assert bias.to_dict() == pytest.approx(expected.mean().to_dict())
    assert set(results.ranking.query("standing == 'best'")["estimator"]) == {"narrow"}
    assert results.compare("wide", "narrow").query("measure == 'rmse'")["used"].tolist() == [58, 59]
    assert results.tests.groupby("estimand")["null_holds"].all().to_dict() == {"x": False, "z": True}
    assert "narrow" in repr(results)
    assert simstudy.plots.zip_plot(results) is not None


def test_a_written_table_opens_and_is_reported_like_a_run(tidy, tmp_path):
    options = {"truth": {"x": 1, "z": 0}, "by": "n", "alpha": 0.01, "losses": "cost"}
    tidy["cost"] = tidy["estimate"].abs()
    simstudy.from_table(tidy, **options, output=tmp_path / "out")
    assert "diverged" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    stored, in_memory = (
        each.summary.sort_values(["n", "estimand", "estimator", "measure"], ignore_index=True)
        for each in (simstudy.load(tmp_path / "out"), simstudy.from_table(tidy, **options))
    )
    pd.testing.assert_frame_equal(stored, in_memory, check_dtype=False)


def test_a_runs_own_rows_give_its_summary_and_its_folder_is_safe(workspace):
    results = workspace.run(estimators=["mine.mean", "mine.median"], sizes=[5, 9])
    again = simstudy.from_table(results.replications, by=["scenario", "shift", "n"])
    pd.testing.assert_frame_equal(again.summary, results.summary, check_dtype=False)
    with pytest.raises(FolderError, match="holds a study's results"):
        simstudy.from_table(results.replications, by="n", output="out")


def test_each_term_has_its_own_loss(tidy):
    summary = simstudy.summarize(tidy.assign(cost=tidy["term"] == "z"), by="n", losses="cost")
    means = summary.query("metric == 'cost' and measure == 'mean'")
    assert means.groupby("estimand")["value"].mean().to_dict() == {"x": 0, "z": 1}
