"""Edits that are easy to miss, and changes that are no edit."""

import importlib
import sys

import pytest

from simstudy.plan.fingerprint import fingerprint
from simstudy.plan.loading import import_target, users_code

HEAD = """
import dataclasses, functools

import numba
import numpy as np
import pandas as pd

def g(x, k=0): return x * k
"""


def current(workspace, source=None):
    if source is not None:
        workspace.write("code/subject.py", HEAD + source)
    folders = [workspace.path / "code"]
    with users_code(folders, reread=True):
        return fingerprint(import_target("subject.f", folders))


@pytest.mark.parametrize(
    "source",
    [
        "f = functools.update_wrapper(functools.partial(g, k=64), g)",
        "f = np.vectorize(g, otypes=['float64'])",
        "f = numba.njit('float64(float64)')(lambda x: x)",
        "f = numba.njit(locals={'y': numba.float64})(g)",
        "f = dataclasses.make_dataclass('Settings', [('k', int, 64)])",
        "class Meta(type):\n k = 64\nclass f(metaclass=Meta): pass",
        "def put(self, x): self.y = 64 * x\nclass f:\n x = property(g, put)",
        "f = functools.singledispatch(g)\nf.register(int, lambda x: 64)",
        "CUT = 64\ndef f(data): return data.query('x > @CUT')",
        "POWER = 64\ndef f(ols, data): return ols('y ~ I(x**POWER)', data)",
        "def bend(x): return x**64\nMODEL = 'y ~ bend(x)'\ndef f(ols, data): return ols(MODEL, data)",
    ],
)
def test_an_edit_is_seen(workspace, source):
    before = current(workspace, source)
    assert before.uncacheable_reason is None
    assert current(workspace).digest == before.digest
    assert current(workspace, source.replace("64", "32")).digest != before.digest


def test_another_module_of_its_package_joining_the_study_changes_nothing(workspace):
    workspace.write("kit/__init__.py", "")
    workspace.write("kit/util.py", "K = 1")
    workspace.write("kit/one.py", "import kit.util\ndef f(x): return kit.util.K")
    workspace.write("kit/two.py", "def g(x): return 0")
    workspace.run(estimators=["kit.one.f"])
    before = set(workspace.run(estimators=["kit.one.f"]).run.manifest.fingerprints)
    assert before < set(
        workspace.run(estimators=["kit.two.g", "kit.one.f"], jobs=2).run.manifest.fingerprints
    )
    workspace.edit("1", "2", "kit/util.py")
    assert set(workspace.rows(estimators=["kit.one.f"])["estimate"]) == {2}


def test_a_module_elsewhere_on_the_path_is_read_again(workspace, monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    monkeypatch.syspath_prepend(folder)
    for value in (1, 2):
        (folder / "afar.py").write_text(f"def f(x): return {value}")
        assert set(workspace.rows(estimators=["afar.f"])["estimate"]) == {value}


def test_an_edit_that_python_has_not_loaded_is_said(workspace, monkeypatch, capsys):
    monkeypatch.syspath_prepend(workspace.path)
    workspace.write("held.py", "def f(x): return 1")
    held = importlib.import_module("held")
    try:
        workspace.run(estimators=[held.f])
        workspace.write("held.py", "def f(x): return 22")
        assert set(workspace.rows(estimators=[held.f])["estimate"]) == {1}
        assert "held.py was edited after" in capsys.readouterr().err
        assert set(workspace.rows(estimators=[importlib.reload(held).f])["estimate"]) == {22}
        assert "edited after" not in capsys.readouterr().err
    finally:
        del sys.modules["held"]


@pytest.mark.parametrize(
    "body",
    [
        "def __init__(self, **given): self.k = given['size']",
        "def __init__(self, size): self.k, self.size = size, 0",
        "size: dataclasses.InitVar[int] = 0\n def __post_init__(self, size): self.k = size",
    ],
)
def test_a_parameter_counts_though_the_scenario_does_not_keep_it(workspace, body):
    source = f"@dataclasses.dataclass(init={'InitVar' in body})\nclass S:\n {body}\n"
    workspace.add(f"import dataclasses\n{source} def draw(self, rng, n): return np.full(n, self.k)")
    for sizes in ([1], [2, 3]):
        rows = workspace.rows(scenario={"_target_": "mine.S", "size": sizes}, replications=1)
        assert list(rows["size"]) == list(rows["estimate"]) == sizes


def test_a_failure_of_the_machine_is_tried_again(workspace):
    workspace.add("def outside(x): return os.stat(str(7)).st_size if x[0] > 0 else 3")
    assert workspace.rows(estimators=["mine.outside"])["error"].str.startswith("FileNotFound").any()
    workspace.write("7", "abc")
    assert list(workspace.rows(estimators=["mine.outside"])["estimate"]) == [3] * 30
