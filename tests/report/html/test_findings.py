import numpy as np
import pytest

from simstudy.report.choice import leading_views
from simstudy.report.html.findings import findings
from simstudy.report.html.wording import in_cells, listing
from simstudy.report.plots.view import select
from tests.report import shapes
from tests.report.shapes import Normal, entry, mean


def said(results):
    return {found.heading: " ".join(found.sentences) for found in findings(results, leading_views(results))}


def test_the_best_is_named_with_where_and_by_how_much(study):
    text = said(study("grid"))["RMSE"]
    assert "mean is best in 3 of 6 cells (those with shift = 2), beyond Monte Carlo noise." in text
    # With a true value of 0, halving the mean halves its error.
    assert (
        "shrunk is best in 3 of 6 cells (those with shift = 0), beyond Monte Carlo noise. "
        "The nearest rival is typically 100% higher."
    ) in text
    assert "Beaten beyond noise throughout: cocky." in text


def test_bias_coverage_and_size_are_held_to_their_targets(study):
    found = said(study("grid"))
    assert "shrunk is too low on average in 3 of 6 cells (those with shift = 2)" in found["Bias"]
    assert "no bias throughout: mean." in found["Bias"]
    assert "cocky covers less than 95% in all 6 cells" in found["Coverage"]
    assert "cocky rejects a true null more than 5% of the time in all 3 cells" in found["Rejection rate"]
    assert "Failures" not in found


def test_a_lead_within_noise_is_not_called_best(tmp_path):
    estimators = [entry(mean, offset=[-0.01, 0.01])]
    text = said(shapes.run(tmp_path, scenario=entry(Normal), sizes=[10], estimators=estimators))["RMSE"]
    assert "may be Monte Carlo noise" in text
    assert "best" not in text


def test_equal_estimates_have_no_winner(tmp_path):
    estimators = [entry(mean, se_factor=[1, 2])]
    found = said(shapes.run(tmp_path, scenario=entry(Normal), sizes=[10], estimators=estimators))
    assert found["RMSE"].startswith("The estimators do not differ")


def test_failures_are_reported_with_their_rates(study):
    results = study("awkward")
    rates = results.replications.query("estimator == '$x'").groupby("tag")["error"].count() / 40
    text = said(results)["Failures"]
    assert "$x$ failed on every replication." in text
    assert f"$x failed in both cells, at worst on {rates.max():.0%} of replications" in text


def test_cells_that_hit_the_cap_are_named(tmp_path):
    study = {"scenario": entry(Normal, scale=[0.001, 10]), "sizes": [10], "estimators": [shapes.median]}
    found = said(shapes.run(tmp_path, **study, precision=0.01, max_replications=200))
    assert found["Precision"].startswith("1 cell stopped at the cap of 200 replications")
    assert "(scale = 10)" in found["Precision"]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("n <= 10", " in 32 of 64 cells (those with n ≤ 10)"),
        ("shift >= 2 and scale == 1", " in 8 of 64 cells (those with shift ≥ 2 and scale = 1)"),
        ("shift in (1, 2)", " in 32 of 64 cells (those with shift from 1 to 2)"),
        ("shift == 3 and (scale > 1 or n > 5)", " in 15 of 64 cells (all with shift = 3)"),
        ("shift == 0 and scale == 1 and n == 5", " in 1 of 64 cells (shift = 0, scale = 1, n = 5)"),
        ("shift == scale - 1", " in 16 of 64 cells"),
        ("True", " in all 64 cells"),
    ],
)
def test_cells_are_described_by_what_they_share(study, condition, expected):
    view = select(study("crowded"))
    chosen = [eval(condition, dict(view.manifest.cells[cell].labels)) for cell in view.cells]
    assert in_cells(view, np.array(chosen)) == expected


def test_long_lists_are_cut():
    assert listing(list("abc")) == "a, b and c"
    assert listing(list("abcde"), most=3) == "a, b and 3 more"
