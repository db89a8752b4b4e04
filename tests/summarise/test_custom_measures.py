from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simstudy
from simstudy.cli.main import main
from simstudy.errors import ConfigError
from simstudy.summarise.custom import custom_measures

MAE = "def mae(rows): return (rows['estimate'] - rows['truth']).abs().mean()"


def measured(frame, function, **options):
    run = simstudy.from_table(frame, **options).run
    return custom_measures(run.frame(), run.manifest, {"own": function})


def rows_with(estimates, **columns):
    return pd.DataFrame(
        {"estimator": "a", "replication": range(len(estimates)), "estimate": estimates} | columns
    )


def test_values_outlive_the_code_and_an_edit_refits_nothing(workspace):
    workspace.add(MAE)
    results = workspace.run(measures=["mine.mae"], sizes=[5, 9])
    errors = results.replications["estimate"].abs().groupby(results.replications["n"])
    found = results.summary.query("measure == 'mae'")
    assert found["value"].tolist() == pytest.approx(errors.mean().tolist())
    assert found["mcse"].tolist() == pytest.approx(errors.sem().tolist(), rel=0.2)

    workspace.calls("mean")
    workspace.edit(".abs().mean()", ".abs().max()")
    edited = workspace.run(measures=["mine.mae"], sizes=[5, 9]).summary
    assert edited.query("measure == 'mae'")["value"].tolist() == errors.max().tolist()
    assert workspace.calls("mean") == 2  # one is verified in each cell

    Path("mine.py").unlink()
    assert main(["report", "out"]) == 0
    pd.testing.assert_frame_equal(simstudy.load("out").summary, edited)


def test_a_failing_measure_costs_only_its_own_value(workspace, capsys):
    workspace.add(MAE + "\ndef broken(rows): return rows.pop('estimate').mean() + rows['nothing']")
    found = workspace.run(measures=["mine.broken", "mine.mae"]).summary.set_index("measure")["value"]
    assert found[["broken", "mae", "bias"]].isna().tolist() == [True, False, False]
    assert "measure broken: KeyError: 'nothing'" in capsys.readouterr().err


def test_a_built_in_name_is_refused(workspace):
    with pytest.raises(ConfigError, match="'median' is a built-in measure"):
        workspace.run(measures=["mine.median"])


@pytest.mark.parametrize(
    ("function", "value", "reason"),
    [
        (lambda rows: "high", np.nan, "it returned a str"),
        (lambda rows: rows["estimate"], np.nan, "which is no estimand"),
        (lambda rows: 1 / (rows["estimate"].nunique() // 20), 1, "no MCSE"),
    ],
    ids=["text", "column", "resample"],
)
def test_what_is_missing_has_a_reason(function, value, reason):
    found, (note,) = measured(rows_with(np.arange(20.0)), function)
    np.testing.assert_array_equal(found[["value", "mcse"]], [[value, np.nan]])
    assert reason in note.reason


def test_failures_are_left_out():
    found, _ = measured(rows_with([1, 1, np.nan, 1]), lambda rows: (rows["estimate"] > 0).mean())
    assert found[["value", "used", "attempted"]].to_numpy().tolist() == [[1, 3, 4]]


def test_a_replications_estimands_are_resampled_together():
    x = np.random.default_rng(0).normal(size=50)
    frame = pd.concat([rows_with(x, term="up"), rows_with(-x, term="down")])
    total, _ = measured(
        frame, lambda rows: rows.pivot(index="replication", columns="estimand")["estimate"].sum().sum()
    )
    assert total["mcse"].item() == pytest.approx(0, abs=1e-12)
    each, _ = measured(frame, lambda rows: rows.groupby("estimand")["estimate"].mean())
    assert each.set_index("estimand")["value"].to_dict() == pytest.approx({"up": x.mean(), "down": -x.mean()})


def test_the_mcse_of_a_quantile_matches_its_closed_form():
    x = np.random.default_rng(0).normal(size=(10, 1000))
    frame = pd.concat(rows_with(own, study=study) for study, own in enumerate(x))
    found, _ = measured(frame, lambda rows: np.quantile(rows["estimate"].to_numpy(), 0.9), by="study")
    exact = np.sqrt(0.9 * 0.1 / 1000) / stats.norm.pdf(stats.norm.ppf(0.9))
    assert found["mcse"].mean() == pytest.approx(exact, rel=0.15)
