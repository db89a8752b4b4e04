"""The summaries of runs that the engine made."""

import tracemalloc
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.report.exhibits import exhibit_tables
from simstudy.report.terminal import headline
from tests.summarise.runs import results_of


@dataclass(frozen=True)
class Shifted:
    shift: float

    def draw(self, rng, n):
        return rng.normal(self.shift, 1, n)

    @property
    def truth(self):
        return self.shift


@dataclass(frozen=True)
class TwoTruths:
    def draw(self, rng, n):
        return rng.normal(3, 2, n)

    @property
    def truth(self):
        return {"centre": 3, "spread": 2}


def average(x):
    return {"estimate": x.mean(), "se": x.std(ddof=1) / len(x) ** 0.5}


def fussy(x):
    if x[0] > x[1] + 1:
        raise ValueError("out of order")
    return np.median(x)


def both(x):
    return {"centre": x.mean(), "spread": x.std(ddof=1)}


def run(folder, **settings):
    return simstudy.run(sizes=[20], replications=200, output=folder, jobs=1, report=False, **settings)


def test_the_stored_summary_is_that_of_the_stored_rows(tmp_path):
    results = run(
        tmp_path, scenario=[Shifted(0), Shifted(1)], estimators=[average, fussy], reference="average"
    )
    cell = ["scenario", "shift", "n"]
    expected = simstudy.summarize(results.replications, "shift", by=cell, reference="average")
    for summary in (results.summary, pd.read_csv(tmp_path / "summary.csv")):
        pd.testing.assert_frame_equal(summary, expected, check_dtype=False, check_categorical=False)
    assert results.ranking["standing"].tolist() == ["best", "worse"] * 2
    assert results.compare("fussy", "average")["failure_rate"].between(0.15, 0.35).all()


def test_each_estimand_has_its_own_truth(tmp_path):
    results = run(tmp_path, scenario=TwoTruths(), estimators=[both])
    bias = results.summary.query("measure == 'bias'")
    assert bias["estimand"].tolist() == ["centre", "spread"]
    assert bias["value"].tolist() == pytest.approx([0, 0], abs=0.12)
    assert "spread" in headline(results)


def test_zhang_and_huangs_six_means_are_matched(tmp_path):
    results = simstudy.run("zhang_huang", replications=1000, output=tmp_path, jobs=1, report=False)
    (table,) = exhibit_tables(results)
    assert table.data["agrees"].tolist() == [True] * 6


def test_summarising_copies_one_column_at_most():
    column = np.random.default_rng(0).random(500_000)
    fields = {"estimate": column, "se": column}
    results = results_of({"a": fields, "b": fields}, truths={"estimate": 0.5}, reference="a")
    tracemalloc.start()
    used = results.summary["used"].max()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert used == len(column)
    assert peak < 1.5 * column.nbytes


def test_compare_takes_the_functions_that_were_run_and_labels_drop_rounding_noise(tmp_path):
    results = run(tmp_path, scenario=Shifted(np.linspace(0, 0.3, 4)), estimators=[average, fussy])
    pd.testing.assert_frame_equal(results.compare(average, fussy), results.compare("average", "fussy"))
    assert "0.0999999" not in repr(results)


def test_a_cell_that_is_read_in_slices_gives_the_same_figures(tmp_path, monkeypatch):
    settings = {"scenario": Shifted([0, 1]), "estimators": [average, fussy], "reference": "average"}
    whole = run(tmp_path / "whole", **settings)
    gaps = whole.compare("fussy", "average")
    monkeypatch.setattr("simstudy.store.rows.MOST_VALUES_IN_MEMORY", 0)
    monkeypatch.setattr("simstudy.store.assembly.TABLE_ROWS", 300)
    sliced = run(tmp_path / "sliced", **settings)
    for name in ("summary", "ranking", "differences"):
        pd.testing.assert_frame_equal(getattr(sliced, name), getattr(whole, name), check_exact=True)
    pd.testing.assert_frame_equal(sliced.compare("fussy", "average"), gaps, check_exact=True)
