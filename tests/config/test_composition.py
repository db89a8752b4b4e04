"""Hydra's habits, where a later setting meets an earlier file's `${…}` or ???."""

import pytest

from simstudy.config.build import build_study
from simstudy.config.overrides import parse_override
from simstudy.errors import ConfigError

BASE = "sizes: 5\nestimators: EE1\nscenario: {_target_: binormal, mu: 1}\n"


def study(workspace, text, *overrides, base=BASE):
    workspace.write("conf/base.yaml", base)
    workspace.write("conf/study.yaml", text if "defaults" in text else f"defaults: [base]\n{text}")
    return build_study("conf/study.yaml", list(map(parse_override, overrides)))


@pytest.mark.parametrize(
    ("text", "override"),
    [
        ("start: 2\nseed: ${start}", "+start=7"),
        ("start: ???\nseed: ${start}", "start=7"),
        ("seed: ???\naims: ${name}", "seed=7"),
        ("defaults: [base, {optional local: mine}]", "seed=7"),
    ],
    ids=["with a plus", "an open variable", "an open key", "an optional default"],
)
def test_an_override_takes_effect(workspace, text, override):
    assert study(workspace, text, override).seed == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: ???", "leaves name open"),
        ("scenario: {sigma: '???'}", "leaves scenario.sigma open"),
        ("start: ???\nseed: ${start}", "seed open|start"),
        ("defaults: [{3: 4}]", "is no file"),
    ],
    ids=["a key", "a parameter", "a variable", "a number as a group"],
)
def test_what_is_left_open_is_refused(workspace, text, message):
    with pytest.raises(ConfigError, match=message):
        study(workspace, text)


@pytest.mark.parametrize("reference", ["${.mu}", "${scenario.0.mu}", "${scenario[0].mu}"])
def test_a_reference_that_would_miss_a_later_value_is_refused(workspace, reference):
    base = f"sizes: 5\nestimators: EE1\nscenario: [{{_target_: binormal, mu: 3, sigma: '{reference}'}}]"
    assert study(workspace, "seed: 1", base=base).scenarios[0].options["sigma"] == 3
    for later in (["seed: 1", "scenario.mu=2"], ["scenario: {mu: 2}"]):
        with pytest.raises(ConfigError, match="set again later"):
            study(workspace, *later, base=base)


@pytest.mark.parametrize("absolute", [True, False], ids=["absolute", "relative"])
def test_the_path_of_a_design_may_be_interpolated(workspace, absolute):
    workspace.write("conf/data/rows.csv", "mu,sigma\n1,2\n")
    folder = workspace.path / "conf/data" if absolute else "data"
    (row,) = study(workspace, f"folder: {folder}\ndesign: ${{folder}}/rows.csv").design
    assert row.values == {"mu": 1, "sigma": 2}
