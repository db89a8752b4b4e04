"""A shared step runs once a replication, and every estimator gets the same from it."""

import time
import tracemalloc
import warnings
from collections import OrderedDict
from dataclasses import dataclass
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import simstudy
from estimators.functional import projection
from tests.workspace import assert_same_rows

CODE = """
@simstudy.shared
def imputed(x, rng, scale=1.0):
    tick("step")
    noise = np.array([[each.normal()] for each in rng]) if isinstance(rng, list) else rng.normal()
    return [x + scale * noise]

def vandal(x):
    (filled,) = imputed(x)
    first = filled[..., 0].copy()
    filled *= 0
    return first

def by_default(x): return imputed(x, scale=1.0)[0][..., 0]
def by_name(x): return imputed(x=x)[0][..., 0]

block = simstudy.blockwise(lambda x: vandal(x))
same_block = simstudy.blockwise(lambda x: by_name(x))
short_block = simstudy.blockwise(max_rows=3)(lambda x: by_name(x))
"""


@dataclass(slots=True)
class Held:
    values: list


def by_estimator(rows):
    return rows.pivot(index="replication", columns="estimator", values="estimate")


def test_three_estimators_see_one_random_imputation_computed_once(workspace):
    workspace.add(CODE)
    three = workspace.rows(
        estimators=["mine.vandal", "mine.by_default", "mine.by_name"], replications=200, jobs=2
    )
    assert workspace.calls("step") == pytest.approx(200, abs=10)
    values = by_estimator(three)
    assert (values.nunique(axis=1) == 1).all()
    assert values["vandal"].std() == pytest.approx(2**0.5, abs=0.25)
    alone = workspace.rows(estimators=["mine.by_name"], replications=200, output="alone")
    assert_same_rows(alone, three.query("estimator == 'by_name'"))


def test_blockwise_code_gets_the_streams_of_plain_code(workspace):
    workspace.add(CODE)
    names = ["block", "same_block", "short_block", "vandal"]
    rows = workspace.rows(estimators=[{"name": name, "_target_": f"mine.{name}"} for name in names])
    assert rows["error"].isna().all()
    assert (by_estimator(rows).nunique(axis=1) == 1).all()


@pytest.mark.parametrize(
    "wrap",
    [
        pytest.param(np.array, id="array"),
        pytest.param(pd.Series, id="Series"),
        pytest.param(lambda x: pd.DataFrame({"x": x, "g": "a"}), id="frame"),
        pytest.param(np.ma.array, id="masked array"),
        pytest.param(lambda x: OrderedDict(x=x), id="a kind of dict"),
        pytest.param(lambda x: Held(x.tolist()), id="dataclass"),
        pytest.param(lambda x: SimpleNamespace(x=x), id="object with an array"),
    ],
)
def test_other_arguments_get_another_result_and_another_stream(workspace, wrap):
    noise = simstudy.shared(lambda data, rng, k=0: rng.normal())
    estimators = {
        "same": lambda x: noise(wrap(x)) - noise(wrap(x.copy())),
        "data": lambda x: noise(wrap(x)) - noise(wrap(x + 1)),
        "option": lambda x: noise(wrap(x)) - noise(wrap(x), k=1),
    }
    assert (by_estimator(workspace.rows(estimators=estimators)) != 0).sum().to_dict() == {
        "same": 0,
        "data": 30,
        "option": 30,
    }


def test_numpys_global_generator_does_not_depend_on_who_ran_the_step(workspace):
    step = simstudy.shared(lambda x: np.random.normal())  # noqa: NPY002

    def second(x):
        return step(x) + np.random.normal()  # noqa: NPY002

    both = workspace.rows(estimators={"first": step, "second": second})
    assert_same_rows(both.query("estimator == 'second'"), workspace.rows(estimators=[second], output="alone"))


def test_each_caller_gets_the_steps_failure_warning_and_time(workspace):
    @simstudy.shared
    def step(x):
        time.sleep(0.004)
        warnings.warn("careful", stacklevel=1)
        assert x[0] > 0, "low"
        return x[0]

    results = workspace.run(
        estimators={"a": lambda x: step(x), "b": lambda x: step(x) + 1, "c": lambda x: x[0]}
    )
    rows = results.replications.set_index(["estimator", "replication"])
    for name in "ab":
        assert rows.loc[name, "error"].notna().equals(rows.loc["c", "estimate"] <= 0)
        assert set(rows.loc[name, "warning"]) == {"UserWarning: careful"}
    assert (results.run.seconds().query("estimator != 'c'")["seconds"] >= 0.004).all()


@pytest.mark.parametrize("scenario", ["mine.Shifted", "dependence"], ids=["plain", "block-wise"])
def test_memory_does_not_grow_with_the_replications(workspace, scenario):
    step = simstudy.shared(lambda x: np.full(500_000, x[0]))
    workspace.run(scenario=scenario, estimators={"a": lambda *data: 0})
    tracemalloc.start()
    workspace.run(
        scenario=scenario, estimators={name: lambda x, *_: step(x)[0] for name in "ab"}, replications=100
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * 4e6


def test_outside_a_study_it_just_runs():
    step = simstudy.shared(lambda x, rng, scale=1: x + scale * rng.normal())
    assert step(0) != step(0)
    assert step(1, np.random.default_rng(0), 2) == 1 + 2 * np.random.default_rng(0).normal()


def test_fe_and_sfe_share_their_projection(workspace, monkeypatch):
    counted = Mock(wraps=projection.prepare)
    monkeypatch.setattr(projection, "prepare", counted)
    workspace.run(scenario="binormal", sizes=12, estimators=["FE", "SFE"], replications=20)
    assert counted.call_count == 1
