"""Files with totals, units, counts, ratings and other formats. The AUCs are checked with scikit-learn's."""

import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score

from simstudy.datafile.labels import groups
from simstudy.datafile.numbers import numbers
from simstudy.datafile.source import read_table
from simstudy.datafile.table import ReadOptions
from simstudy.errors import DataError

CASES = Path(__file__).parent / "cases"
ORDER = "very low,low,medium,high,very high"
HEADER, BODY = "id,score,label\n", "a,3,0\nb,8,1\nc,5,0\nd,7,1\ne,4,1\n"


def read(source, **options):
    return read_table(source, ["score", "label"], ReadOptions(**options), others=False)


@pytest.fixture
def csv(tmp_path):
    def write(text):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        return tmp_path / "data.csv"

    return write


READ = {
    "totals_row.csv": ({}, 0.888889),
    "totals_row.xlsx": ({}, 0.888889),
    "percent.csv": ({}, 0.888889),
    "stata_missing.csv": ({}, 0.888889),
    "units_row.csv": ({}, 0.888889),
    "scores.dta": ({}, 0.888889),
    "ratings.parquet": ({}, 0.902778),
    "ratings.csv": ({"order": ORDER}, 0.902778),
    "counts.csv": ({"count": "count"}, 0.874060),
}


@pytest.mark.parametrize("name", READ)
def test_the_auc_of_each_file(name):
    options, auc = READ[name]
    table = read(CASES / name, **options)
    scores, is_case = numbers(table["score"]), groups(table["label"], None).is_case
    present = ~np.isnan(scores)
    assert roc_auc_score(is_case[present], scores[present]) == pytest.approx(auc, abs=1e-6)


REFUSED = {
    "formulas without values": ("formulas.xlsx", {}, "row 7 holds a formula whose value is not stored"),
    "a detection limit": ("detection_limit.csv", {}, "row 2 holds '<0.01', .* keep their rank"),
    "SPSS": ("scores.sav", {}, "SPSS format"),
    "ratings without an order": ("ratings.csv", {}, "--order"),
    "an order that lacks one": ("ratings.csv", {"order": "very low,low,high"}, "row 7 holds 'medium'"),
    "an order that repeats one": ("ratings.csv", {"order": "low,Low"}, "different categories"),
    "an order that nothing uses": ("percent.csv", {"order": ORDER}, "No column in use"),
    "the score as the count": ("counts.csv", {"count": "score"}, "cannot be the --count"),
}


@pytest.mark.parametrize(("name", "options", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_its_cause(name, options, message):
    with pytest.raises(DataError, match=message):
        numbers(read(CASES / name, **options)["score"])


LEFT_OUT = {
    "totals": (HEADER + BODY + "TOTAL:,27,3\n", "totals: row 7"),
    "totals in another language": (HEADER + BODY + "Summe,27,3\n", "totals: row 7"),
    "totals without a title": (HEADER + BODY + "\n,27,3\n", "totals: row 8"),
    "rounded totals": (HEADER + BODY + "Total,27.01,\n", "totals: row 7"),
    "totals on top": (HEADER + "Total,27,3\n" + BODY, "totals: row 2"),
    "units": (HEADER + ",(mg/L),\n" + BODY, "units: row 2"),
}


@pytest.mark.parametrize(("text", "note"), LEFT_OUT.values(), ids=LEFT_OUT)
def test_a_row_that_is_not_data_is_left_out_and_named(csv, text, note):
    table = read(csv(text))
    assert numbers(table["score"]).tolist() == [3, 8, 5, 7, 4]
    assert note in table.notes[0]


KEPT = {
    "one value that is a sum": HEADER + BODY + "f,27,1\n",
    "a category named total": HEADER + "total,1,0\n" + BODY + "Total,2,1\n",
    "a first row with a missing score": HEADER + "z,NA,\n" + BODY,
    "a first row with a limit": HEADER + "z,<1,\n" + BODY,
    "a first row with a word and a label": "score,label\nlost,ill\n1,well\n2,ill\n",
}


@pytest.mark.parametrize("text", KEPT.values(), ids=KEPT)
def test_a_row_of_data_is_kept(csv, text):
    assert len(read(csv(text))) == text.count("\n") - 1


def test_random_tables_lose_no_row():
    rng = np.random.default_rng(0)
    for _ in range(200):
        size = rng.integers(8, 30)
        frame = pd.DataFrame({"score": rng.integers(-2, 4, size), "label": rng.poisson(0.5, size)})
        assert len(read(frame)) == size


@pytest.mark.parametrize(
    "rows", ["Mean,5.4,0.6\n", "Mean,5.4,0.6\nTotal,32.4,3.6\n"], ids=["last", "above totals"]
)
def test_another_summary_row_is_refused(csv, rows):
    with pytest.raises(DataError, match="row 7 holds 'Mean', so it seems to summarise"):
        read(csv(HEADER + BODY + rows))


@pytest.mark.parametrize("count", ["-1", "2.5", "", "inf", "1e12"])
def test_a_count_must_be_whole_and_within_the_limit(csv, count):
    with pytest.raises(DataError, match="--count"):
        read(csv(f"score,label,n\n1,0,3\n2,1,{count}\n"), count="n")


def test_a_table_of_counts_read_without_the_option_says_so():
    assert "--count count" in read(CASES / "counts.csv").notes[0]


def test_ratings_may_mix_numbers_and_words(csv):
    table = read(csv("score,label\n0,0\n2+,1\nTrace ,0\n,1\n"), order=["0", "trace", "1+", "2+"])
    assert_array_equal(numbers(table["score"]), [1, 4, 2, np.nan])
    assert numbers(table["label"]).tolist() == [0, 1, 0, 1]


def test_ordered_categories_that_are_numbers_keep_their_values():
    frame = pd.DataFrame({"score": pd.Categorical(["0.5", "10"], ordered=True), "label": [0, 1]})
    assert numbers(read(frame)["score"]).tolist() == [0.5, 10]


def test_a_stata_file_gives_its_numbers_not_their_labels(tmp_path):
    frame = pd.DataFrame({"score": [1, 5, 9], "label": [0, 1, 1]})
    frame.to_stata(tmp_path / "data.dta", value_labels={"score": {9: "most"}})
    assert numbers(read(tmp_path / "data.dta")["score"]).tolist() == [1, 5, 9]


@pytest.fixture
def with_formula(tmp_path):
    """A workbook whose `cell` is a formula that has the given XML for its value."""

    def write(cell, value, kind=""):
        book = openpyxl.Workbook()
        for row in (["score", "label", "other"], [1, 0, 1], [2, 1, 1]):
            book.active.append(row)
        book.active[cell] = "=1+1"
        book.save(tmp_path / "raw.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "raw.xlsx") as raw,
            zipfile.ZipFile(tmp_path / "data.xlsx", "w") as new,
        ):
            for part in raw.namelist():
                xml = raw.read(part).decode().replace(f'<c r="{cell}"', f'<c r="{cell}"{kind}')
                new.writestr(part, re.sub("<v ?/>|<v></v>", value, xml))
        return tmp_path / "data.xlsx"

    return write


def test_a_formula_with_a_placeholder_of_zero_is_refused(with_formula):
    with pytest.raises(DataError, match="row 3 holds a formula"):
        read(with_formula("A3", "<v>0</v>"))


FORMULAS = {
    "calculated": (("A3", "<v>2</v>"), 2),
    "calculated as empty text": (("A3", "<v></v>", ' t="str"'), np.nan),
    "in a column that is not used": (("C3", ""), 2),
}


@pytest.mark.parametrize(("formula", "score"), FORMULAS.values(), ids=FORMULAS)
def test_other_formulas_do_no_harm(with_formula, formula, score):
    assert_array_equal(numbers(read(with_formula(*formula))["score"]), [1, score])
