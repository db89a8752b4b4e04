import numpy as np
import pandas as pd
import pytest

from simstudy.errors import DataError
from simstudy.summarise.table import summarize
from tests.summarise.runs import figures


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    columns = {"estimator": np.repeat(["a", "b"], 50), "replication": np.tile(np.arange(1, 51), 2)}
    return pd.DataFrame(columns | {"estimate": rng.normal(size=100), "se": rng.uniform(0.5, 1, 100)})


@pytest.fixture
def two_cells(frame):
    return pd.concat([frame.assign(mu=0), frame.assign(mu=5, estimate=frame["estimate"] + 5)])


def test_row_order_changes_nothing(two_cells):
    shuffled = two_cells.sample(frac=1, random_state=0)
    expected = summarize(two_cells, truth="mu", by="mu", reference="a")
    pd.testing.assert_frame_equal(
        summarize(shuffled, truth="mu", by="mu", reference="a"), expected, check_exact=True
    )


def test_cells_get_their_own_truth(frame, two_cells):
    bias = summarize(two_cells, truth="mu", by=["mu"]).query("measure == 'bias'")
    assert bias["mu"].tolist() == [0, 0, 5, 5]
    assert bias["value"].tolist() == pytest.approx(frame.groupby("estimator")["estimate"].mean().tolist() * 2)


def test_a_missing_label_is_a_cell_too(two_cells):
    summary = summarize(two_cells.assign(mu=two_cells["mu"].replace(5, np.nan)), by="mu")
    assert summary.query("measure == 'mean'")["mu"].isna().tolist() == [False, False, True, True]


def test_cells_are_never_pooled_unasked(two_cells):
    numbered_through = two_cells.assign(replication=two_cells["replication"] + 10 * two_cells["mu"])
    for table in (two_cells, numbered_through):
        with pytest.raises(DataError, match=r"by=\['mu'\]"):
            summarize(table, truth=0)
    assert set(summarize(numbered_through, truth=0, by=[])["attempted"]) == {100}


def test_other_columns_do_no_harm(frame):
    extras = frame.assign(seed=frame["replication"] * 7, n=30, error=frame["estimate"], path=[[1]] * 100)
    pd.testing.assert_frame_equal(summarize(extras, truth=0), summarize(frame, truth=0))


def test_gaps_of_every_kind_are_failures(frame):
    expected = frame.loc[5:49, "estimate"].mean()
    frame.loc[0, "estimate"], frame.loc[1, "estimate"], frame.loc[2, "se"] = np.nan, np.inf, np.nan
    frame["error"] = [None] * 3 + ["diverged"] + [""] * 96
    before = frame.copy()
    found = figures(summarize(frame.drop(index=4), truth=0), "a")
    assert found.loc["mean", ["value", "used", "attempted"]].tolist() == [pytest.approx(expected), 45, 50]
    assert found.loc["failure_rate", "value"] == 0.1
    pd.testing.assert_frame_equal(frame, before)


def test_an_estimator_without_standard_errors_has_not_failed(frame):
    frame.loc[50:, "se"] = np.nan
    found = figures(summarize(frame.convert_dtypes(), truth=0), "b")
    assert found.loc["failure_rate", "value"] == 0
    assert "coverage" not in found.index


def test_losses(frame):
    found = figures(
        summarize(frame.rename(columns={"se": "cost"}).drop(columns="estimate"), losses="cost"), "a"
    )
    assert found.index.tolist() == ["mean", "sd", "median", "failure_rate"]
    assert found.loc["median", "value"] == frame["se"][:50].median()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: f.to_dict(), {}, "pandas DataFrame"),
        (lambda f: f[:0], {}, "no rows"),
        (lambda f: f.drop(columns="replication"), {}, "needs a column 'replication'"),
        (lambda f: f.drop(columns="estimate"), {}, "needs a column 'estimate'"),
        (lambda f: f.assign(estimator=None), {}, "empty in 100"),
        (lambda f: f.assign(estimate="n/a"), {}, "row 0 has 'n/a'"),
        (lambda f: f.assign(se=-1), {}, "'se' is negative"),
        (lambda f: f.assign(p_value=5), {}, "outside"),
        (lambda f: f.assign(lower=1, upper=0), {}, "above 'upper'"),
        (lambda f: pd.concat([f, f[3:4]]), {}, "'a' has replication 4 twice"),
        (lambda f: f.assign(theta=1), {"truth": "thetta"}, "Did you mean 'theta'"),
        (lambda f: f, {"truth": np.nan}, "finite number"),
        (lambda f: f, {"level": 95}, "between 0 and 1"),
        (lambda f: f, {"reference": "A"}, "Did you mean 'a'"),
        (lambda f: f.assign(df=0), {}, "'df' is not above 0"),
        (lambda f: f.assign(replication=range(100)), {}, "'a' shares no replication"),
        (
            lambda f: f.rename(columns={"estimator": "method"}).assign(model=1),
            {},
            "Both 'method' and 'model'",
        ),
        (lambda f: f.assign(term="x"), {"truth": {"z": 1}}, "truth names 'z'"),
        (lambda f: f.assign(term="x"), {"null_value": {"z": 1}}, "null_value names 'z'"),
        (lambda f: f.assign(term=None), {}, "'estimand' is empty"),
        (lambda f: f, {"alpha": [5]}, "alpha must lie"),
        (lambda f: f, {"null_when": {"delta": 0}}, "null_when names 'delta'"),
        (lambda f: f, {"by": "estimator"}, "cannot name"),
    ],
)
def test_bad_input_is_named(frame, change, options, message):
    with pytest.raises(DataError, match=message):
        summarize(change(frame), **options)
