import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.cli.main import main
from simstudy.config import catalog
from simstudy.errors import ConfigError
from tests.workspace import WORDS, assert_same_rows

PICKY = """
def helper(x):
    assert x.mean() < 0.5, "too high"

def picky(x):
    helper(x)
    return x.mean()
"""


@pytest.mark.parametrize("name", ["demo", "my-study", "estimators", "2024/json"])
def test_a_new_study_runs_as_it_is_and_overwrites_nothing(workspace, name):
    assert main(["new", name]) == 0
    assert main(["run", f"{name}.yaml", "replications=20", "report=false", "output=out"]) == 0
    assert simstudy.load("out").replications["estimate"].count() == 4 * 3 * 20
    assert main(["new", name]) == 2


def test_list_names_everything_built_in(capsys):
    assert main(["list"]) == 0
    listed = capsys.readouterr().out.split()
    for group in ("study", "scenario", "estimator", "metric"):
        assert set(catalog.names(group)) <= set(listed)


def test_the_printed_replay_command_gives_the_data_and_the_traceback(workspace, capsys):
    workspace.add(PICKY)
    assert main([*WORDS, "estimators=mine.picky,mine.mean", "sizes=5,6", "replications=50"]) == 0
    out = capsys.readouterr().out
    assert "× picky: AssertionError: too high" in out
    assert "out/replications.parquet" in out
    command = next(line for line in out.splitlines() if "simstudy replay" in line)
    words = shlex.split(command)[1:]
    assert main([*words, "--save", "data.csv"]) == 0
    assert "in helper" in capsys.readouterr().err
    stored = simstudy.load("out").replications.query(
        f"n == 5 and estimator == 'mean' and replication == {words[-1]}"
    )
    assert pd.read_csv("data.csv")["x"].mean() == pytest.approx(stored["estimate"].item(), rel=1e-12)
    assert main([*words, "--save", "data.csv"]) == 2


def test_a_replay_equals_the_stored_row(workspace):
    study = {"scenario": {"_target_": "binormal", "mu": [1, 2]}, "sizes": [[10, 15]], "replications": 30}
    rows = workspace.rows(**study, estimators=["WRE", "bayes_bootstrap"]).query(
        "mu == 2 and replication > 22"
    )
    for row in rows.itertuples():
        replay = simstudy.replay("out", {"mu": 2}, estimator=row.estimator, replication=row.replication)
        np.testing.assert_equal(replay.values.get("levy", np.nan), row.levy)
        assert replay.error == (None if pd.isna(row.error) else row.error)
        assert ([len(part) for part in replay.data], replay.code_changed) == ([10, 15], False)
    with pytest.raises(ConfigError, match=r"2 cells match\. Add mu="):
        simstudy.replay("out", estimator="WRE", replication=0)


def test_a_function_that_cannot_be_imported_is_replayed_from_python(workspace):
    def local(x):
        return 1 / int(x[0] > 0)

    results = workspace.run(estimators=[local])
    (note,) = results.run.notes()
    assert note.replay.startswith("simstudy.replay('out', {}, estimator='local'")
    failed = results.replications["error"].first_valid_index()
    replay = simstudy.replay("out", estimator="local", replication=failed, code=[local])
    assert isinstance(replay.exception, ZeroDivisionError)


def test_the_stored_config_runs_the_same_study(workspace):
    workspace.run(**{"scenario.shift": [0, 1]}, seed=3, estimators=["mine.noisy"])
    assert main(["run", "out/config.yaml", "output=again", "report=false"]) == 0
    assert_same_rows("out", "again")


def test_report_makes_its_files_from_the_rows_alone(workspace):
    workspace.run()
    summary = Path("out/summary.csv").read_text()
    for path in [Path("mine.py"), Path("out/summary.csv"), *Path("out/work").glob("*/*")]:
        path.unlink()
    assert main(["report", "out"]) == 0
    assert Path("out/summary.csv").read_text() == summary
    assert main(["report", "elsewhere"]) == 2


def test_an_option_in_place_of_an_override_gets_the_right_form(workspace, capsys):
    assert main(["run", "--replications", "10"]) == 2
    assert "key=value" in capsys.readouterr().err


def test_a_sweep_outside_the_papers_design_keeps_its_claims_out_of_the_terminal(workspace, capsys):
    assert main(["run", "sizes=7", "estimators=EE2", "replications=5", "report=false", "output=out"]) == 0
    assert "not tested" not in capsys.readouterr().out
    assert not Path("out/claims.csv").exists()


def test_a_replay_is_refused_if_the_scenario_now_draws_other_data(workspace):
    rows = workspace.rows()
    workspace.edit("return rng.normal(self.shift, 1, n)", "return self.shift + rng.standard_normal(n)")
    assert simstudy.replay("out", estimator="mean", replication=3).values == {"estimate": rows["estimate"][3]}
    workspace.edit("self.shift + rng", "1 + rng")
    with pytest.raises(ConfigError, match="can no longer be drawn"):
        simstudy.replay("out", estimator="mean", replication=3)


@pytest.mark.parametrize("words", [["s.yaml"], ["--study", "s.yaml"]], ids=["as a name", "as the option"])
def test_check_takes_a_study_for_all_its_estimators(workspace, capsys, words):
    workspace.write("s.yaml", "scenario: mine.Shifted\nsizes: 5\nestimators: [mine.mean, mine.median]")
    assert main(["check", *words]) == 0
    assert capsys.readouterr().out.split() == ["mean", "passes", "median", "passes"]
