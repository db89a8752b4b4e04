import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.report.tables import write_tables
from simstudy.report.terminal import headline
from tests.summarise.runs import results_of

AWKWARD = ["<b>", "a_b%", "$x", "=1+1", "μ̂ ≤ Σ²", '[a]\\&#{~^|"`', "*é中\n--", "long " * 12]


def two_estimators(folder):
    good = np.array([0.1, 0.2, 0.3, 0.4] * 5)
    flaky = np.where(np.arange(20) < 5, np.nan, good + 1)
    return results_of({"good": good, "flaky": flaky}, folder=folder)


def grid(folder, cells, names):
    rng = np.random.default_rng(0)
    draws = [{name: rng.random(8) + shift / 9 for shift, name in enumerate(names)} for _ in range(cells)]
    for cell in draws:
        cell[names[-1]][0] = np.nan
    labels = [{"scenario": AWKWARD[cell % 7], "a_b": cell / 2, "n": cell} for cell in range(cells)]
    return results_of(*draws, labels=labels, folder=folder)


def test_the_best_is_bold_and_failures_stand_beside_every_figure(tmp_path):
    paths = write_tables(two_estimators(tmp_path))
    folder = tmp_path / "tables"
    assert sorted(paths) == sorted(folder.iterdir())
    assert "| **0.250 (0.026)** |\n| flaky | 1.260 (0.029) [25%] |" in (folder / "loss_mean.md").read_text(
        "utf-8"
    )
    assert r"flaky & 1.260 (0.029)\rlap{\enspace{[}25\%]} \\" in (folder / "loss_mean.tex").read_text()
    found = pd.read_csv(folder / "loss_mean.csv")[["value", "failure_rate", "standing"]]
    assert found.to_numpy().tolist() == [[0.25, 0, "best"], [pytest.approx(1.26), 0.25, "worse"]]


def test_metrics_with_alike_or_unsafe_names_get_their_own_files(tmp_path):
    metrics = ["../a", "A", "a%"]
    cell = {f"e{number}": dict.fromkeys(metrics, (1, 2)) for number in range(9)}
    paths = write_tables(results_of(cell, truths=dict.fromkeys(metrics, 0.0), folder=tmp_path))
    assert {path.parent for path in paths} == {tmp_path / "tables"}
    assert len({path.name.lower() for path in paths}) == len(paths) == 3 * 3


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_the_page(tmp_path):
    paths = write_tables(grid(tmp_path, 50, AWKWARD + [f"e{number}" for number in range(12)]))
    inputs = "".join(rf"\input{{tables/{path.stem}}}" for path in paths if path.suffix == ".tex")
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{inputs}\end{{document}}"
    (tmp_path / "main.tex").write_text(document)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "main"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    assert "Overfull" not in run.stdout
    assert "too large" not in run.stdout


def test_the_headline_marks_the_best_and_the_failures(tmp_path):
    text = headline(two_estimators(tmp_path))
    assert "0.250 (0.026)*\nflaky      1.260 (0.029) [25%]" in text


@pytest.mark.parametrize("width", [60, 80, 200])
def test_the_headline_fits_and_says_what_it_left_out(tmp_path, width):
    lines = headline(
        grid(tmp_path, 100, AWKWARD + [f"e{number}" for number in range(12)]), width=width
    ).splitlines()
    assert max(map(len, lines)) <= width
    assert len(lines) < 110
    assert all(line.isprintable() for line in lines)
    assert any("Lowest and highest over all cells" in line for line in lines)


@pytest.mark.parametrize("cells", [2, 50])
def test_the_terminal_shows_coverage_width_and_power_for_an_se(cells):
    results = results_of(*[{"a": {"estimate": [1, 2], "se": [1, 1]}}] * cells, truths={"estimate": 1.0})
    assert headline(results).startswith("Bias, RMSE, coverage and interval width")
    # Of the estimates 1 and 2, only the second is 1.96 SEs from 0.
    assert headline(results).endswith("Power, in a test of the value 0: a 50%.")
    assert "3.92" in headline(results)


def test_power_has_a_table_once_a_null_value_is_given():
    results = results_of({"a": {"estimate": [1, 3], "se": [1, 1]}}, truths={"estimate": 1.0}, null_value=0.5)
    assert "0.500 (0.354)" in headline(results).partition("\n\nPower")[2]


@pytest.mark.parametrize(("cells", "estimators", "floats"), [(18, 4, 1), (18, 8, 1), (42, 15, 2)])
def test_a_table_is_split_only_if_it_cannot_fit(tmp_path, cells, estimators, floats):
    rng = np.random.default_rng(0)
    draws = [{f"EE{j}": rng.random(400) / 5 + j / 99 for j in range(estimators)} for _ in range(cells)]
    labels = [{"scenario": ["Contaminated", "Normal"][cell % 2], "n": cell} for cell in range(cells)]
    write_tables(results_of(*draws, labels=labels, folder=tmp_path))
    assert (tmp_path / "tables/loss_mean.tex").read_text().count(r"\begin{table}") == floats


def test_a_sweep_of_sigma_writes_one_table_and_no_claims(tmp_path):
    study = {"scenario": {"sigma": [0.5, 2]}, "sizes": [10], "estimators": ["EE1", "EE2"], "replications": 5}
    simstudy.run("paper", **study, output=tmp_path, jobs=1, report=False)
    assert {path.stem for path in (tmp_path / "tables").iterdir()} == {"levy_mean"}
    assert not (tmp_path / "claims.csv").exists()


def test_a_large_study_writes_each_estimators_range(tmp_path):
    cells = [{"a": [1, 1], "b": [1 + cell, 1 + cell]} for cell in range(1, 400)]
    paths = write_tables(results_of(*cells, folder=tmp_path))
    assert [path.name for path in paths] == ["loss_mean.md", "loss_mean.tex"]
    assert "| b | 2.00 to 400.00 |" in paths[0].read_text("utf-8")


@pytest.mark.parametrize(("cells", "shown"), [(28, 28), (100, 40)])
def test_rejection_rates_are_never_merged_into_a_range(cells, shown):
    tests = {name: {"p_value": [0.01, 0.5]} for name in "abc"}
    text = headline(results_of(*[tests] * cells, truths={}))
    assert text.count("0.500 (0.354)") == 3 * shown
    assert ("The first 40 of 100 cells" in text) == (shown < cells)


def test_a_notebook_shows_names_as_text(tmp_path):
    page = grid(tmp_path, 3, AWKWARD)._repr_html_()
    assert "&lt;b&gt;" in page
    assert page.count("<b>") == page.count("</b>")


def test_an_integer_label_that_some_cells_lack_stays_an_integer(tmp_path):
    labels = [{"scenario": "t", "df": 3}, {"scenario": "t", "df": 5}, {"scenario": "normal"}]
    results = results_of(*[{"a": [1, 2]}] * 3, labels=labels, folder=tmp_path)
    write_tables(results)
    assert "t,3,a" in (tmp_path / "tables" / "loss_mean.csv").read_text()
    assert "| normal |  | 1.50 (0.50) |" in (tmp_path / "tables" / "loss_mean.md").read_text()


def test_tables_do_not_load_matplotlib():
    code = (
        "import sys, simstudy.report.tables, simstudy.report.terminal; sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.filterwarnings("error")
def test_extreme_values_and_gaps_never_break_an_output(tmp_path):
    rng = np.random.default_rng(0)
    pool = [0, 0, 1, 1, 0.5, 1e-300, 1e-120, 1e200, 1e308, np.inf]

    def columns(count):
        drawn = rng.choice(rng.choice(pool, 3), size=(4, count))
        drawn[:, rng.random(count) < rng.choice([0, 0.5, 1])] = np.nan
        return dict(zip(("loss", "estimate", "se", "p_value"), drawn, strict=True))

    cells = [{name: columns(count) for name in "abc"} for count in rng.integers(1, 6, size=300)]
    settings = {"reference": "a", "exhibits": "robustness", "folder": tmp_path}
    results = results_of(*cells, truths={"loss": 0.0, "estimate": 1.0}, **settings)
    assert all(path.stat().st_size for path in write_tables(results))
    assert "Lowest and highest" in headline(results)
    assert not (results.compare("a", "b")["mcse"] < 0).any()
    assert not (results.summary["mcse"] < 0).any()
    assert len(results.summary.query("measure == 'failure_rate'")) == 300 * 3 * 2
