"""Vectors, frames, grids, extras and truths that vary: every form of a result reaches the summary."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simstudy
from simstudy.errors import ConfigError, RunError


def scenario_with(truth, **attributes):
    def draw(self, rng, n):
        return rng.normal(size=n)

    return type("Normal", (), {"truth": truth, "draw": draw, **attributes})


def value(results, estimator, measure, **keys):
    rows = results.summary.query("estimator == @estimator and measure == @measure")
    for column, wanted in keys.items():
        rows = rows[rows[column].isna() if wanted is None else rows[column] == wanted]
    return rows["value"].item()


def frame(x, terms=("b", "a")):
    return pd.DataFrame({"estimate": [x[1], x[0]], "se": [2.0, 1.0]}, index=list(terms))


FORMS = {
    "fields of Series": lambda x: {"estimate": frame(x)["estimate"], "se": frame(x)["se"]},
    "a frame of terms": frame,
    "a frame with a term column": lambda x: frame(x).reset_index(names="term"),
    "a frame of estimands": lambda x: frame(x).T,
    "a dict of estimands": lambda x: {"b": {"estimate": x[1], "se": 2}, "a": {"estimate": x[0], "se": 1}},
    "fields of dicts": lambda x: {"estimate": {"b": x[1], "a": x[0]}, "se": {"a": 1, "b": 2}},
    "block-wise": simstudy.blockwise(
        lambda x: {name: {"estimate": x[:, i], "se": np.full(len(x), i + 1)} for i, name in enumerate("ab")}
    ),
}


@pytest.mark.parametrize("truth", [{"a": 0, "b": 1}, pd.Series({"a": 0, "b": 1})], ids=["dict", "Series"])
def test_every_form_of_named_estimates_is_matched_by_name(workspace, truth):
    estimators = FORMS | {"plain": lambda x: {"a": x[0], "b": x[1]}}
    rows = workspace.rows(scenario=scenario_with(truth), estimators=estimators).set_index("estimator")
    assert rows["error"].isna().all()
    for name in FORMS:
        assert rows.loc[name, "estimate"].tolist() == rows.loc["plain", "estimate"].tolist(), name
        assert rows.loc[name, "se"].tolist() == [1] * 30 + [2] * 30, name
    assert rows.loc["plain", "truth"].tolist() == [0] * 30 + [1] * 30


@pytest.mark.parametrize("truth", [{"a": 0, "b": 1}, np.zeros(2)], ids=["dict", "vector"])
def test_one_df_serves_every_term(workspace, truth):
    estimators = {
        "plain": lambda x: {"estimate": pd.Series(x[:2], ["a", "b"]), "df": 3},
        "block": simstudy.blockwise(lambda x: {"df": np.full(len(x), 3)}),
    }
    assert set(workspace.rows(scenario=scenario_with(truth), estimators=estimators)["df"]) == {3}


def test_a_vector_in_a_dict_names_its_estimands_and_a_metric_sees_it_whole(workspace):
    def size(estimate):
        return np.size(estimate)

    results = workspace.run(
        scenario=scenario_with({"beta": np.zeros(2), "sigma": 1}),
        estimators={"f": lambda x: {"beta": x[:2], "sigma": x.std()}},
        metrics=[size],
    )
    assert results.replications["estimand"].unique().tolist() == ["beta[0]", "beta[1]", "sigma"]
    means = results.summary.query("metric == 'size' and measure == 'mean'")
    assert means[["estimand", "value", "used"]].to_numpy().tolist() == [["beta", 2, 30], ["sigma", 1, 30]]


def test_a_nan_costs_its_own_estimand_and_none_is_no_failure(workspace):
    estimators = {"nan": lambda x: np.array([x[0], np.nan]), "skips": lambda x: [x[0], None]}
    results = workspace.run(scenario=scenario_with(np.zeros(2)), estimators=estimators)
    failures = results.replications.groupby(["estimator", "estimand"])["error"].count()
    assert failures.tolist() == [0, 30, 0, 0]
    assert results.summary.query("estimator == 'skips'")["estimand"].unique().tolist() == ["0"]
    assert results.ranking.query("estimand == '1'")["estimator"].tolist() == ["nan"]


def test_a_missing_estimand_is_said_of_that_estimand_alone(workspace):
    workspace.run(
        scenario=scenario_with({"a": 0, "b": 0}), estimators={"f": lambda x: {"a": x[0]}}, report=True
    )
    report = (workspace.path / "out/report.html").read_text(encoding="utf-8")
    assert "f, for b, failed on every replication" in report


def test_an_unknown_key_beside_the_estimands_is_refused_with_its_remedy(workspace):
    with pytest.raises(RunError, match=r"'converged'.*\"extra\""):
        workspace.run(
            scenario=scenario_with({"a": 0}), estimators={"f": lambda x: {"a": 1, "converged": False}}
        )


def test_the_terms_of_a_series_that_the_truth_lacks_are_kept(workspace):
    rows = workspace.rows(scenario=scenario_with({"a": 0}), estimators={"f": frame})
    assert rows["error"].isna().all()
    assert (rows["b"].notna().all(), set(rows["se[b]"])) == (True, {2})


def test_a_failure_or_warning_of_a_fit_counts_once(workspace):
    def touchy(x):
        warnings.warn("careful", stacklevel=1)
        assert x[0] > 0
        return x[:2]

    results = workspace.run(scenario=scenario_with(np.zeros(2)), estimators=[touchy], replications=50)
    failed = results.replications["error"].count() // 2
    assert [(note.kind, note.count) for note in results.run.notes()] == [("error", failed), ("warning", 50)]


def test_extras_become_columns_and_are_summarised_once(workspace):
    def fit(x):
        extra = {"first": x[0], "up": x[0] > 0, "steps": 3, "solver": "cd", "n": 7, "model": object()}
        return {"estimate": x[:3], "extra": extra}

    results = workspace.run(scenario=scenario_with(np.zeros(3)), estimators=[fit])
    rows = results.replications.query("estimand == '0'")
    assert rows["first"].equals(rows["estimate"])
    assert rows[["up", "steps"]].dtypes.tolist() == [bool, int]
    assert (set(rows["solver"]), set(rows["n"]), set(rows["n_"]), "model" in rows) == (
        {"cd"},
        {5},
        {7},
        False,
    )
    up = results.summary.query("metric == 'up'")
    assert up[["measure", "used"]].to_numpy().tolist() == [["mean", 30], ["sd", 30], ["median", 30]]
    assert up["value"].iloc[0] == pytest.approx(rows["up"].mean())
    assert "up" not in set(results.ranking["metric"])


def test_an_extra_of_several_types_takes_the_widest(workspace):
    estimators = {
        "whole": lambda x: {"estimate": 0, "extra": {"k": 1, "tag": 2}},
        "block": simstudy.blockwise(lambda x: {"estimate": x[:, 0], "extra": {"k": x[:, 0], "tag": "two"}}),
    }
    rows = workspace.rows(estimators=estimators)
    assert rows["k"].tolist() == [1] * 30 + rows["estimate"].tolist()[30:]
    assert rows["tag"].tolist() == ["2"] * 30 + ["two"] * 30


def test_df_gives_students_interval_beside_a_parameter_of_that_name(workspace):
    @dataclass
    class Normal:
        df: int = 1
        truth = 0.0

        def draw(self, rng, n):
            return rng.normal(size=n)

    def limits(x):
        return dict(zip(("lower", "upper"), stats.ttest_1samp(x, 0).confidence_interval(), strict=True))

    def student(x):
        return {"estimate": x.mean(), "se": stats.sem(x), "df": len(x) - 1}

    results = workspace.run(scenario=Normal, estimators=[limits, student], replications=100)
    for measure in ("coverage", "width", "rejection"):
        assert value(results, "student", measure) == pytest.approx(value(results, "limits", measure))
    assert set(results.replications["df"]) == {1}


def test_a_function_that_is_no_roc_curve_needs_a_grid_and_is_compared_on_it(workspace):
    truth = staticmethod(lambda t: np.exp(-t / 5))
    estimators = {"early": lambda x: lambda t: np.exp(-t / 5) if t <= 1 else 0.9}
    with pytest.raises(ConfigError, match="`grid`"):
        workspace.run(scenario=scenario_with(truth), estimators=estimators)
    results = workspace.run(scenario=scenario_with(truth, grid=[0.5, 10]), estimators=estimators)
    assert value(results, "early", "bias", estimand="0.5") == 0
    assert value(results, "early", "bias", estimand="10") == pytest.approx(0.9 - np.exp(-2))


def test_a_band_is_measured(workspace):
    def band(x, y):
        t = np.linspace(0, 1, 101)
        return {"fpr": t, "tpr": t, "lower": t - 0.1, "upper": t + (0.1 if x[0] > 0 else -0.05)}

    def head(x, y):
        return float(x[0] > 0)

    estimators = [band, {"_target_": head, "estimand": "auc"}]
    results = workspace.run(scenario={"_target_": "binormal", "mu": 0}, estimators=estimators)
    share = value(results, "head", "mean")
    assert value(results, "band", "joint_coverage") == pytest.approx(share)
    assert value(results, "band", "width") == pytest.approx(share * 0.19 + (1 - share) * 0.04625, abs=1e-4)
    assert results.run.curves(0).coverage["band"] == pytest.approx(share)


@dataclass(frozen=True)
class RandomCoefficients:
    p: int = 3

    def draw(self, rng, n):
        beta = rng.normal(0, 5, self.p)
        x, x_new = rng.normal(size=(2, n, self.p))
        test = (x_new, x_new @ beta + rng.normal(size=n))
        return simstudy.Draw((x, x @ beta + rng.normal(size=n)), truth=beta, test=test)


def least_squares(x, y):
    inverse, df = np.linalg.inv(x.T @ x), x.shape[0] - x.shape[1]
    beta = inverse @ x.T @ y
    se = np.sqrt(np.diag(inverse) * np.sum((y - x @ beta) ** 2) / df)
    return {"estimate": beta, "se": se, "df": df}


def prediction_error(estimate, *, test):
    return np.mean((test[0] @ estimate - test[1]) ** 2)


def test_least_squares_with_random_coefficients_matches_the_closed_forms(workspace):
    def oracle(x, y, *, truth):
        return truth

    n, p = 20, 3
    results = workspace.run(
        scenario=RandomCoefficients,
        sizes=n,
        estimators=[least_squares, oracle],
        metrics=[prediction_error],
        replications=3000,
    )
    summary = results.summary.query("estimator == 'least_squares'")
    for metric, measure, expected in [
        ("prediction_error", "mean", 1 + p / (n - p - 1)),
        ("estimate", "empirical_se", (n - p - 1) ** -0.5),
        ("estimate", "sd", (n - p - 1) ** -0.5),
        ("estimate", "bias", 0),
        ("estimate", "coverage", 0.95),
        ("estimate", "bias_eliminated_coverage", 0.95),
    ]:
        rows = summary[(summary["metric"] == metric) & (summary["measure"] == measure)]
        assert len(rows) == (p if metric == "estimate" else 1)
        assert (abs(rows["value"] - expected) < 3.5 * rows["mcse"]).all(), measure
    assert 0.95**p - 0.02 < value(results, "least_squares", "joint_coverage") < 0.95
    assert results.ranking.iloc[1][["metric", "estimator", "standing"]].tolist() == [
        "prediction_error",
        "oracle",
        "best",
    ]
    replay = simstudy.replay(
        "out",
        estimator="least_squares",
        replication=77,
        code=[RandomCoefficients, least_squares, prediction_error],
    )
    row = results.replications.query("estimator == 'least_squares' and replication == 77 and estimand == '1'")
    assert [replay.values[name] for name in ("1: estimate", "1: truth", "prediction_error")] == row[
        ["estimate", "truth", "prediction_error"]
    ].to_numpy()[0].tolist()


def test_a_blockwise_draw_may_bring_truths_and_hidden_items(workspace):
    class Centres:
        @simstudy.blockwise
        def draw(self, rng, replications, n):
            centre = rng.normal(size=replications)
            return simstudy.Draw(centre[:, None] + np.ones(n), truth=centre, again=centre)

    @simstudy.blockwise
    def block_gap(estimate, truth, *, again):
        return estimate - truth + (again - truth)

    def gap(estimate, truth, *, data):
        return data[0] - truth

    estimators = {"plain": np.mean, "block": simstudy.blockwise(lambda x: x.mean(axis=1))}
    rows = workspace.rows(scenario=Centres, estimators=estimators, metrics=[gap, block_gap])
    for column in (rows["gap"], rows["block_gap"], rows["estimate"] - rows["truth"]):
        np.testing.assert_allclose(column, 1)


def test_estimands_that_change_between_replications_are_refused(workspace):
    class Ragged:
        def draw(self, rng, n):
            return simstudy.Draw(0, truth=np.zeros(rng.integers(1, 3)))

    with pytest.raises(ConfigError, match="other estimands in some replications"):
        workspace.run(scenario=Ragged, estimators={"f": lambda x: np.zeros(1)})


def test_a_failed_draw_fails_every_estimand_of_a_truth_that_varies(workspace):
    class Rarely:
        def draw(self, rng, n):
            assert rng.random() < 0.2
            return simstudy.Draw(0, truth=rng.random(2))

    rows = workspace.rows(scenario=Rarely, estimators={"f": lambda x: np.zeros(2)})
    assert len(rows) == 60
    assert rows["error"].isna().equals(rows["truth"].notna())


def test_a_hidden_item_that_no_scenario_gives_is_refused_before_any_work(workspace):
    with pytest.raises(ConfigError, match=r"Draw\(data, test=…\)"):
        workspace.run(metrics=[prediction_error])
    assert workspace.calls("mean") == 0


def test_check_takes_vectors_extras_and_hidden_items(workspace):
    simstudy.check(lambda x: {"estimate": np.quantile(x, [0.2, 0.5, 0.8]), "extra": {"n": len(x)}})
    simstudy.check(lambda x: frame(np.resize(x, 2)))
    workspace.add("class S:\n def draw(self, rng, n): return simstudy.Draw(rng.random(n), truth=[1, 2], k=2)")
    workspace.write("s.yaml", "scenario: mine.S\nsizes: 9")
    simstudy.check(lambda x, *, k: x[:k], study="s.yaml")
    with pytest.raises(AssertionError, match="not 2 numbers"):
        simstudy.check(lambda x: x[:3], study="s.yaml")


def test_a_bands_measures_are_the_means_of_its_columns(workspace):
    results = workspace.run(scenario="binormal", sizes=[20], estimators=["band"], replications=60)
    found = results.summary.query("metric == 'band'").set_index("measure")["value"]
    for measure in ("joint_coverage", "coverage", "width"):
        assert found[measure] == pytest.approx(results.replications[f"band_{measure}"].mean())
    assert found["coverage"] > found["joint_coverage"]
