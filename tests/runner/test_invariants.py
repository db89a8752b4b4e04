"""A replication's data and result depend on the seed, the cell and its number alone."""

import subprocess
import sys
from dataclasses import dataclass
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simstudy
from simstudy.runner import task
from simstudy.scenarios.binormal import Binormal
from tests.workspace import assert_same_rows

PRODUCT = """
WEIGHTS = np.random.default_rng(0).normal(size=(200, 64))

@simstudy.blockwise
def product(x):
    return (x @ WEIGHTS).sum(axis=1)

@simstudy.blockwise(max_rows=7)
def noisy_block(x, rng):
    assert len(x) <= 7
    return x.mean(axis=1) + [each.normal() for each in rng]
"""


def test_the_papers_study_is_the_same_for_one_and_two_jobs(workspace):
    for jobs in (1, 2):
        simstudy.run("paper", replications=30, jobs=jobs, output=f"jobs{jobs}", report=False)
    assert_same_rows("jobs1", "jobs2")


def test_rows_do_not_depend_on_the_count_the_slices_or_the_workers(workspace, monkeypatch):
    workspace.add(PRODUCT)
    study = {"sizes": [200], "estimators": ["mine.product", "mine.noisy", "mine.noisy_block"]}
    whole = workspace.rows(**study, replications=300, output="whole", jobs=2)
    monkeypatch.setattr(task, "TASK_SECONDS", 0)
    for count in (7, 33, 300):
        assert_same_rows(workspace.rows(**study, replications=count), whole.query("replication < @count"))


def test_rows_do_not_depend_on_the_other_cells_or_estimators(workspace):
    alone = workspace.rows(**{"scenario.shift": 1}, estimators=["mine.noisy"], output="alone")
    among = workspace.rows(
        **{"scenario.shift": [2, 1.0]}, sizes=[9, 5], estimators=["mine.mean", "mine.noisy"]
    )
    assert_same_rows(alone, among.query("shift == 1 and n == 5 and estimator == 'noisy'"))


def test_a_built_in_scenario_is_one_cell_by_name_or_by_class(workspace):
    by_name = workspace.rows(scenario={"_target_": "binormal", "mu": 1}, estimators=["EE1"], output="name")
    assert_same_rows(by_name, workspace.rows(scenario=Binormal(mu=1.0, sigma=1), estimators=["EE1"]))


def test_the_data_do_not_depend_on_the_scenarios_code(workspace):
    before = workspace.rows()
    workspace.edit("return rng.normal(self.shift, 1, n)", "return self.shift + rng.standard_normal(n)")
    assert_same_rows(before, workspace.rows())


def test_cells_seeds_and_estimators_have_independent_streams(workspace):
    workspace.add("def own(x, rng): return rng.normal()")
    estimators = ["mine.mean", "mine.own", {"name": "other", "_target_": "mine.own"}]
    study = {"scenario.shift": [0, 1e-9], "sizes": [1], "estimators": estimators, "replications": 2000}
    rows = pd.concat([workspace.rows(**study, seed=seed).assign(seed=seed) for seed in (0, 1)])
    columns = rows.pivot(index="replication", columns=["seed", "shift", "estimator"], values="estimate")
    assert columns.stack([0, 1, 2], future_stack=True).is_unique
    assert np.abs(columns.corr().to_numpy() - np.eye(12)).max() < 0.09
    assert stats.kstest(columns.to_numpy().ravel(), "norm").pvalue > 0.001


@dataclass(frozen=True)
class Kinds:
    kind: str

    def draw(self, rng, n):
        values = rng.normal(size=n)
        return {
            "array": values,
            "list": list(values),
            "frame": pd.DataFrame({"v": values}),
            "dict": {"v": values},
        }[self.kind]


def first(data):
    return (data if isinstance(data, list | np.ndarray) else data["v"])[0]


def vandal(data):
    data[0 if isinstance(data, list | np.ndarray) else "v"] *= 0
    return 0


@pytest.mark.parametrize("kind", ["array", "list", "frame", "dict"])
def test_no_estimator_can_alter_what_another_sees(workspace, kind):
    rows = workspace.rows(scenario=Kinds(kind), estimators=[vandal, first])
    assert rows["error"].isna().all()
    assert_same_rows(
        rows.query("estimator == 'first'"),
        workspace.rows(scenario=Kinds(kind), estimators=[first], output="b"),
    )


def test_a_script_with_no_main_guard_runs_its_own_functions_on_workers(workspace):
    workspace.write(
        "script.py",
        """
        import mine, simstudy
        SCALE = 2
        for backend in ("joblib", "dask"):
            simstudy.run(
                scenario=mine.Shifted(shift=[0, 1]), sizes=5, estimators={"twice": lambda x: SCALE * x[0]},
                replications=20, jobs=2, backend=backend, output=backend, report=False,
            )
        """,
    )
    subprocess.run([sys.executable, "script.py"], check=True, timeout=300)
    assert_same_rows("joblib", "dask")
    assert simstudy.load("dask").replications["estimate"].notna().sum() == 40


@pytest.mark.parametrize("scenario", ["binormal", "rounded"])
def test_joining_blocks_changes_no_bit(workspace, monkeypatch, scenario):
    estimators = ["EE1", "EE2", "EE3", "EE4", "EE5", "EE", "WRE", "delong", "delong_logit", "delong_adjusted"]
    study = {"scenario": scenario, "sizes": [[9, 14]], "estimators": estimators, "replications": 1100}
    joining = Mock(wraps=task.draw_blocks)
    monkeypatch.setattr(task, "draw_blocks", joining)
    monkeypatch.setattr(task, "CHUNK_SECONDS", 1e9)
    joined = workspace.rows(**study, output="joined")
    assert joining.called
    monkeypatch.setattr(task, "JOINED_BYTES", 0)
    assert_same_rows(workspace.rows(**study), joined)
