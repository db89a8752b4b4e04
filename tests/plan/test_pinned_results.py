"""Users' stored work is reused for as long as the version numbers of our code stay the same.

If a test here fails, rows have changed. Undo that, or raise a number in simstudy/plan/code_versions.py,
say so in the changelog, and run `python -m tests.plan.test_pinned_results`, which also pins a new method.
"""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.config import catalog
from simstudy.plan.code_versions import ENGINE_VERSION, methods_version
from simstudy.plan.loading import builtin

PINNED = Path(__file__).parent / "pinned_results.json"
# Estimators that need other data than two groups of scores.
SCENARIOS = {"delong_paired": "paired_binormal", "bridge": "dependence", "spearman": "dependence"}
PILOT = pd.DataFrame({"a": [1, 2, 2, 4, 7, 3, 5, 8, 9], "ill": [0, 0, 0, 0, 0, 1, 1, 1, 1]})
OPTIONS = {"pilot": {"file": PILOT, "score": "a", "label": "ill"}}


@dataclass(frozen=True)
class Plain:
    def draw(self, rng, n):
        return simstudy.Draw(rng.random(n), truth=rng.random())


@dataclass(frozen=True)
class Blockwise:
    truth = 0.5

    @simstudy.blockwise
    def draw(self, rng, replications, n):
        return rng.random((replications, n))


def gap(estimate, truth):
    return abs(estimate - truth)


@simstudy.shared
def jitter(x, scale, rng):
    return scale * rng.random() + np.random.random()  # noqa: NPY002


def jittered(x):
    return jitter(x, 0.5)


ESTIMATORS = {
    "first": lambda x: x[0],
    "own_stream": lambda x, rng: rng.random(),
    "numpys_stream": lambda x: np.random.random(),  # noqa: NPY002
    "block": simstudy.blockwise(lambda x, rng: x[:, 0] / len(x) + [each.random() for each in rng]),
}


@simstudy.blockwise
def total(*data):
    return sum(np.reshape(part, (len(part), -1)).sum(axis=1) for part in data)


total.estimand = "auc"


def studies():
    """By version and name."""
    engine = {"estimators": ESTIMATORS, "metrics": [gap], "replications": 300}
    found = {
        f"engine {ENGINE_VERSION}: {each.__name__}": engine | {"scenario": each}
        for each in (Plain, Blockwise)
    }
    found[f"engine {ENGINE_VERSION}: a shared step"] = {"scenario": Plain, "estimators": [jittered]}
    methods = {}
    for name in catalog.names("estimator"):
        methods[f"estimator {name}"] = {"scenario": SCENARIOS.get(name, "binormal"), "estimators": [name]}
    for name in catalog.names("metric"):
        curve = "youden_cutoff" not in name
        estimator = "EE1" if curve else {"_target_": total, "estimand": name}
        methods[f"metric {name}"] = {"scenario": "binormal", "estimators": [estimator], "metrics": [name]}
    for name in catalog.names("scenario"):
        methods[f"scenario {name}"] = {
            "scenario": {"_target_": name, **OPTIONS.get(name, {})},
            "estimators": [total],
            "metrics": [],
        }
    for name, study in methods.items():
        target, _ = builtin(*name.split())
        found[f"methods {methods_version(target.__module__)}: {name}"] = study
    return found


def digest(study, folder):
    """A weighted mean of each column of numbers."""
    settings = {"sizes": 25, "replications": 10, "jobs": 1, "report": False, "quiet": True, "output": folder}
    rows = simstudy.run(**settings | study).replications
    numbers = (
        rows.loc[:, "replication":]
        .drop(columns="replication")
        .select_dtypes("number")
        .dropna(axis=1, how="all")
    )
    return numbers.mul(np.linspace(1, 2, len(rows)), axis=0).mean().to_dict()


@pytest.mark.parametrize("name", studies())
def test_rows_are_the_same_while_their_version_is(name, tmp_path):
    assert digest(studies()[name], tmp_path) == pytest.approx(
        json.loads(PINNED.read_text())[name], rel=1e-6, abs=1e-9
    )


if __name__ == "__main__":
    # What is pinned under a version is never written again.
    pinned = json.loads(PINNED.read_text())
    with tempfile.TemporaryDirectory() as scratch:
        current = {name: pinned.get(name) or digest(study, scratch) for name, study in studies().items()}
    PINNED.write_text(
        "{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in current.items()) + "\n}\n"
    )
