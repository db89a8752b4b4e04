import pandas as pd
import pytest

import simstudy

CURVE_ESTIMATORS = ["kernel", "boxcox", "probit_ls", "min_distance", "rank_ml", "bayes_bootstrap"]
INTERVALS = ["delong", "delong_logit", "bootstrap"]


def run(study, folder, **overrides):
    return simstudy.run(study, output=folder / "results", jobs=1, report=False, **overrides)


@pytest.mark.parametrize("name", CURVE_ESTIMATORS + INTERVALS)
def test_every_rival_passes_the_check(name):
    simstudy.check(name)  # raises at a fault


def test_zhang_huang_agrees_with_all_six_published_means(tmp_path):
    run("zhang_huang", tmp_path, replications=2000)
    assert list(pd.read_csv(tmp_path / "results/tables/published.csv")["agrees"]) == [True] * 6


def test_auc_coverage_counts_a_single_point_as_a_miss(tmp_path):
    scenario = {"_target_": "binormal", "true_auc": 0.99}
    rows = run("auc_coverage", tmp_path, scenario=scenario, sizes=[10], replications=100).replications
    separated = rows[rows["se"] == 0]
    plain = separated["estimator"].str.endswith("_plain")
    assert rows["error"].isna().all()
    assert separated["estimator"].nunique() == 6
    assert (separated.loc[plain, "lower"] == 1).all()
    assert (separated.loc[~plain, "lower"] < 0.99).all()


def test_robustness_has_each_family_at_equal_difficulty(tmp_path):
    rows = run("robustness", tmp_path, estimators=["EE2"], sizes=[200], replications=30).replications
    means = rows.groupby(["scenario", "true_auc"], observed=True)["auc"].mean().reset_index()
    assert len(means) == 14
    assert (means["auc"] - means["true_auc"]).abs().max() < 0.015
