import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import roc_auc_score

from estimators import regression
from estimators.regression.brownian import log_crossing
from simstudy import screen
from simstudy.errors import DataError
from simstudy.roc.p_values import holm, p_text


@pytest.fixture
def houses():
    rng = np.random.default_rng(0)
    area, age, noise = rng.normal(size=(3, 20_000))
    return pd.DataFrame({"noise": noise, "age": age, "area": area, "price": 2 * area + age**2})


def test_features_are_ranked_even_where_p_underflows(houses):
    table = screen(houses, target="price").table
    assert table["feature"].tolist() == ["area", "age", "noise"]
    assert table["p_value"][0] == 0
    assert np.isfinite(table["log10_p_holm"]).all()
    assert table["cpa"][1] == pytest.approx(0.5, abs=0.02)


def test_each_feature_drops_its_own_missing_rows(houses):
    houses.loc[:9, "price"] = np.nan
    houses.loc[5:29, "age"] = np.nan
    result = screen(houses, target="price")
    age, kept = result.table.set_index("feature").loc["age"], houses.dropna()
    assert (result.dropped, age.dropped, age.used) == (10, 30, len(kept))
    assert age.roc_q == regression.roc_q(kept["price"], kept["age"]).area
    assert age.log10_p * math.log(10) == pytest.approx(
        regression.bridge_test(kept["price"], kept["age"]).log_p
    )
    assert "10 rows dropped" in str(result)


def test_skipped_columns_are_named_with_their_reasons(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text(
        ",y,ok,town,flat,empty,typo,rare,sold,\n0,1,1,a,7,,1,1,TRUE,\n1,1,3,b,7,,2x,2,FALSE,\n2,3,2,c,7,,3,,TRUE,\n"
    )
    result = screen(path, target="y")
    assert set(result.table["feature"]) == {"ok", "sold"}
    assert result.skipped == {
        "column 1": "it has no name",
        "town": "it holds text",
        "flat": "it is constant",
        "empty": "it has no values",
        "typo": "row 3 holds '2x', which is not a number",
        "rare": "the target is constant wherever it has a value",
    }
    assert all(name in str(result) for name in result.skipped)


def test_any_column_of_a_frame_is_ranked_or_skipped():
    y = np.arange(12)
    odd = {"bins": pd.cut(y, 3), "months": pd.Categorical(pd.period_range("2020", periods=12, freq="M"))}
    result = screen(pd.DataFrame({"y": y, "huge": [2**70 * int(i) for i in y], **odd}), target="y")
    assert result.table[["feature", "cpa"]].to_numpy().tolist() == [["huge", 1]]
    assert result.skipped.keys() == odd.keys()


def test_a_prediction_adds_its_errors(houses):
    result = screen(houses.assign(model=2 * houses["area"]), target="price", prediction="model")
    residuals, areas = houses["age"] ** 2, result.prediction.areas
    assert areas["rec"] == pytest.approx(residuals.mean() - residuals.max() / (2 * len(houses)))
    assert areas["rroc"] == pytest.approx(len(houses) ** 2 * residuals.var(ddof=0) / 2)
    assert areas["rroc_of_median"] > areas["rroc"]
    assert set(result.figures()) == {"screen", "residuals"}


def test_residuals_that_differ_by_rounding_have_no_bridge(houses):
    result = screen(houses.assign(model=houses["price"] + 0.1), target="price", prediction="model")
    assert "no bridge" in str(result)


def test_a_prediction_is_not_ranked_or_counted_by_holm(houses):
    with_model = houses[:100].assign(model=2 * houses["area"])
    table = screen(with_model, target="price", prediction="model").table
    pd.testing.assert_frame_equal(table, screen(houses[:100], target="price").table)


def test_a_prediction_needs_no_feature(houses):
    result = screen(houses[["price", "area"]], target="price", prediction="area")
    assert result.table.empty
    assert set(result.figures()) == {"residuals"}


def test_the_cpa_of_a_target_of_two_labels_is_the_auc(houses):
    poor, area = houses["price"] > 1, houses["area"]
    frame = pd.DataFrame({"outcome": ["NA", *np.where(poor, "Poor", "Good")], "area": [0, *area]})
    result = screen(frame, target="outcome", positive="poor")
    assert result.table["cpa"][0] == pytest.approx(roc_auc_score(poor, area))
    assert result.dropped == 1
    assert "0 = Good, 1 = Poor" in str(result)


@pytest.mark.parametrize("name", ["totals_row.csv", "totals_row.xlsx"])
def test_totals_are_not_data(name):
    result = screen(Path(__file__).parents[1] / "datafile" / "cases" / name, target="t")
    assert result.table.set_index("feature")["cpa"]["score"] == pytest.approx(0.9441, abs=5e-5)
    assert "totals: row 14" in str(result)


def test_the_critical_lines_are_those_of_each_features_law(houses):
    houses["half"] = np.arange(len(houses)) % 2
    houses.loc[:4999, "noise"] = np.nan
    result = screen(houses, target="price")
    heights = result.critical_heights()
    for name in ("area", "noise"):
        assert heights[name] == pytest.approx(stats.kstwobign.isf(0.05), abs=0.02)
    assert heights["half"] == pytest.approx(stats.norm.isf(0.025) / 2, abs=0.002)
    drawn = {line.get_ydata()[0] for line in result.figures()["screen"].axes[2].lines}
    assert drawn >= {sign * height for height in heights.values() for sign in (1, -1)}


@pytest.mark.parametrize("floor", [-9, 0, 1.5], ids=["rounded", "half at a floor", "most at a floor"])
def test_the_critical_height_of_a_feature_with_many_values_and_ties(houses, floor):
    houses["noise"] = houses["noise"].round(3).clip(floor)
    height = screen(houses, target="price").critical_heights()["noise"]
    cuts = np.cumsum(np.unique(houses["noise"], return_counts=True)[1])[:-1]
    above, below = (math.exp(log_crossing(height + shift, cuts, len(houses))) for shift in (0.02, -0.02))
    assert above < 0.05 < below


def test_a_bridge_passes_its_line_when_p_is_below_five_per_cent():
    rng = np.random.default_rng(1)
    y = rng.normal(size=40)
    frame = pd.DataFrame({f"x{i}": np.round(0.35 * y + rng.normal(size=40), i % 3) for i in range(30)})
    result = screen(frame.assign(y=y), target="y", top=30)
    table = result.table.set_index("feature")
    passes = table["height"] > pd.Series(result.critical_heights())
    assert 0 < passes.sum() < 30
    assert passes.tolist() == (table["p_value"] <= 0.05).tolist()


REFUSED = {
    "a constant target": ({"y": [1, 1], "a": [1, 2]}, {}, "two different values"),
    "no numbers": ({"y": [1, 2], "a": ["u", "v"]}, {}, "no numeric feature"),
    "a target of text": ({"y": ["u", "v", "w"], "a": [1, 2, 3]}, {}, "Column 'y': row 1 holds 'u'"),
    "an ambiguous comma": ({"y": [1, 2], "a": [1, 2], "b": ["987", "1,234"]}, {}, "--decimal"),
    "an infinite prediction": ({"y": [1, 2], "a": [1, np.inf]}, {"prediction": "a"}, "row 2 holds 'inf'"),
    "a repeated name": ({"y": [1, 2], "a": [1, 2], "a ": [2, 1]}, {}, "both named 'a'"),
    "two labels": ({"y": ["Good", "Poor"], "a": [1, 2]}, {}, "--positive"),
}


@pytest.mark.parametrize(("columns", "options", "message"), REFUSED.values(), ids=REFUSED)
def test_tables_that_cannot_be_screened(columns, options, message):
    with pytest.raises(DataError, match=message):
        screen(pd.DataFrame(columns), target="y", **options)


def test_holm():
    assert_allclose(np.exp(holm(np.log([0.01, 0.04, 0.03, 0.005, 0.9]))), [0.04, 0.09, 0.09, 0.025, 0.9])


def test_p_values_print_at_any_size():
    texts = [p_text(value) for value in (0, math.log10(0.027), math.log10(9.99e-6), math.log10(3.1) - 4810)]
    assert texts == ["1.0", "0.027", "1.0e-5", "3.1e-4810"]


def test_a_skipped_column_of_labels_is_ranked_as_the_output_advises():
    frame = pd.DataFrame({"t": [1, 2, 3, 4], "x": [2, 1, 4, 3], "smoker": ["No", "No", "Yes", "Yes"]})
    assert "--order no,yes" in str(screen(frame, target="t"))
    assert set(screen(frame, target="t", order="no,yes").table["feature"]) == {"x", "smoker"}
