"""Folders that a release wrote. Never write one again: every later version must open it as it is."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import simstudy
from simstudy.cli.main import main
from simstudy.errors import ConfigError
from simstudy.store.manifest import FORMAT_VERSION

HERE = Path(__file__).parent


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    return shutil.copytree(HERE / f"format{request.param}", tmp_path / "stored")


def test_the_rows_and_their_failures_open_whole(stored):
    results = simstudy.load(stored)
    rows = results.replications
    pd.testing.assert_frame_equal(rows, pd.read_parquet(stored / "replications.parquet"))
    assert len(rows) == 4 * 3 * 12
    assert rows["error"].count() == sum(note.count for note in results.run.notes()) == 9
    assert set(results.run.curves(3).estimates) == {"EE1", "WRE"}


def test_the_summary_and_comparisons_follow_from_the_rows(stored):
    results = simstudy.load(stored)
    cell = ["scenario", "n"]
    levy = results.replications.pivot(index=[*cell, "replication"], columns="estimator", values="levy")
    means = results.summary.query("metric == 'levy' and measure == 'mean' and estimator == 'WRE'")
    assert list(means["value"]) == pytest.approx(list(levy["WRE"].groupby(cell).mean()))
    gaps = results.compare("WRE", "EE1").query("metric == 'levy'")
    assert list(gaps["difference"]) == pytest.approx(list((levy["WRE"] - levy["EE1"]).groupby(cell).mean()))


def test_a_report_can_be_written(stored):
    assert main(["report", str(stored)]) == 0
    assert "the groups overlap too little" in (stored / "report.html").read_text(encoding="utf-8")


def test_running_its_study_again_gives_the_same_rows_and_keeps_its_work(stored):
    before = simstudy.load(stored).replications
    # jobs/ holds only the state of the latest run.
    kept = [path for path in (stored / "work").rglob("*.*") if path.parent.name != "jobs"]
    work = {path.name: path.read_bytes() for path in kept}
    after = simstudy.run(stored / "config.yaml", output=stored, jobs=1, report=False).replications
    pd.testing.assert_frame_equal(after[before.columns], before, rtol=1e-6)
    assert work.items() <= {path.name: path.read_bytes() for path in stored.rglob("*.*")}.items()


def test_a_run_moves_results_of_format_1_to_a_subfolder_that_opens(tmp_path, capsys):
    folder = shutil.copytree(HERE / "format1", tmp_path / "stored")
    assert main(["report", str(folder)]) == 0
    before = simstudy.load(folder)
    simstudy.run(
        scenario="binormal", sizes=5, estimators="EE2", replications=3, output=folder, jobs=1, report=False
    )
    assert f"moved to {folder / 'format1'}" in capsys.readouterr().err
    moved = simstudy.load(folder / "format1")
    pd.testing.assert_frame_equal(moved.replications, before.replications)
    pd.testing.assert_frame_equal(moved.summary, before.summary)
    assert (folder / "format1/report.html").exists()
    assert len(simstudy.load(folder).replications) == 3
    replay = simstudy.replay(
        folder / "format1", {"scenario": "gamma", "n": 20}, estimator="EE1", replication=4
    )
    row = before.replications.query(
        "scenario == 'gamma' and n == 20 and estimator == 'EE1' and replication == 4"
    )
    assert replay.values["levy"] == pytest.approx(row["levy"].item())


def test_format_1_with_estimands_opens_and_its_plain_scenario_is_not_replayed(workspace):
    folder = shutil.copytree(HERE / "format1_estimands", workspace.path / "stored")
    workspace.edit("return self.shift\n", "return {'a': 0, 'b': 1}\n")
    stored = pd.read_parquet(folder / "summary.parquet")
    assert main(["report", str(folder)]) == 0
    summary = simstudy.load(folder).summary.query("measure != 'relative_bias'").reset_index(drop=True)
    pd.testing.assert_frame_equal(summary, stored, check_dtype=False)
    workspace.add("def both(x): return {'a': x[0], 'b': x[1]}\ndef gap(estimate, truth): return 0")
    with pytest.raises(ConfigError, match="can no longer be drawn"):
        simstudy.replay(folder, estimator="both", replication=0)
