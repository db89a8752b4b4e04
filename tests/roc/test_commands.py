import io
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from simstudy.cli.main import main
from simstudy.errors import FolderError
from simstudy.roc.output import write_files

TABLE = pd.DataFrame({"a": [1]})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text("=1+1,_$b^$,label\n1,2,0\n3,1,0\n2,4,1\n4,3,1\n")


def test_fit_writes_its_files_and_keeps_names_as_text(capsys):
    scores = ["--score", "=1+1", "--score", "_$b^$"]
    assert main(["fit", "data.csv", *scores, "--label", "label", "--estimators", "ee1,WRE"]) == 0
    assert "=1+1: empirical AUC 0.7500" in capsys.readouterr().out
    table = pd.read_csv("results/fit-data/fit.csv")
    assert table["score"].tolist() == ["'=1+1"] * 3 + ["_$b^$"] * 3
    assert table["estimator"].tolist() == ["EE2", "EE1", "WRE"] * 2
    written = {path.name for path in Path("results/fit-data").glob("[!.]*")}
    assert written == {
        "fit.csv",
        "cutoffs.csv",
        "curves.csv",
        "bands.csv",
        "comparisons.csv",
        *(f"{stem}.{suffix}" for stem in ("fit", "scores") for suffix in ("png", "pdf", "txt")),
    }


def test_estimators_may_be_repeated_like_scores():
    estimators = ["--estimators", "EE1", "--estimators", "EE3,EE4"]
    assert main(["fit", "data.csv", "--score", "=1+1", "--label", "label", *estimators]) == 0
    assert pd.read_csv("results/fit-data/fit.csv")["estimator"].tolist() == ["EE2", "EE1", "EE3", "EE4"]


def test_screen_writes_its_files():
    assert main(["screen", "data.csv", "--target", "label", "--prediction", "_$b^$", "--output", "out"]) == 0
    assert pd.read_csv("out/screen.csv")["cpa"].tolist() == [0.75]
    assert Path("out/residuals.png").read_bytes().startswith(b"\x89PNG")


def test_a_mistake_is_one_line(capsys):
    assert main(["screen", "data.csv", "--target", "lable"]) == 2
    assert capsys.readouterr().err == "Error: data.csv has no column 'lable'. Did you mean 'label'?\n"


def test_a_second_run_replaces_only_its_own_files():
    write_files(".", "fit", {"fit.csv": TABLE, "old.csv": TABLE, "edited.csv": TABLE}, source=None)
    Path("edited.csv").write_text("mine")
    write_files(".", "fit", {"fit.csv": TABLE + 1}, source=None)
    assert {path.name for path in Path().glob("*.csv")} == {"data.csv", "edited.csv", "fit.csv"}
    assert pd.read_csv("fit.csv")["a"].tolist() == [2]


@pytest.mark.parametrize("written_before", [False, True])
def test_a_users_file_is_never_overwritten(written_before):
    if written_before:
        write_files(".", "fit", {"fit.csv": TABLE}, source=None)
    Path("fit.csv").write_text("mine")
    with pytest.raises(FolderError, match="nothing was written"):
        write_files(".", "fit", {"first.csv": TABLE, "fit.csv": TABLE}, source=None)
    assert Path("fit.csv").read_text() == "mine"
    assert not Path("first.csv").exists()


def test_the_input_is_never_overwritten_even_if_we_wrote_it():
    write_files("out", "screen", {"screen.csv": TABLE}, source=None)
    with pytest.raises(FolderError, match="is the data file"):
        write_files("out", "screen", {"screen.csv": TABLE}, source=Path("out/../out/screen.csv"))


def test_an_output_that_is_a_file():
    with pytest.raises(FolderError, match="Cannot write to"):
        write_files("data.csv", "fit", {"fit.csv": TABLE}, source=None)


def test_the_papers_figures_are_drawn():
    script = Path(__file__).parents[2] / "scripts" / "regression_figures.py"
    subprocess.run([sys.executable, script, "out"], check=True, capture_output=True)
    assert {path.stem for path in Path("out").glob("*.png")} == {"figure1", "figure2", "figure3"}


def test_a_terminal_that_lacks_a_names_letters(monkeypatch):
    Path("data.csv").write_text("Größe,y\n1,2\n3,4\n", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["screen", "data.csv", "--target", "y"]) == 0
    assert pd.read_csv("results/screen-data/screen.csv")["feature"].tolist() == ["Größe"]
