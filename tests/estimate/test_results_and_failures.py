"""A failure is a row with its reason, and costs nothing but that row."""

import math
import sys
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_curve

import estimators
import simstudy
from simstudy.errors import RunError

BINORMAL = {"scenario": {"_target_": "binormal", "mu": 1}, "sizes": [12]}


def head(x):
    return x[0]


def split(rows, name):
    """One estimator's rows, and the first value of each data set."""
    own, heads = (rows[rows["estimator"] == each].reset_index(drop=True) for each in (name, "head"))
    return own, heads["estimate"]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (lambda: 1 / 0, "ZeroDivisionError: division by zero"),
        (lambda: sys.exit(3), "SystemExit: 3"),
        (lambda: math.nan, "NaN"),
        (lambda: math.inf, "infinite"),
        (lambda: None, "`return` missing"),
        (lambda: "1", "not a number"),
        (lambda: 1j, "not a number"),
        (lambda: np.ones(3), "wrong shape"),
        (lambda: (1, 2), "tuple, which is ambiguous; return a dict"),
        (lambda: {}, "no values"),
        (lambda: {"estimate": 1, "pvalue": 0.5}, "Did you mean 'p_value'"),
        (lambda: {"estimate": 1, "se": math.nan}, "NaN as its se"),
        (lambda: {"estimate": 1, "se": -1}, "negative se"),
        (lambda: {"p_value": 2}, "outside [0, 1]"),
        (lambda: {"lower": 1, "upper": 0}, "below its lower"),
        (lambda: {"error": "no luck"}, "no luck"),
        (lambda: np.sqrt, "give the scenario a `grid`"),
        (lambda: {"estimate": 1, "se": 1, "df": 0}, "df that is not positive"),
        (lambda: {"estimate": 1, "extra": 2}, "not a dict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_result_fails_its_own_row(workspace, bad, reason):
    rows, heads = split(
        workspace.rows(estimators={"head": head, "f": lambda x: bad() if x[0] > 0 else x[0]}), "f"
    )
    assert all(reason in error for error in rows["error"][heads > 0])
    assert rows["estimate"][heads > 0].isna().all()
    assert rows["estimate"][heads <= 0].equals(heads[heads <= 0])


@pytest.mark.parametrize("blockwise", [False, True])
def test_exceptions_and_warnings_are_pinned_on_the_rows_that_cause_them(workspace, blockwise):
    def touchy(x):
        if np.any(x[..., 0] > 1):
            raise ValueError("high")
        if np.any(x[..., 0] < -1):
            warnings.warn("low", stacklevel=1)
        return x[..., 0]

    results = workspace.run(
        estimators=[head, simstudy.blockwise(touchy) if blockwise else touchy], replications=120
    )
    rows, heads = split(results.replications, "touchy")
    assert rows["error"].notna().equals(heads > 1)
    assert rows["warning"].notna().equals(heads < -1)
    assert [(note.reason, note.count) for note in results.run.notes()] == [
        ("ValueError: high", (heads > 1).sum()),
        ("UserWarning: low", (heads < -1).sum()),
    ]


def test_reasons_that_differ_in_a_number_are_tallied_together(workspace):
    def wordy(x):
        assert x[0] < 0, f"got {x[0]}"
        return 0

    assert len(workspace.run(estimators=[wordy]).run.notes()) == 1


def test_a_failed_draw_fails_every_estimator_and_is_not_repeated(workspace):
    before = workspace.rows()
    workspace.edit(
        "return rng.normal(self.shift, 1, n)", "x = rng.normal(0, 1, n); assert x.mean() < 0.3; return x"
    )
    rows = workspace.rows()
    assert rows["estimate"].equals(before["estimate"].where(before["estimate"] < 0.3))
    assert set(rows["error"].dropna()) == {"scenario: AssertionError"}


def test_an_estimator_that_always_fails_is_an_error_once_the_rest_is_saved(workspace):
    flat = simstudy.blockwise(lambda x: x.mean())
    with pytest.raises(RunError, match="flat failed on every replication: returned the wrong shape"):
        workspace.run(estimators={"flat": flat, "head": head})
    assert simstudy.load("out").replications.groupby("estimator")["estimate"].count().to_dict() == {
        "flat": 0,
        "head": 30,
    }


def test_every_form_of_a_curve_gives_the_same_distance(workspace):
    def function(x, y):
        return lambda t: stats.norm.sf(stats.norm.isf(t, x.mean(), x.std(ddof=1)), y.mean(), y.std(ddof=1))

    def scalar_only(x, y):
        curve = estimators.ee1(x, y)
        return lambda t: curve(float(t))

    @simstudy.blockwise
    def block(x, y):
        return lambda t: estimators.ee1(x, y)(t)

    def vertices(x, y):
        fpr, tpr, _ = roc_curve([0] * len(x) + [1] * len(y), [*x, *y])
        return {"fpr": fpr, "tpr": tpr}

    def at_half(estimate, truth):
        return estimate(0.45) - truth(0.45) + estimate.auc

    methods = ["EE1", "EE2", function, scalar_only, block, vertices]
    rows = workspace.rows(**BINORMAL, estimators=methods, metrics=["levy", at_half], replications=22)
    for metric in ("levy", "at_half"):
        values = rows.pivot(index="replication", columns="estimator", values=metric)
        for name, builtin in {
            "function": "EE1",
            "scalar_only": "EE1",
            "block": "EE1",
            "vertices": "EE2",
        }.items():
            np.testing.assert_allclose(values[name], values[builtin], atol=1e-7, equal_nan=False)


def test_a_number_needs_an_estimand_where_the_truth_is_a_curve(workspace):
    def share(x, y):
        return (y[:, None] > x).mean()

    with pytest.raises(RunError, match="estimand: auc"):
        workspace.run(**BINORMAL, estimators=[share])
    results = workspace.run(**BINORMAL, estimators=[{"_target_": share, "estimand": "auc"}])
    bias = results.summary.query("measure == 'bias'")["value"].item()
    assert bias == pytest.approx(results.replications["estimate"].mean() - stats.norm.cdf(0.5**0.5))


@dataclass(frozen=True)
class Survival:
    rate: float

    def draw(self, rng, n):
        lifetime, censoring = rng.exponential(1 / self.rate, n), rng.exponential(2, n)
        return np.minimum(lifetime, censoring), lifetime <= censoring

    @property
    def truth(self):
        return {"rate": self.rate, "mean": 1 / self.rate}


@dataclass(frozen=True)
class Exponential:
    forget: bool = False

    def __call__(self, time, event):
        rate = event.sum() / time.sum()
        return {"rate": {"estimate": rate, "se": rate / event.sum() ** 0.5}} | (
            {} if self.forget else {"mean": 1 / rate}
        )


def test_a_dict_of_truths_gives_a_row_for_each_estimand(workspace):
    fit = {"_target_": Exponential, "forget": [False, True]}
    results = workspace.run(scenario=Survival(rate=2), sizes=400, estimators=[fit], replications=400)
    assert results.replications.groupby(["estimand", "estimator"])["error"].count().tolist() == [0, 400, 0, 0]
    summary = results.summary.query("estimator == 'Exponential(forget=False)'").set_index(
        ["estimand", "measure"]
    )
    assert summary.loc[("rate", "coverage"), "value"] == pytest.approx(0.95, abs=0.035)
    assert summary.loc[("mean", "bias"), "value"] == pytest.approx(0, abs=0.006)


def test_a_pandas_series_with_names_counts_as_a_dict(workspace):
    class Line:
        truth = {"intercept": 0, "slope": 1}  # noqa: RUF012

        def draw(self, rng, n):
            return rng.normal(size=n)

    def params(x):
        return pd.Series({"slope": x[0], "intercept": x[1]})

    def nested(x):
        return {"slope": pd.Series({"se": 2, "estimate": x[0]}), "intercept": x[1]}

    rows = workspace.rows(scenario=Line, estimators=[params, nested]).query("estimand == 'slope'")
    first, second = (rows[rows["estimator"] == name] for name in ("params", "nested"))
    assert list(first["estimate"]) == list(second["estimate"])
    assert set(second["se"]) == {2}


def test_a_blockwise_series_of_rows_is_one_number_a_row(workspace):
    firsts = simstudy.blockwise(lambda x: pd.DataFrame(x)[0])
    rows = workspace.rows(estimators=[{"name": "firsts", "_target_": firsts}, head])
    own, heads = split(rows, "firsts")
    assert list(own["estimate"]) == list(heads)
