"""Stored rows are checked by observation, so that no change outside the code is served an old result."""

import gzip
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.errors import ConfigError
from tests.workspace import REPEATS, assert_same_rows

OFFSET = """
def offset(name):
    return float(os.environ.get("OFFSET_" + name.upper(), 0))

def moved(x):
    tick("moved")
    return x.mean() + offset("fit")

def gap(estimate, truth):
    return abs(estimate - truth) + offset("metric")

class Moving(Shifted):
    def draw(self, rng, n):
        return rng.normal(size=n) + offset(f"data{n}")
"""
MOVED = {"scenario": "mine.Moving", "estimators": ["mine.moved", "mine.median"], "metrics": ["mine.gap"]}


@pytest.fixture
def moving(workspace):
    workspace.add(OFFSET)
    return workspace


def assert_as_if_new(workspace, **study):
    shutil.rmtree("fresh", ignore_errors=True)
    workspace.run(**study, output="fresh")
    assert_same_rows("out", "fresh")


@pytest.mark.parametrize(("replications", "checked"), [(30, 1), (1000, 10)])
def test_one_fit_in_a_hundred_is_checked(workspace, replications, checked):
    workspace.run(replications=replications)
    workspace.calls("mean")
    workspace.run(replications=replications)
    assert workspace.calls("mean") == checked


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_variable_with_a_computed_name_is_noticed(moving, monkeypatch, capsys, jobs):
    before = moving.rows(**MOVED)
    moving.calls("moved"), moving.calls("median")
    monkeypatch.setenv("OFFSET_FIT", "1")
    after = moving.rows(**MOVED, jobs=jobs)
    assert (
        "The estimator moved no longer gives what is stored at Moving shift=0 n=5" in capsys.readouterr().err
    )
    assert (moving.calls("moved"), moving.calls("median")) == (1 + REPEATS + 30 + 1, 1)
    np.testing.assert_allclose(after["estimate"] - before["estimate"], [1] * 30 + [0] * 30, atol=1e-12)


def test_superseded_rows_never_serve_again_in_any_design(moving, monkeypatch):
    moving.run(**MOVED, sizes=[5, 6], replications=60)
    monkeypatch.setenv("OFFSET_FIT", "1")
    moving.run(**MOVED)
    moving.calls("moved")
    moving.run(**MOVED, sizes=[5, 6], replications=60)
    assert moving.calls("moved") == 1 + 90 + 1
    assert_as_if_new(moving, **MOVED, sizes=[5, 6], replications=60)


def test_a_metric_that_differs_is_measured_again_without_new_fits(moving, monkeypatch, capsys):
    moving.run(**MOVED)
    monkeypatch.setenv("OFFSET_METRIC", "1")
    moving.calls("moved")
    moving.run(**MOVED)
    assert capsys.readouterr().err.count("The metric gap no longer gives") == 1
    assert moving.calls("moved") == 1 + REPEATS
    moving.run(**MOVED)
    assert "no longer" not in capsys.readouterr().err
    assert_as_if_new(moving, **MOVED)


@pytest.mark.parametrize("size", [2, 7, 11])
def test_other_data_in_one_cell_are_noticed_and_only_it_is_fitted_again(moving, monkeypatch, capsys, size):
    study = MOVED | {"sizes": list(range(2, 12)), "replications": 10}
    moving.run(**study)
    monkeypatch.setenv(f"OFFSET_DATA{size}", "1")
    moving.calls("median")
    moving.run(**study)
    assert "The scenario Moving no longer gives" in capsys.readouterr().err
    assert moving.calls("median") == 10 + 10 + 1
    assert_as_if_new(moving, **study)


def test_an_estimator_is_checked_though_its_scenario_was_edited(moving, monkeypatch):
    moving.run(**MOVED)
    monkeypatch.setenv("OFFSET_FIT", "1")
    moving.edit("rng.normal(size=n) +", "0 + rng.normal(size=n) +")
    moving.run(**MOVED)
    assert_as_if_new(moving, **MOVED)


def test_a_curve_that_differs_is_blamed_on_its_estimator(moving, monkeypatch, capsys):
    moving.add("def curve(x, y): return lambda t: t ** (1 + offset('fit'))")
    study = {"scenario": "binormal", "scenario.mu": 1, "estimators": ["mine.curve", "EE1"], "metrics": "auc"}
    moving.run(**study)
    monkeypatch.setenv("OFFSET_FIT", "1")
    np.testing.assert_allclose(moving.rows(**study)["auc"][:30], 1 / 3, atol=1e-4)
    assert "The estimator curve no longer gives" in capsys.readouterr().err


def test_the_last_bits_may_differ(moving, monkeypatch):
    before = moving.rows(**MOVED)
    for name in ("FIT", "METRIC", "DATA5"):
        monkeypatch.setenv(f"OFFSET_{name}", "1e-14")
    assert_same_rows(moving.rows(**MOVED), before)


def test_the_check_runs_in_the_workers(workspace):
    workspace.add("def where(x): tick(os.getpid()); return 0")
    for _ in range(2):
        workspace.run(estimators=["mine.where"], jobs=2)
    assert workspace.calls(os.getpid()) == 0
    assert sum(path.stat().st_size for path in Path().glob("*.calls")) == 30 + 1 + 1


def test_built_in_methods_are_checked_only_on_another_machine(workspace, monkeypatch):
    from simstudy.runner.scheduler import Scheduler

    reruns, rerun = [], Scheduler.rerun
    monkeypatch.setattr(Scheduler, "rerun", lambda *arguments: reruns.append(1) or rerun(*arguments))
    study = {"scenario": "binormal", "scenario.mu": 1, "estimators": ["EE1"]}
    workspace.run(**study), workspace.run(**study)
    assert not reruns
    monkeypatch.setattr("platform.machine", lambda: "another")
    workspace.run(**study)
    assert len(reruns) == 1


def set_table(value):
    with closing(sqlite3.connect("weights.db")) as database, database:
        database.execute("create table if not exists weights (value)")
        database.execute("delete from weights")
        database.execute("insert into weights values (?)", [value])


def write_inputs(value):
    set_table(value)
    Path("w5.txt").write_text(f"{value}\n")
    Path("w.gz").write_bytes(gzip.compress(str(value).encode()))
    Path("names.json").write_text(json.dumps(["w5.txt"]))
    Path("w.csv").write_text(f"w\n{value}\n")
    Path("script.py").write_text(f"print({value})")
    np.save("w.npy", value)
    pd.DataFrame({"w": [value]}).to_excel("w.xlsx")


READERS = {
    "SQLite": "sqlite3.connect('weights.db').execute('select value from weights').fetchone()[0]",
    "ExcelFile": "pd.ExcelFile('w.xlsx').parse()['w'][0]",
    "Path.open": "Path(f'w{len(x)}.txt').open().read()",
    "gzip": "gzip.open('w.gz').read()",
    "load": "load('w.npy')",
    "named in JSON": "np.loadtxt(json.load(open('names.json'))[0])",
    "cached": "cached()",
    "script": "subprocess.check_output([sys.executable, '-S', 'script.py'])",
}
READING = """
import functools, gzip, json, sqlite3, subprocess, sys
from pathlib import Path
import pandas as pd
from numpy import load

@functools.cache
def cached(): return np.loadtxt("w5.txt")
"""


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_a_changed_file_is_noticed_though_few_rows_depend_on_it(workspace, capsys, read):
    workspace.add(f"{READING}\ndef reads(x): return float({read}) if x[0] > 0.8 else 0")
    for value in (1, 2, 1):
        write_inputs(value)
        assert set(workspace.rows(estimators=["mine.reads", "mine.mean"])["estimate"][:30]) == {0, value}
    assert capsys.readouterr().err.count("which has changed: all its rows are computed again") == 2
    workspace.run(estimators=["mine.reads"])
    assert "Nothing to compute" in capsys.readouterr().err
    assert workspace.calls("mean") == 30 + 3


def test_a_file_that_compiled_code_opens_is_noticed(workspace):
    pytest.importorskip("polars")
    workspace.add("import polars as pl\ndef reads(x): return pl.scan_csv('w.csv').collect()['w'][0]")
    for value in (1, 2):
        write_inputs(value)
        assert set(workspace.rows(estimators=["mine.reads"])["estimate"]) == {value}


def test_a_file_that_a_scenario_reads_when_it_is_made_is_watched(workspace, capsys):
    workspace.add("""
        class Resampled:
            def __init__(self): self.pilot = np.loadtxt("pilot.txt")
            def draw(self, rng, n): return rng.choice(self.pilot, n)
    """)
    pilot = np.arange(100.0)
    for pilot[0] in (0, 1000):
        np.savetxt("pilot.txt", pilot)
        workspace.run(scenario="mine.Resampled", replications=90)
    assert "pilot.txt, which has changed" in capsys.readouterr().err
    assert_as_if_new(workspace, scenario="mine.Resampled", replications=90)


def test_the_file_of_a_pilot_is_watched(workspace):
    study = {
        "scenario": {"_target_": "pilot", "file": "d.csv", "score": "s", "label": "y"},
        "estimators": "EE1",
    }
    for highest in (5, 0):
        workspace.write("d.csv", f"s,y\n1,0\n2,0\n3,0\n2.5,1\n4,1\n{highest},1\n")
        workspace.run(**study)
    assert_as_if_new(workspace, **study)


def test_a_file_that_a_shared_step_reads_counts_for_all_its_callers(workspace):
    workspace.add("""
        @simstudy.shared
        def step(x): return np.loadtxt("w5.txt") if x[0] > 0.8 else 0
        def one(x): return step(x)
        def two(x): return step(x) + 0
    """)
    for value in (1, 2):
        write_inputs(value)
        assert set(workspace.rows(estimators=["mine.one", "mine.two"])["estimate"]) == {0, value}


def test_a_file_of_a_metric_costs_no_fits(workspace):
    workspace.add("def weighted(estimate, truth): return estimate * np.loadtxt('w5.txt')")
    for value in (1, 2):
        write_inputs(value)
        rows = workspace.rows(metrics=["mine.weighted"])
        assert list(rows["weighted"]) == list(value * rows["estimate"])
    assert workspace.calls("mean") == 30 + 1 + 1


def test_what_the_code_writes_itself_is_no_input(workspace, capsys):
    workspace.add("def scratch(x):\n np.savetxt('scratch.txt', x)\n return np.loadtxt('scratch.txt').mean()")
    workspace.run(estimators=["mine.scratch"])
    Path("scratch.txt").write_text("9")
    workspace.run(estimators=["mine.scratch"])
    assert "Nothing to compute" in capsys.readouterr().err


def test_rows_are_kept_while_their_input_is_out_of_reach(workspace, capsys):
    workspace.add("def reads(x): return np.loadtxt('w5.txt')")
    write_inputs(1)
    study = {"estimators": ["mine.reads"], "metrics": {"double": lambda estimate: 2 * estimate}}
    before = workspace.rows(**study)
    Path("w5.txt").unlink()
    assert_same_rows(workspace.rows(**study), before)
    assert "kept unverified" in capsys.readouterr().err


def test_an_upgrade_of_a_librarys_own_dependency_is_noticed(workspace, monkeypatch):
    workspace.write("site-packages/outer.py", "import inner\ndef fit(x): return inner.VALUE")
    monkeypatch.setenv("PYTHONPATH", str(workspace.path / "site-packages"), prepend=os.pathsep)
    for value in (1, 22):
        workspace.write("site-packages/inner.py", f"VALUE = {value}")
        workspace.command(
            "run",
            "scenario=mine.Shifted",
            "sizes=5",
            "estimators=outer.fit",
            "report=false",
            "output=out",
            "jobs=1",
        )
        assert set(simstudy.load("out").replications["estimate"]) == {value}


def test_an_upgrade_of_numpy_is_named_and_reuse_keeps_the_rows(workspace, monkeypatch, capsys):
    workspace.run()
    shutil.copytree("out", "copy")
    old = np.__version__
    monkeypatch.setattr(np, "__version__", "9.0.0")
    workspace.run()
    said = capsys.readouterr().err
    assert f"NumPy has changed from {old} to 9.0.0" in said
    assert "The scenario" not in said
    workspace.calls("mean")
    workspace.run(output="copy", reuse=["Shifted", "mean"])
    assert workspace.calls("mean") == 1


def test_reuse_keeps_the_rows_of_an_edit_that_changes_nothing(moving, capsys):
    before = moving.rows(**MOVED)
    for old, new, name in [
        ('tick("moved")', 'tick("moved"); print(end="")', "moved"),
        ('print(end="")', 'print("", end="")', "mine.moved"),
        ("return abs(", "return 0 + abs(", "gap"),
        ("rng.normal(size=n) +", "0 + rng.normal(size=n) +", "Moving"),
        ('print("", end="")', "id(x)", "moved"),
    ]:
        moving.edit(old, new)
        moving.calls("moved")
        for reuse in (name, None):
            results = moving.run(**MOVED, reuse=reuse)
            assert moving.calls("moved") == 1
            assert "Nothing to compute" in capsys.readouterr().err
            assert any(
                f"reuse={name.removeprefix('mine.')}" in each for each in results.run.manifest.cautions
            )
    assert len(results.run.manifest.cautions) == 3
    assert_same_rows(results.replications, before)


def test_reuse_adds_to_what_the_edited_code_has_made_already(workspace):
    workspace.run(replications=50)
    workspace.edit('tick("mean")', 'tick("mean"); print(end="")')
    workspace.run(replications=10)
    workspace.calls("mean")
    workspace.run(replications=60, reuse="mean")
    assert workspace.calls("mean") == 1 + 10 + 1


def test_reuse_is_refused_for_an_edit_that_changes_the_results(workspace, capsys):
    before = workspace.rows()
    workspace.edit("return x.mean()\n", "return x.mean() + 1\n")
    results = workspace.run(reuse="mean")
    assert "reuse=mean is refused" in capsys.readouterr().err
    np.testing.assert_allclose(results.replications["estimate"], before["estimate"] + 1)
    assert results.run.manifest.cautions == []
    workspace.edit("return x.mean() + 1\n", "return x.mean()\n")
    workspace.calls("mean")
    assert_same_rows(workspace.rows(), before)
    assert workspace.calls("mean") == 1


def test_reuse_excuses_a_changed_file_once(workspace, capsys):
    workspace.add("def reads(x): tick('reads'); return np.loadtxt('w.txt')")
    for text, reuse, calls, value in [("1", None, 31, 1), ("1 # one", "reads", 1, 1), ("2", "reads", 36, 2)]:
        Path("w.txt").write_text(text)
        assert set(workspace.rows(estimators=["mine.reads"], reuse=reuse)["estimate"]) == {value}
        assert workspace.calls("reads") == calls
        workspace.run(estimators=["mine.reads"])
        assert workspace.calls("reads") == 1


def test_reuse_of_an_unknown_name_is_refused(workspace):
    with pytest.raises(ConfigError, match=r"reuse names 'maen'.*mean"):
        workspace.run(reuse="maen")
    assert workspace.calls("mean") == 0
