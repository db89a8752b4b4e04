from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from simstudy.report.exhibits import exhibit_tables
from simstudy.report.tables import write_tables
from simstudy.report.terminal import headline
from tests.summarise.runs import results_of

COUNT = 1000
DESIGN = [(mu, n) for mu in (0, 1, 2) for n in (10, 15, 30, 50, 100, 500)]
IDS = [f"C{number}" for number in range(1, 13)]


def cell_as_the_paper_says(mu, n):
    """Made-up distances in which all twelve conclusions are true."""
    rng = np.random.default_rng([mu, n])
    shared = rng.random(COUNT)
    means = {
        "EE1": 10,
        "EE5": 10,
        "EE2": 20,
        "EE3": 19,
        "EE4": 18,
        "FE": 11,
        "SFE": 11,
        "WRE": 12 if mu else 9,
    }
    spreads = {"WRE": 3, "FE": 1, "SFE": 1}
    cell = {
        name: mean + spreads.get(name, 2) * shared + rng.random(COUNT) / 9 for name, mean in means.items()
    }
    cell["WRE"][: round(COUNT * 4.5 / n * (mu + 1) / 3)] = np.nan
    return cell


def paper(cells, **settings):
    labels = [{"scenario": "binormal", "mu": float(mu), "sigma": 1.0, "m": n, "n": n} for mu, n in cells]
    columns = [{name: {"levy": values} for name, values in cell.items()} for cell in cells.values()]
    return results_of(*columns, labels=labels, truths={"levy": 0.0}, **{"exhibits": "paper"} | settings)


def exceptions(results):
    found = exhibit_tables(results)[0].data.set_index("id")["verdict"]
    assert found.index.tolist() == IDS
    return found[found != "reproduced"].to_dict()


@pytest.fixture
def cells():
    return {cell: cell_as_the_paper_says(*cell) for cell in DESIGN}


def test_true_conclusions_are_reproduced_and_written(cells, tmp_path):
    results = paper(cells, folder=tmp_path)
    assert tmp_path / "claims.csv" in write_tables(results)
    claims = pd.read_csv(tmp_path / "claims.csv").set_index("id")
    assert claims["verdict"].to_dict() == dict.fromkeys(IDS, "reproduced")
    assert "0.300 (0.014)" in claims.loc["C7", "evidence"]
    assert "C12  reproduced" in headline(results)


@pytest.mark.parametrize(
    ("cell", "estimator", "change", "refuted"),
    [
        ((1, 50), "EE5", lambda v: v + (v - v.mean()) / 4, "C1"),
        ((1, 50), "EE3", lambda v: v - 7, "C2"),
        ((1, 50), "EE4", lambda v: v + 3, "C3"),
        ((0, 50), "FE", lambda v: v + 4, "C5"),
        ((1, 50), "WRE", lambda v: v / 2 + 6, "C6"),
        ((2, 15), "WRE", lambda v: np.where(np.arange(COUNT) < 500, np.nan, v), "C7"),
        ((0, 30), "WRE", lambda v: np.where(np.arange(COUNT) < 500, np.nan, v), "C8"),
        ((1, 50), "SFE", lambda v: np.where(np.arange(COUNT) < 60, np.nan, v), "C9"),
        ((2, 100), "WRE", lambda v: v - 3, "C10"),
        ((0, 30), "WRE", lambda v: v + 3, "C11"),
        ((1, 50), "SFE", lambda v: 3 * v - 23, "C12"),
    ],
)
def test_one_cell_refutes_its_own_conclusion_only(cells, cell, estimator, change, refuted):
    cells[cell][estimator] = change(cells[cell][estimator])
    assert exceptions(paper(cells)) == {refuted: "not reproduced"}


def test_a_draw_is_inconclusive(cells):
    cells[1, 50]["EE4"] = cells[1, 50]["EE2"][::-1]
    assert exceptions(paper(cells)) == {"C3": "inconclusive"}


def test_an_estimator_that_never_succeeded_proves_nothing(cells):
    cells[1, 50]["EE5"][:] = np.nan
    assert exceptions(paper(cells)) == dict.fromkeys(["C1", "C2", "C12"], "inconclusive")


def test_what_the_run_lacks_is_not_tested(cells):
    renamed = {
        key: {name.replace("EE5", "EE5b"): v for name, v in cell.items()} for key, cell in cells.items()
    }
    assert exceptions(paper(renamed)) == dict.fromkeys(["C1", "C2", "C12"], "not tested")
    del cells[1, 500]
    assert exceptions(paper(cells)) == dict.fromkeys(
        ["C1", "C2", "C3", "C4", "C5", "C9", "C12"], "not tested"
    )


@pytest.mark.parametrize("outside", [{"sigma": 2.0}, {"m": 99}, {"scenario": "gamma"}, {"mu": 0.5}])
def test_cells_outside_the_design_decide_nothing(cells, outside):
    cells[7, 7] = cells[0, 10] | {"EE4": cells[0, 10]["EE4"] + 9}
    results = paper(cells)
    records = results.run.manifest.cells
    records[-1] = replace(records[-1], labels=records[0].labels | outside)
    assert exceptions(results) == {}


def test_a_sweep_with_none_of_the_design_has_no_claims_file(cells, tmp_path):
    assert tmp_path / "claims.csv" not in write_tables(paper({(7, 7): cells[0, 10]}, folder=tmp_path))


def test_each_variant_stands_in_for_its_own_estimators(cells):
    for cell in cells.values():
        cell |= {"EE4_worse": cell["EE4"] + 3, "FE_same": cell["FE"], "SFE_same": cell["SFE"]}
    (table,) = exhibit_tables(paper(cells, exhibits="sensitivity"))
    assert table.data["variant"].unique().tolist() == ["defaults", "worse", "same"]
    assert table.data.query("verdict != 'reproduced'")[["variant", "id"]].to_numpy().tolist() == [
        ["worse", "C3"]
    ]


def test_a_folder_cannot_name_a_module_to_import():
    assert exhibit_tables(results_of({"a": [1, 2]}, exhibits="verdicts")) == []
