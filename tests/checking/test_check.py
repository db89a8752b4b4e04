import numpy as np
import pytest

import estimators
import simstudy
from simstudy.checking.check import examine
from simstudy.cli.main import main
from simstudy.config import catalog


def sorts(x, y):
    x.sort()
    return estimators.ee2(x, y)


@pytest.mark.parametrize(
    ("estimator", "problem"),
    [
        (lambda x, y: x - y.mean(), "shape"),
        (lambda x, y: (x.mean(), y.mean()), "tuple"),
        (lambda x, y: lambda t: 2 * t, "range"),
        (lambda x, y: lambda t: t if len(x) > 2 else t - 1, r"range.*\(size 1, size 2\)"),
        (lambda x, y: lambda t: 1 - t, "monotonicity"),
        (lambda x, y: estimators.ee1(x, x + (y - x)), "unequal sizes"),
        (sorts, "changed inputs"),
        (lambda x: x.mean() + np.random.default_rng().normal(), "unseeded randomness"),
        (simstudy.blockwise(lambda x: x.mean(axis=1) / x.max()), "rows mix"),
        (lambda x: x.men(), "AttributeError"),
    ],
)
def test_each_kind_of_fault_is_named(estimator, problem):
    with pytest.raises(AssertionError, match=problem):
        simstudy.check(estimator)


@pytest.mark.parametrize("name", [name for name in catalog.names("estimator") if name != "delong_paired"])
def test_every_built_in_estimator_passes(name, capsys):
    assert main(["check", name]) == 0
    assert f"{name} passes" in capsys.readouterr().out


def test_failing_on_an_awkward_sample_is_a_note(workspace, capsys):
    workspace.add("def third(x, rng): return {'a': x[2] + rng.normal()}")
    assert main(["check", "mine.third"]) == 0
    assert "IndexError" in capsys.readouterr().out


def test_an_estimator_of_paired_data_need_not_take_unequal_sizes(workspace, capsys):
    workspace.add("def paired(before, after): return (after - before).mean()")
    assert main(["check", "mine.paired"]) == 0
    assert "(unequal sizes)" in capsys.readouterr().out


def test_a_study_supplies_other_kinds_of_data(workspace, capsys):
    workspace.add(
        "class Three:\n def draw(self, rng, n): return tuple(rng.random((3, n)))\ndef f(a, b, c): a.sort()"
    )
    workspace.write("three.yaml", "scenario: mine.Three\nsizes: 9")
    assert main(["check", "mine.f"]) == 2
    assert main(["check", "mine.f", "--study", "three.yaml"]) == 1
    assert "changed inputs" in capsys.readouterr().out


def test_a_misspelt_field_is_not_taken_for_an_estimand():
    with pytest.raises(AssertionError, match="unknown key 'stderr'"):
        simstudy.check(lambda x: {"estimate": x.mean(), "stderr": 1.0})


def test_a_vector_is_one_on_a_sample_of_its_own_length():
    (verdict,) = examine(lambda x: np.array([x.min(), x.max()]))
    assert verdict.problems == verdict.notes == []
