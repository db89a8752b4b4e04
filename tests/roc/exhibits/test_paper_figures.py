import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import simstudy
from simstudy.roc.exhibits.paper_figures import paper_figures
from tests.report import shapes

SCRIPT = str(Path(__file__).parents[3] / "scripts" / "paper_figures.py")


def test_only_the_papers_cells_are_drawn_when_more_are_swept(study):
    results = study("curves")
    figures = {int(made.stem[-1]): made.draw() for made in paper_figures(results)}
    assert list(figures) == [1, 2, 5, 6]
    rows = results.replications.query("mu == 2 and sigma == 1 and m == n and estimator == 'WRE'")
    levy = rows.groupby("n")["levy"]
    for number, expected in ((5, levy.mean()), (6, levy.std())):
        upper, _, failures = figures[number].axes
        assert [panel.get_title("left") for panel in figures[number].axes] == ["(a)", "(b)", "(c)"]
        assert figures[number].caption.startswith(f"Figure {number}. ")
        assert upper.get_xscale() == "log"
        np.testing.assert_allclose(upper.lines[-1].get_xydata(), np.column_stack([[10, 15, 40], expected]))
        rates = 100 * rows["error"].notna().groupby(rows["n"]).mean()
        np.testing.assert_allclose(failures.lines[0].get_ydata(), rates)


def test_a_sweep_at_one_size_has_no_figure_of_one_point(tmp_path):
    scenario = shapes.entry("binormal", mu=1, sigma=[0.5, 1, 2])
    assert paper_figures(shapes.run(tmp_path, scenario=scenario, sizes=[20], estimators=["EE1"])) == []


def test_the_script_redraws_them(study, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [SCRIPT, str(study("curves").run.folder), "--output", str(tmp_path)])
    runpy.run_path(SCRIPT, run_name="__main__")
    expected = {f"figure{number}.{kind}" for number in (1, 2, 5, 6) for kind in ("png", "pdf", "txt")}
    assert {path.name for path in tmp_path.iterdir()} == expected


def test_the_script_says_when_a_run_has_none_of_the_cells(study, monkeypatch):
    monkeypatch.setattr(sys, "argv", [SCRIPT, str(study("exact").run.folder)])
    with pytest.raises(SystemExit, match="none of the paper's cells"):
        runpy.run_path(SCRIPT, run_name="__main__")


@pytest.mark.parametrize("study", ["paper", "robustness", "zhang_huang"])
def test_a_study_whose_estimators_give_no_curve_still_has_its_report(study, tmp_path):
    simstudy.run(
        study, scenario="binormal", sizes=20, estimators="delong", replications=20, output=tmp_path, jobs=1
    )
    assert (tmp_path / "report.html").exists()
    assert not list(tmp_path.glob("figures/figure?.png"))
