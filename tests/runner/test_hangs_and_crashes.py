"""A fit that hangs or ends its process costs that row alone."""

import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simstudy.errors import RunError
from simstudy.runner import scheduler
from tests.workspace import WORDS, assert_same_rows

TROUBLE = """
import ctypes, re

HIGH, LOW = 2.326, -2.326  # each is passed by 1% of first values

def hang():
    re.match("(a+)+$", "a" * 99 + "b")  # C code that holds the GIL

def crash():
    ctypes.string_at(0)

def head(x):
    return x[0]

def awkward(x):
    if x[0] > HIGH:
        hang()
    if x[0] < LOW:
        crash()
    return x[0]

@simstudy.blockwise
def awkward_block(x):
    return np.array([awkward(row) for row in x])

def sleepy(x):
    tick("sleepy")
    time.sleep(0.8 * (x[0] > HIGH))
    return x[0]

def stuck(x):
    while x[0] > HIGH:
        time.sleep(1)
    return x[0]

def doomed(x):
    tick("doomed")
    os._exit(1)

def greedy(x):
    if x[0] > HIGH and os.path.exists("tight"):
        raise MemoryError
    return x[0]

def hanging_metric(estimate, truth):
    return stuck([estimate])

def importer(x):
    from importlib import import_module
    return x[0] + import_module("slow" + "_import").ZERO

@dataclass(frozen=True)
class Fragile(Shifted):
    def draw(self, rng, n):
        x = rng.normal(size=n)
        if x[0] > HIGH:
            crash()
        return x
"""
COUNT = 200
HIGH = 2.326


@pytest.fixture(autouse=True)
def trouble(workspace):
    workspace.add(TROUBLE)


def by_estimator(rows, column):
    return rows.pivot(index="replication", columns="estimator", values=column)


@pytest.mark.parametrize(
    ("estimator", "settings"),
    [
        ("awkward", {"jobs": 2}),
        ("awkward", {"jobs": 2, "backend": "dask"}),
        ("awkward_block", {"jobs": 1}),
    ],
    ids=["joblib", "dask", "block-wise, one job"],
)
def test_exactly_the_rows_that_hang_or_crash_fail(workspace, estimator, settings):
    study = {"estimators": [f"mine.{estimator}", "mine.head"], "replications": COUNT, "timeout": 0.4}
    rows = workspace.rows(**study, **settings)
    estimates, errors = by_estimator(rows, "estimate"), by_estimator(rows, "error").fillna("")
    first = estimates["head"]
    expected = np.select([first > HIGH, first < -HIGH], ["timed out after 0.4 s", "crashed its process"], "")
    assert len(set(expected)) == 3
    assert (errors[estimator].tolist(), set(errors["head"])) == (expected.tolist(), {""})
    assert estimates[estimator].dropna().equals(first[expected == ""])
    stored = set(Path("out/work").rglob("*.parquet"))
    assert_same_rows(workspace.rows(**study, **settings), rows)
    assert set(Path("out/work").rglob("*.parquet")) == stored


def test_a_longer_timeout_tries_only_the_rows_that_timed_out(workspace):
    study = {"estimators": "mine.sleepy", "replications": COUNT}
    assert workspace.rows(**study, timeout=0.2)["error"].count() > 0
    workspace.calls("sleepy")
    rows = workspace.rows(**study, timeout=30)
    assert rows["error"].count() == 0
    assert workspace.calls("sleepy") < COUNT / 10


def test_a_row_lost_to_a_metric_is_tried_again_without_it(workspace):
    study = {"estimators": "mine.head", "replications": COUNT, "timeout": 0.2}
    lost = workspace.rows(**study, metrics="mine.hanging_metric")["error"].notna()
    rows = workspace.rows(**study)
    assert (lost.any(), rows["error"].count()) == (True, 0)
    assert lost.equals(rows["estimate"] > HIGH)


def test_a_draw_that_crashes_fails_its_replication(workspace):
    done = workspace.command(
        *WORDS, "scenario=mine.Fragile", "estimators=mine.head,mine.noisy", "replications=200", "jobs=1"
    )
    assert done.returncode == 0, done.stderr
    rows = pd.read_parquet("out/replications.parquet")
    errors = by_estimator(rows, "error").dropna(how="all")
    assert set(errors.to_numpy().flat) == {"scenario: crashed its process"}
    assert len(errors) < 10


def test_an_import_is_not_charged_to_the_first_fit(workspace):
    workspace.write("slow_import.py", "import time\ntime.sleep(1)\nZERO = 0")
    workspace.add("import sys\ndef with_path(x):\n    sys.path.append('.')\n    return importer(x)")
    assert workspace.rows(estimators="mine.with_path", timeout=0.4)["error"].count() == 0


def test_a_lack_of_memory_costs_its_row_for_one_run(workspace):
    study = {"estimators": "mine.greedy", "replications": COUNT}
    Path("tight").touch()
    errors = workspace.rows(**study)["error"]
    Path("tight").unlink()
    rows = workspace.rows(**study)
    assert set(errors.dropna()) == {"ran out of memory"}
    assert errors.notna().equals(rows["estimate"] > HIGH)


def test_an_estimator_that_always_crashes_is_given_up(workspace):
    with pytest.raises(RunError, match="doomed crashed its process every time at Shifted shift=0 n=5"):
        workspace.run(estimators=["mine.doomed", "mine.head"], replications=1000, timeout=60)
    errors = by_estimator(pd.read_parquet("out/replications.parquet"), "error")
    assert workspace.calls("doomed") < 10
    assert errors["head"].count() == 0
    assert errors["doomed"].str.startswith("not run: ").sum() > 990


@pytest.mark.parametrize("backend", ["joblib", "dask"])
def test_without_a_timeout_the_others_finish_and_the_fit_is_named(workspace, monkeypatch, capsys, backend):
    monkeypatch.setattr(scheduler, "SLOW_FIT_SECONDS", 0.5)
    name_fits = scheduler.Progress.wait_for

    def interrupt_at_the_second_wait(progress, fits):
        name_fits(progress, fits)
        if fits and fits[0][1] > 1.5:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(scheduler.Progress, "wait_for", interrupt_at_the_second_wait)
    with pytest.raises(KeyboardInterrupt) as stop:
        workspace.run(estimators=["mine.stuck", "mine.mean"], replications=COUNT, jobs=2, backend=backend)
    assert "waiting for stuck at Shifted shift=0 n=5, replication " in capsys.readouterr().err
    assert stop.value.__notes__[0].startswith("Still running: stuck at Shifted shift=0 n=5, replication ")
    workspace.calls("mean")
    workspace.run(estimators="mine.mean", replications=COUNT)
    assert workspace.calls("mean") < COUNT / 10
