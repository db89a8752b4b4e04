from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from simstudy.errors import DataError
from tests.summarise.runs import results_of

NAN = np.nan


def standings(cell, **settings):
    return results_of(cell, **settings).ranking.set_index("estimator")["standing"].to_dict()


def test_compare_is_the_paired_t_interval_on_common_successes():
    a, b = np.random.default_rng(0).random((2, 40))
    a[:4], b[2:8] = NAN, NAN
    row = results_of({"a": a, "b": b}).compare("a", "b").iloc[0]
    assert row["difference"] == pytest.approx(np.mean(a[8:] - b[8:]))
    assert (row["lower"], row["upper"]) == pytest.approx(stats.ttest_rel(a[8:], b[8:]).confidence_interval())
    assert row[["used", "attempted", "failure_rate", "versus_failure_rate"]].tolist() == [32, 40, 0.1, 0.15]


def test_compare_covers_rmse_and_power():
    cell = {"a": {"estimate": [3, -3], "p_value": [0, 0]}, "b": {"estimate": [1, -1], "p_value": [0, 1]}}
    found = results_of(cell, truths={"estimate": 0.0}).compare("a", "b")
    assert found.set_index("measure")["difference"].to_dict() == {"mean": 0, "rmse": 2, "rejection": 0.5}


def test_compare_names_a_misspelt_or_incomparable_estimator():
    results = results_of({"smooth": [1, 2], "test": {"p_value": [0, 1]}})
    with pytest.raises(DataError, match="Did you mean 'smooth'"):
        results.compare("smoth", "test")
    with pytest.raises(DataError, match="in common"):
        results.compare("smooth", "test")


def test_pairing_finds_a_gap_far_below_the_separate_errors():
    rng = np.random.default_rng(0)
    shared = rng.exponential(size=200)
    noise = rng.normal(size=200)
    cell = {
        "slow": shared + 0.01 + noise / 1000,
        "best": shared,
        "noisy": shared + (noise - noise.mean()) / 9 + 1e-3,
    }
    assert standings(cell) == {"best": "best", "noisy": "tied", "slow": "worse"}


def test_equal_estimators_are_seldom_called_worse():
    draws = np.random.default_rng(0).exponential(size=(400, 8, 60))
    ranking = results_of(*(dict(zip("abcdefgh", cell, strict=True)) for cell in draws)).ranking
    assert 0 < ranking.query("standing == 'worse'")["n"].nunique() / 400 <= 0.05


def test_failing_on_the_hard_replications_does_not_win():
    steady = np.random.default_rng(0).exponential(size=500) + 0.1
    picky = np.where(steady < 1, steady - 0.02, NAN)
    assert standings({"picky": picky, "steady": steady, "poor": steady + 1}) == {
        "picky": "tied",
        "steady": "tied",
        "poor": "worse",
    }
    assert standings({"picky": picky + 0.04, "steady": steady}) == {"picky": "worse", "steady": "best"}
    assert standings({"picky": np.where(steady < 1, steady, NAN), "steady": steady})["picky"] == "tied"


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
def test_failures_cannot_flatter_one_of_two_estimators(share):
    steady = np.random.default_rng(0).exponential(size=1000) + 0.1
    picky = np.where(steady < np.quantile(steady, 1 - share), steady - 0.02, NAN)
    ranking = results_of({"picky": picky, "steady": steady}).ranking.set_index("estimator")
    assert ranking.loc["steady", "rank"] == 1
    assert set(ranking["standing"]) == {"tied"}


def test_no_lead_outweighs_failing_nine_times_in_ten():
    picky = np.where(np.arange(1000) % 10, NAN, 0.5)
    assert standings({"picky": picky, "steady": np.ones(1000)}) == {"picky": "tied", "steady": "tied"}


def test_a_wild_third_estimator_does_not_price_the_failures():
    steady = np.random.default_rng(0).exponential(size=500) + 1
    cell = {"good": np.r_[NAN, steady[1:] / 2], "steady": steady, "wild": np.r_[steady[:-1], 1e9]}
    assert standings(cell)["good"] == "best"


def test_rows_that_were_never_tried_are_no_failures():
    steady = np.random.default_rng(0).exponential(size=100) + 1
    untried = np.arange(100) >= 30
    results = results_of({"good": np.where(untried, NAN, steady / 2), "steady": steady})
    rows = results.run.rows[0].estimands[0]
    rows["good"] = replace(rows["good"], untried=untried)
    good = results.ranking.set_index("estimator").loc["good"]
    assert (good["standing"], good["failure_rate"]) == ("best", 0)
    assert set(results.summary.query("estimator == 'good'")["attempted"]) == {30}


def test_a_rare_failure_does_not_cost_a_clear_lead():
    steady = np.random.default_rng(0).exponential(size=500) + 1
    found = standings({"good": np.r_[NAN, steady[1:] / 2], "steady": steady, "poor": steady + 1})
    assert found == {"good": "best", "steady": "worse", "poor": "worse"}


def test_rounding_errors_do_not_separate_one_method_from_itself():
    values = np.random.default_rng(0).random(500)
    assert standings({"a": values, "b": np.nextafter(values, 2)}) == {"a": "best", "b": "best"}


def test_an_estimator_without_successes_is_worse_and_blocks_nobody():
    assert standings({"broken": [NAN] * 3, "a": [1, 2, 3]}) == {"a": "best", "broken": "worse"}


def test_estimates_are_ranked_by_rmse_and_not_by_their_mean():
    noise = np.random.default_rng(0).normal(size=300)
    results = results_of(
        {"low": {"estimate": noise - 1}, "right": {"estimate": noise}}, truths={"estimate": 0.0}
    )
    assert results.ranking[["measure", "standing"]].to_numpy().tolist() == [
        ["rmse", "worse"],
        ["rmse", "best"],
    ]
    gap = results.differences.iloc[0]
    assert (gap["estimator"], gap["versus"]) == ("low", "right")
    assert gap["difference"] == pytest.approx(np.mean((noise - 1) ** 2) ** 0.5 - np.mean(noise**2) ** 0.5)


def test_signed_errors_and_tests_are_not_ranked():
    assert standings({"low": [-2, -1], "right": [0, 0.1]}) == {}
    assert standings({"a": {"p_value": [0, 1]}}, truths={}) == {}
