"""Design rows, exclusions and sizes: a cell has the same data however it was written."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

import simstudy
from simstudy.cli.main import main
from simstudy.errors import ConfigError
from tests.workspace import assert_same_rows

ROWS = [{"shift": 0, "n": 5}, {"shift": 1.5, "n": 8}]
FILES = {
    "clean": "shift,n\n0,5\n1.5,8\n",
    "spreadsheet": "My design\n\nShift;N\r\n0;5\r\n\r\n1,5;8\r\n",
    "empty cell": "shift,n\n,5\n1.5,8\n",
}


@pytest.mark.parametrize("form", ["list", "frame", *FILES])
def test_a_cell_has_the_data_of_the_crossed_design(workspace, form):
    crossed = workspace.rows(**{"scenario.shift": [0, 1.5]}, sizes=[5, 8])
    Path("design.csv").write_text(FILES.get(form, ""))
    design = {"list": ROWS, "frame": pd.DataFrame(ROWS)}.get(form, "design.csv")
    rows = workspace.rows(design=design, sizes=None)
    assert_same_rows(rows, crossed.query("(shift == 0) == (n == 5)"))


@dataclass(frozen=True)
class Groups:
    ns: tuple[int, ...]
    code: str
    scale: float = 1.0

    def __post_init__(self):
        if self.scale <= 0:
            raise ValueError("scale must be positive")

    def draw(self, rng, k=1):
        assert (type(self.ns), type(self.code), type(k)) == (tuple, str, int)
        return rng.normal(0, self.scale, sum(self.ns) * k)


def test_a_file_keeps_its_types_labels_rows_and_is_crossed_with_lists(workspace):
    workspace.write("design.csv", 'case,ns,code\nsmall,"(2, 2)",NO\nlarge,"(4, 4, 4)",1\n')
    scenario = {"_target_": Groups, "scale": [1, 2]}
    rows = workspace.rows(
        scenario=scenario, design="design.csv", sizes=[1, 3], estimators={"size": len}, replications=1
    )
    assert rows.query("scale == 2")[["case", "ns", "code", "k", "estimate"]].to_numpy().tolist() == [
        ["small", "(2, 2)", "NO", 1, 4],
        ["small", "(2, 2)", "NO", 3, 12],
        ["large", "(4, 4, 4)", "1", 1, 12],
        ["large", "(4, 4, 4)", "1", 3, 36],
    ]


def test_the_stored_config_and_a_replay_need_no_design_file(workspace):
    workspace.write("study/design.csv", "shift,n,label\n0,5,a\n1,6,b\n2,7,${c}\n")
    workspace.write(
        "study/s.yaml", "scenario: mine.Shifted\ndesign: design.csv\nestimators: mine.mean\nexclude: n == 6"
    )
    rows = simstudy.run("study/s.yaml", replications=5, jobs=1, report=False, output="out").replications
    Path("study/design.csv").unlink()
    assert main(["run", "out/config.yaml", "output=again", "report=false"]) == 0
    assert_same_rows("out", "again")
    assert (
        simstudy.replay("out", {"label": "${c}"}, estimator="mean", replication=4).values["estimate"]
        == rows["estimate"].iloc[-1]
    )


def test_a_design_replaces_a_built_in_studys_lists_and_may_name_scenarios(workspace):
    design = [
        {"scenario": "Gamma", "shape": 3, "m": 9, "n": 7},
        {"scenario": "binormal", "mu": 2, "sizes": 6},
    ]
    settings = {"estimators": "EE2", "replications": 1, "jobs": 1, "report": False}
    rows = simstudy.run("paper", scenario=["binormal", "gamma"], design=design, **settings).replications
    assert rows[["scenario", "m", "n"]].to_numpy().tolist() == [["binormal", 6, 6], ["gamma", 9, 7]]


def test_an_excluded_cell_is_never_made(workspace):
    scenario = {"_target_": Groups, "ns": (2,), "code": ["a", "b"], "scale": [0, 1]}
    rows = workspace.rows(
        scenario=scenario, sizes=[1, 2], exclude=["scale == 0", "code == 'b' and k > 1"], replications=1
    )
    assert rows[["code", "k"]].to_numpy().tolist() == [["a", 1], ["a", 2], ["b", 1]]


def test_a_total_and_a_prevalence_give_the_cell_of_their_sizes(workspace):
    study = {"scenario": "binormal", "estimators": "EE2"}
    rows = workspace.rows(**study, sizes={"total": [50, 100], "prevalence": 0.29})
    assert rows[["total", "m", "n"]].drop_duplicates().to_numpy().tolist() == [[50, 35, 15], [100, 71, 29]]
    assert_same_rows(
        rows.drop(columns=["total", "prevalence"]),
        workspace.rows(**study, sizes=[[35, 15], [71, 29]], output="b"),
    )


MISTAKES = {
    "text for a number": (
        {"design": [{"shift": 0}, {"shift": "mm"}]},
        "Row 2 of the design: shift of Shifted must be a number",
    ),
    "a bad size": (
        {"design": [{"n": 2.5}], "sizes": None},
        "Row 1 of the design: The sample size n must be a whole",
    ),
    "a missing size": (
        {"design": [{"n": 2}, {"shift": 1}], "sizes": None},
        "Row 2 of the design: Shifted needs n",
    ),
    "a misspelt column": ({"design": [{"shfit": 1}]}, "Row 1 .* Did you mean 'shift'"),
    "a repeated cell": (
        {"design": [{"shift": 1, "id": 1}, {"shift": 1.0, "id": 2}]},
        "Row 2 .* same cell as row 1",
    ),
    "no mapping": ({"design": [3]}, "Row 1 of the design is 3"),
    "no rows": ({"design": []}, "design has no rows"),
    "no file": ({"design": "nowhere.csv"}, "design: .*nowhere.csv"),
    "sizes twice": ({"design": ROWS}, "Both the design and `sizes`"),
    "a list twice": (
        {"design": [{"shift": 1}], "scenario.shift": [2, 3]},
        "Both the design and `scenario` set shift",
    ),
    "another scenario": ({"design": [{"scenario": "Shiftd"}]}, "Did you mean 'Shifted'"),
    "an unknown name in a query": (
        {"exclude": "m < 3"},
        "exclude: cannot evaluate 'm < 3' .* scenario, shift, n",
    ),
    "no condition": ({"exclude": "n + 1"}, "is no condition"),
    "nothing left": ({"exclude": "n > 0"}, "leaves no cell"),
    "a level in per cent": ({"alpha": [0.01, 10]}, "alpha must lie between 0 and 1"),
    "a prevalence for one size": ({"sizes": {"total": 9, "prevalence": 0.5}}, "give two sizes"),
}


@pytest.mark.parametrize(("settings", "message"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_refused_before_any_work(workspace, settings, message):
    with pytest.raises(ConfigError, match=message):
        workspace.run(**settings)
    assert not Path("out").exists()


@pytest.mark.parametrize("key", ["replications", "Seed"])
def test_a_key_of_the_study_is_no_label(workspace, key):
    with pytest.raises(ConfigError, match=r"Row 1 of the design: .* for the whole study"):
        workspace.run(design=[{"shift": 1, key: 100}])


def test_exclude_can_remove_a_cell_with_an_empty_group(workspace):
    study = {"scenario": {"_target_": "binormal", "mu": 1}, "estimators": ["EE2"], "replications": 2}
    study["sizes"] = {"total": [10, 200], "prevalence": 0.02}
    with pytest.raises(ConfigError, match="leaves a group empty"):
        workspace.run(**study)
    assert set(workspace.rows(**study, exclude="n == 0")["total"]) == {200}


def test_an_empty_cell_of_a_later_design_keeps_the_files_value(workspace):
    workspace.write(
        "study.yaml", "scenario: {_target_: mine.Shifted, shift: 5}\nsizes: 7\nestimators: mine.mean"
    )
    design = [{"shift": 1, "n": 3}, {"shift": None, "n": None}]
    rows = simstudy.run("study.yaml", design=design, replications=1, jobs=1, report=False).replications
    assert rows[["shift", "n"]].to_numpy().tolist() == [[1, 3], [5, 7]]


def test_a_column_named_like_an_estimators_option_is_refused(workspace):
    with pytest.raises(ConfigError, match="cannot set that option"):
        workspace.run(design=[{"shift": 1, "trim": 0.2}], estimators=[lambda x, trim=0: x.mean()])


def test_exclude_takes_booleans_as_yaml_spells_them(workspace):
    design = [{"shift": 1, "hard": True}, {"shift": 2, "hard": False}]
    assert set(workspace.rows(design=design, exclude="hard == true")["shift"]) == {2}
