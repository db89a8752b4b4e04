"""Each data set is drawn about once, from a stream of its own, and few are in memory at a time."""

import subprocess
import sys
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.draw import trial
from simstudy.draw.containers import checks
from simstudy.errors import ConfigError
from tests.workspace import assert_same_rows

TRIAL_DRAWS = 4


@pytest.mark.parametrize(("draw", "fit"), [(0.03, 0), (0, 0.03)], ids=["slow draw", "slow fit"])
def test_each_data_set_is_drawn_once_on_two_workers(workspace, draw, fit):
    workspace.edit("return rng.normal(self", f"tick('draw'); time.sleep({draw}); return rng.normal(self")
    workspace.add(f"def waits(x): time.sleep({fit}); return 0")
    workspace.run(estimators=["mine.waits", "mine.mean"], replications=100, jobs=2)
    assert 100 <= workspace.calls("draw") - TRIAL_DRAWS <= 105


@pytest.mark.parametrize("blockwise", [False, True], ids=["plain", "block-wise"])
def test_only_a_few_large_data_sets_are_in_memory(workspace, blockwise):
    class Wide:
        def draw(self, rng, n):
            return np.full((n, 200_000), rng.random())

    def corner(x):
        return x[..., 0, 0]

    workspace.run()
    tracemalloc.start()
    workspace.run(scenario=Wide, estimators=[simstudy.blockwise(corner) if blockwise else corner])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 8e6


def test_spawned_generators_belong_to_their_replication(workspace):
    study = {"estimators": {"child": lambda x, rng: rng.spawn(1)[0].normal()}}
    whole = workspace.rows(**study, replications=50, output="whole")
    workspace.run(**study, replications=7)
    assert_same_rows(workspace.rows(**study, replications=50), whole)
    assert whole["estimate"].is_unique


@dataclass
class Resampled:
    pilot: pd.DataFrame

    def draw(self, rng, n):
        return rng.choice(self.pilot.iloc[:, 0], n)


def test_a_frame_as_a_parameter_counts_by_its_content(workspace):
    pilot = pd.DataFrame(np.random.default_rng(0).random((100, 40)))
    before = workspace.rows(scenario=Resampled(pilot))
    with pd.option_context("display.width", 20, "display.max_rows", 3):
        assert_same_rows(workspace.rows(scenario=Resampled(pilot.copy()), output="narrow"), before)
    pilot.iloc[50, 20] = 0
    assert len(before["pilot"][0]) < 30
    assert workspace.rows(scenario=Resampled(pilot))["pilot"][0] != before["pilot"][0]


def test_an_attribute_that_is_no_field_is_refused(workspace):
    scenario = Resampled(pd.DataFrame([1.0]))
    scenario.truth = 1.0
    with pytest.raises(ConfigError, match=r"Resampled\.truth .* Make it a field"):
        workspace.run(scenario=scenario)


CONTAINERS = {
    "array": lambda x: x,
    "tuple": lambda x: (x * 1e12, x[::-1] > 0),
    "list": list,
    "dict": lambda x: {"x": x, "name": "a"},
    "frame": lambda x: pd.DataFrame({"x": x, "group": "a"}),
    "missing": lambda x: np.append(x, [np.nan, np.inf]),
    "ragged": lambda x: [x[:2], x[2:]],
}


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_the_check_of_the_data_sees_a_change_but_hardly_the_last_bits(wrap):
    data = np.random.default_rng(0).normal(size=(20, 6))
    together = checks([wrap(x) for x in data])
    assert together.tolist() == [checks([wrap(x)])[0] for x in data]
    assert np.abs(together - checks([wrap(np.nextafter(x, 9)) for x in data])).max() < 1e-9
    assert np.abs(together - checks([wrap(x[::-1]) for x in data])).min() > 1e-6


def test_a_study_of_a_mean_imports_no_roc_code(workspace):
    workspace.add("fast = simstudy.blockwise(lambda x: x.mean(axis=1))")
    code = """
import sys, simstudy
simstudy.run(scenario="mine.Shifted", sizes=5, estimators=["mine.mean", "mine.fast"], replications=20, jobs=1)
assert [name for name in sys.modules if name.startswith(("numba", "estimators", "simstudy.roc"))] == []
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=300)


def test_the_checks_of_a_large_design_draw_few_more_data_sets(workspace):
    workspace.edit("return rng.normal(self", "tick('draw'); return rng.normal(self")
    workspace.run(**{"scenario.shift": list(range(500))}, replications=8)
    assert 4000 < workspace.calls("draw") <= 4000 + TRIAL_DRAWS + 2 * trial.LEAST_CELLS + 40


def test_the_check_of_a_block_sees_its_mask():
    values = np.arange(6.0).reshape(2, 3)
    before, after = (checks(np.ma.masked_greater(values, limit)) for limit in (3, 4))
    assert (before == after).tolist() == [True, False]
