"""Code that keeps state, or has random numbers of its own, gives the same rows wherever it runs."""

import gc
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import simstudy
from simstudy.errors import ConfigError
from simstudy.runner import task
from tests.workspace import assert_same_rows

RANDOM = """
import random
from scipy import stats

SEEDED, UNSEEDED = np.random.default_rng(0), np.random.default_rng()
LEGACY, PYTHONS, FROZEN = np.random.RandomState(0), random.Random(0), stats.norm()

def numpys(x): return np.random.normal()
def scipys(x): return FROZEN.rvs()
def pythons(x): return random.gauss(0, 1)
def seeded(x): return SEEDED.normal()
def unseeded(x): return UNSEEDED.normal()
def others(x): return (LEGACY.normal() + PYTHONS.gauss(0, 1)) / 2**0.5

@simstudy.blockwise
def block(x): return np.random.normal(size=len(x))

class Holder:
    def __init__(self): self.generator = np.random.default_rng()
    def __call__(self, x): return self.generator.normal()

def jitter(estimate, truth): return (estimate - truth) * np.random.normal() * SEEDED.normal()
"""
NAMES = ["numpys", "scipys", "pythons", "seeded", "unseeded", "others", "block", "Holder"]


def test_generators_other_than_rng_get_a_stream_for_each_replication(workspace, monkeypatch, capsys):
    workspace.add(RANDOM)
    study = {"estimators": [f"mine.{name}" for name in NAMES], "metrics": ["mine.jitter"]}
    whole = workspace.rows(**study, replications=300, jobs=2, output="whole")
    assert whole["estimate"].is_unique
    assert np.abs(whole.groupby("estimator")["estimate"].std() - 1).max() < 0.15
    monkeypatch.setattr(task, "TASK_SECONDS", 0)
    for count in (7, 33):
        assert_same_rows(workspace.rows(**study, replications=count), whole.query("replication < @count"))
    assert "has changed" not in capsys.readouterr().err
    for row in whole.query("replication == 123").itertuples():
        again = simstudy.replay("whole", estimator=row.estimator, replication=123)
        assert again.values == {"estimate": row.estimate, "jitter": row.jitter}


def test_the_callers_generators_are_left_as_they_were(workspace):
    own = np.random.default_rng(1)
    random.seed(1)
    workspace.run(estimators={"f": lambda x: own.random() + random.random()})
    assert (own.random(), random.random()) == (np.random.default_rng(1).random(), random.Random(1).random())


def test_a_curve_is_measured_before_its_estimator_is_fitted_again(workspace):
    class Model:
        def __call__(self, x, y):
            self.power = np.exp(x[0])
            return self.predict

        def predict(self, t):
            return t**self.power

    study = {"scenario": "binormal", "scenario.mu": 1, "metrics": ["auc"]}
    rows = workspace.rows(
        **study, estimators={"kept": Model, "pure": lambda x, y: lambda t: t ** np.exp(x[0])}
    )
    areas = rows.pivot(index="replication", columns="estimator", values="auc")
    assert list(areas["kept"]) == list(areas["pure"])


def test_a_dict_of_estimands_may_be_filled_again(workspace):
    workspace.edit("return self.shift\n", "return {'a': 0}\n")
    workspace.add("OUT = {'a': {}}\ndef refills(x): OUT['a']['estimate'] = x[0]; return OUT")
    rows = workspace.rows(estimators={"fresh": lambda x: {"a": x[0]}})
    assert list(workspace.rows(estimators=["mine.refills"])["estimate"]) == list(rows["estimate"])


@pytest.mark.parametrize(
    ("start", "draw"),
    [
        ("np.arange(99.0)", "rng.shuffle(self.x); return self.x[:n]"),
        ("np.empty(5)", "return rng.random(out=self.x)"),
        ("np.random.normal(size=5)", "return self.x + rng.normal(size=n)"),
    ],
)
def test_a_scenario_whose_data_depend_on_more_than_its_stream_is_refused(workspace, start, draw):
    workspace.add(f"class S:\n def __init__(self): self.x = {start}\n def draw(self, rng, n): {draw}")
    with pytest.raises(ConfigError, match="different data from the same stream"):
        workspace.run(scenario="mine.S")


def test_a_truth_that_is_simulated_without_a_seed_is_refused(workspace):
    workspace.edit("return self.shift\n", "return np.random.normal(self.shift, 1, 1000).mean()\n")
    with pytest.raises(ConfigError, match="truth differs each time"):
        workspace.run()


HELPERS = """
import functools

K = WIDTH = 0

def width(): return WIDTH

@functools.cache
def cached(): return K
"""
SCRIPT = """
import functools
import pandas as pd
import helpers, mine, simstudy

helpers.K = CUT = 3

@functools.lru_cache
def factorial(n): return n * factorial(n - 1) if n else CUT

def cached(x): return factorial(3)
def patched(x): return helpers.cached()
def in_text(x): return len(pd.DataFrame({"v": range(10)}).query("v > @LIMIT"))

def late(x):
    from helpers import K
    return K

def sets(x):
    helpers.WIDTH = 7
    return helpers.width()

LIMIT = 4
for jobs in (1, 2):
    helpers.WIDTH = 0
    rows = simstudy.run(
        scenario=mine.Shifted, sizes=5, estimators=[cached, patched, in_text, late, sets], replications=1,
        jobs=jobs, output=f"jobs{jobs}", report=False,
    ).replications
    assert list(rows["estimate"]) == [18, 3, 5, 3, 7], rows
"""


def test_workers_run_the_code_as_it_is_in_the_callers_memory(workspace):
    workspace.write("helpers.py", HELPERS)
    workspace.write("script.py", SCRIPT)
    subprocess.run([sys.executable, "script.py"], check=True, timeout=300)


def test_a_cache_filled_before_an_edit_is_not_used(workspace):
    notebook = {"__name__": "__main__"}
    exec("import functools\n@functools.cache\ndef cached(): return K\ndef f(x): return cached()", notebook)
    for notebook["K"] in (1, 2):
        assert set(workspace.rows(estimators=[notebook["f"]])["estimate"]) == {notebook["K"]}


def test_a_run_leaves_the_garbage_collector_as_it_was(workspace):
    before = gc.get_threshold()
    gc.set_threshold(*before[:2], 0)
    gc.freeze()
    try:
        workspace.run()
        assert gc.get_threshold() == (*before[:2], 0)
        assert gc.get_freeze_count() > 0
    finally:
        gc.unfreeze()
        gc.set_threshold(*before)


def test_a_command_closes_the_files_that_users_code_left_open(workspace):
    workspace.add("LOG = open('log.txt', 'w')\ndef logged(x): return LOG.write('called') * x.mean()")
    workspace.command("check", "mine.logged")
    assert "called" in Path("log.txt").read_text()
