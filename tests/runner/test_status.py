"""Looking at a study that is running, or was stopped."""

import dataclasses
import time
from pathlib import Path

import pytest

import simstudy
from simstudy.cli.main import main
from simstudy.errors import FolderError
from simstudy.runner import scheduler, task
from simstudy.runner.status import status
from simstudy.store.jobs import RUNNING, SILENT_SECONDS, read_jobs
from tests.workspace import WORDS, wait_for

PICKY = """
def picky(x):
    time.sleep(0.002 * os.path.exists("pause"))
    if x[0] > 1:
        raise ValueError("too high")
    return x[0]
"""


def stop_after(monkeypatch, rows):
    advance = scheduler.Progress.advance

    def stopping(progress, count):
        advance(progress, count)
        if progress.rows >= rows:
            raise KeyboardInterrupt

    monkeypatch.setattr(scheduler.Progress, "advance", stopping)
    monkeypatch.setattr(task, "TASK_SECONDS", 0.02)


def test_a_running_study_and_then_a_killed_one(workspace, capsys):
    workspace.add(PICKY)
    workspace.run()
    Path("pause").touch()
    run = workspace.start(*WORDS, "estimators=mine.picky", "replications=100000", "jobs=1")
    try:
        wait_for(lambda: "ValueError: too high" in status(Path("out")))
        Path("mine.py").rename("hidden.py")
        assert "paper: running for" in status(Path("out"))
        with pytest.warns(UserWarning, match="is running. These are an earlier run's"):
            assert set(simstudy.load("out").replications["estimator"]) == {"mean"}
        assert (main(["report", "out"]), main(["prune", "out", "--yes"])) == (2, 2)
        assert capsys.readouterr().err.count("is running") == 2
        early = simstudy.load("out", partial=True)
        assert "partial: the study is running" in early.run.manifest.cautions[0]
    finally:
        run.kill()
        run.communicate()
    assert "paper: stopped. To go on: simstudy run" in workspace.command("status", "out").stdout
    Path("hidden.py").rename("mine.py")
    Path("pause").unlink()
    whole = workspace.run(estimators="mine.picky", replications=len(early.replications), output="whole")
    assert early.replications.equals(whole.replications)
    assert early.summary.equals(whole.summary)


def test_an_early_look_covers_every_cell_and_counts_no_untried_row(workspace, monkeypatch):
    workspace.add("def brief(x):\n    time.sleep(0.0002)\n    return x[0]")
    stop_after(monkeypatch, 2000)
    with pytest.raises(KeyboardInterrupt):
        workspace.run(estimators=["mine.brief", "mine.noisy"], sizes=list(range(5, 15)), replications=10**6)
    with pytest.raises(FolderError, match="was stopped before it finished"):
        simstudy.load("out")
    early = simstudy.load("out", partial=True)
    counts = early.replications.groupby("n").size()
    assert (len(counts), counts.min() >= 40) == (10, True)
    assert f"{counts.sum():,} of 20,000,000 fits are done" in status(Path("out"))
    rates = early.summary.query("measure == 'failure_rate'")
    assert (set(rates["value"]), rates["attempted"].sum()) == ({0}, counts.sum())


@pytest.mark.parametrize("settings", [{}, {"precision": 0.001}], ids=["fixed", "precision"])
def test_a_look_before_most_cells_have_begun(workspace, monkeypatch, settings):
    Path("pause").touch()
    stop_after(monkeypatch, 1)
    with pytest.raises(KeyboardInterrupt):
        workspace.run(estimators=["mine.slow", "mine.noisy"], sizes=[5, 6, 7], **settings)
    early = simstudy.load("out", partial=True)
    assert set(early.replications["n"]) == {5}
    assert not (early.summary.query("measure == 'failure_rate'")["value"] > 0).any()
    assert "slow" in repr(early)


def test_a_finished_study(workspace):
    results = workspace.run()
    assert status(Path("out")) == "study: finished, with 30 fits."
    assert simstudy.load("out", partial=True).replications.equals(results.replications)


@pytest.mark.parametrize(("silence", "running"), [(0, True), (SILENT_SECONDS + 1, False)])
def test_a_job_on_another_machine_runs_while_it_reports(workspace, silence, running):
    workspace.run()
    (job,) = read_jobs(Path("out"))
    dataclasses.replace(job, host="node7", state=RUNNING, updated=time.time() - silence).write(Path("out"))
    assert ("running for" in status(Path("out"))) == running
