"""Folders that a release wrote. Never write one again: every later version must open it as it is."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import simstudy
from simstudy.cli.main import main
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
    work = {path: path.read_bytes() for path in (stored / "work").iterdir()}
    after = simstudy.run(stored / "config.yaml", output=stored, jobs=1, report=False).replications
    pd.testing.assert_frame_equal(after, before, rtol=1e-6)
    assert all(path.read_bytes().startswith(data) for path, data in work.items())
