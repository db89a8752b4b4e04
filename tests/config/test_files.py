"""What YAML and Hydra users write in a study's file."""

import subprocess
import sys
from pathlib import Path

import pytest

import simstudy
from simstudy.config.build import build_study
from simstudy.config.overrides import parse_override
from simstudy.errors import ConfigError
from simstudy.plan.build import planned

CODE = """
@dataclass
class Coded:
    code: str = ""
    flag: bool = False
    mu: float = 0
    def draw(self, rng): return rng.normal(size=2)
"""


def cells(source, *overrides):
    with planned(build_study(source, list(map(parse_override, overrides)))) as plan:
        return [cell.labels for cell in plan.cells]


def test_words_stay_text_and_numbers_stay_numbers_also_through_the_stored_config(workspace):
    workspace.add(CODE)
    scenario = "{_target_: mine.Coded, code: [SE, NO, off, yes, '1e3', 2027-01-04], flag: yes, mu: -.5}"
    workspace.write("s.yaml", f"scenario: {scenario}\nestimators: mine.mean\nreport: no\nreplications: 1e0")
    codes = ["SE", "NO", "off", "yes", "1e3", "2027-01-04"]
    expected = [{"scenario": "Coded", "code": code, "flag": True, "mu": -0.5} for code in codes]
    assert cells("s.yaml") == expected
    simstudy.run("s.yaml", jobs=1)
    assert cells("results/s/config.yaml") == expected


@pytest.mark.parametrize(
    "defaults", ["[paper]", "[paper, _self_]", "[{/study: paper}]", "[study/paper]", "[base]"]
)
def test_a_file_extends_a_built_in_study_or_another_file(workspace, defaults):
    workspace.write("conf/base.yaml", "defaults: [paper, {override backend: dask}]\nseed: 4")
    workspace.write("conf/mine.yaml", f"defaults: {defaults}\nscenario: {{sigma: 2}}\nsizes: [7]")
    study = build_study("conf/mine.yaml")
    assert (study.name, len(study.estimators), study.exhibits) == ("mine", 8, "paper")
    assert (study.seed, study.backend.name) == ((4, "dask") if defaults == "[base]" else (0, "joblib"))
    assert [(cell["mu"], cell["sigma"], cell["n"]) for cell in cells("conf/mine.yaml")] == [
        (mu, 2, 7) for mu in range(3)
    ]


def test_a_group_is_a_folder_or_built_in(workspace):
    workspace.write("scenario/shifted.yaml", "_target_: mine.Shifted\nshift: [1, 2]")
    workspace.write("s.yaml", "defaults: [{scenario: shifted}, {estimator: [EE1, EE2]}]\nsizes: 4")
    assert [cell["shift"] for cell in cells("s.yaml")] == [1, 2]
    assert [each.label for each in build_study("s.yaml").estimators] == ["EE1", "EE2"]


def test_interpolation_sees_defaults_overrides_and_keys_of_ones_own(workspace, monkeypatch):
    monkeypatch.setenv("WHO", "me")
    text = "defaults: [paper]\nbig: 9\nname: ${oc.env:WHO}_${seed}\nsizes: ['${big}', '${replications}']\n"
    workspace.write("s.yaml", text + "aims: \\${x}")
    study = build_study("s.yaml", [parse_override("big=12"), parse_override("seed=3")])
    assert (study.name, study.sizes, study.aims) == ("me_3", (12, 1000), "${x}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("defaults: [papr]", "Did you mean 'paper'"),
        ("defaults: [s]", "among its own defaults"),
        ("defaults: paper", "must be a list"),
        ("defaults: [paper]\nseed: ${sede}", "'sede' not found"),
        ("defaults: [paper]\nseed: ${seed}", "Mend that"),
        ("defaults: [paper]\nunused: 1", "Unknown key 'unused'"),
    ],
    ids=["misspelt", "circular", "no list", "unknown reference", "circular reference", "unused key"],
)
def test_a_mistake_is_named(workspace, text, message):
    workspace.write("s.yaml", text)
    with pytest.raises(ConfigError, match=message):
        build_study("s.yaml")


APP = """
import hydra
import simstudy

@hydra.main(config_path=".", config_name="app", version_base="1.1")
def main(cfg):
    simstudy.run(cfg.study, jobs=1, report=False)

main()
"""


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="hydra.main does not run there")
def test_a_hydra_application_passes_its_config_and_keeps_its_own_behaviour(workspace):
    workspace.write("app.py", APP)
    study = "{scenario: mine.Shifted, sizes: ['${n}'], estimators: [mine.mean], replications: 3}"
    workspace.write("app.yaml", f"n: 5\nstudy: {study}")
    subprocess.run(
        [sys.executable, "app.py", "--multirun", "n=5,6,7"], check=True, capture_output=True, timeout=300
    )
    folders = sorted(Path("multirun").glob("*/*/*/results/study"))
    assert [set(simstudy.load(folder).replications["n"]) for folder in folders] == [{5}, {6}, {7}]
