from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simstudy
from simstudy.cli.main import main
from simstudy.errors import ConfigError
from simstudy.plan.claims import read_claims
from simstudy.summarise import verdicts
from simstudy.summarise.outcomes import Outcome
from tests.summarise.runs import results_of

STUDY = """
scenario: mine.Shifted
sizes: [25, 100]
estimators: [mine.mean, mine.median]
replications: 500
claims:
  - {claim: The mean is better, measure: rmse, estimator: mean, over: median, below: 1}
  - {measure: bias, estimator: [mean, median], above: -0.05, below: 0.05}
  - {measure: sd, estimator: mean, where: {n: 100}, minus_at: {n: 25}, above: 0}
  - {measure: bias, estimator: mean, where: {n: 7}, above: 0}
  - {measure: bias, estimator: meen, above: 0}
"""


def test_a_studys_claims_get_verdicts_that_open_without_its_code(workspace):
    workspace.write("study.yaml", STUDY)
    simstudy.run("study.yaml", output="out", jobs=1, report=False)
    claims = pd.read_csv("out/claims.csv")
    assert claims["verdict"].tolist() == ["reproduced"] * 2 + ["not reproduced"] + ["not tested"] * 2
    assert claims["evidence"][3:].tolist() == [
        "The run lacks a cell with n = 7.",
        "The run lacks the estimator meen.",
    ]
    again = simstudy.run("out/config.yaml", output="out", jobs=1, report=False).claims
    assert again["verdict"].tolist() == claims["verdict"].tolist()
    Path("mine.py").unlink()
    assert main(["report", "out"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("out/claims.csv"), claims)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"belwo": 1}, "item 1: 'belwo' is no key here. Did you mean 'below'"),
        ({"measure": "bais"}, "no measure 'bais'. Did you mean 'bias'"),
        ({"where": {"shfit": 0}}, "no column 'shfit'"),
        ({"where": "n < 5"}, "where must be a mapping"),
        ({"above": "0"}, "above must be one finite number"),
        ({"below": -1}, "`above` the smaller"),
        ({"over": "a", "minus": "b"}, "only one of"),
        ({"estimator": []}, "estimator is empty"),
    ],
)
def test_a_bad_claim_is_refused_before_any_work(workspace, change, message):
    with pytest.raises(ConfigError, match=message):
        workspace.run(claims=[{"estimator": "mean", "measure": "bias", "above": 0} | change])
    assert workspace.calls("mean") == 0


@pytest.mark.parametrize(("relation", "factor", "shift"), [("over", 1.35, 0), ("minus", 1, 1.35)])
def test_a_margin_is_the_paired_t_statistic(relation, factor, shift):
    a, b = np.random.default_rng(0).random((2, 50))
    (claim,) = read_claims({"estimator": "a", relation: "b", "measure": "mean", "below": 1.35})
    pair = verdicts.matched_pair(Outcome(50, 0, value=a), Outcome(50, 0, value=b), "mean")
    margin = verdicts.pair_check("", pair, claim.limits[0]).margin
    assert margin == pytest.approx(stats.ttest_rel(factor * b + shift, a).statistic)


@pytest.mark.parametrize(
    ("count", "claim", "verdict"),
    [
        (20, {"measure": "rejection", "below": 0.01}, "inconclusive"),
        (2000, {"measure": "rejection", "below": 0.01}, "reproduced"),
        (20, {"measure": "rejection", "minus": "b", "below": 0.01}, "inconclusive"),
        (5, {"measure": "mean", "below": -9}, "inconclusive"),
        (2000, {"measure": "median", "over": "b", "below": 0.6}, "reproduced"),
        (2000, {"measure": "coverage", "above": 0.9}, "not tested"),
    ],
)
def test_a_verdict_needs_enough_evidence(count, claim, verdict):
    x = np.random.default_rng(0).normal(5, size=count)
    cell = {name: {"estimate": x * scale, "p_value": np.ones(count)} for name, scale in (("a", 1), ("b", 2))}
    assert results_of(cell, claims=[claim | {"estimator": "a"}]).claims["verdict"].item() == verdict


def test_the_words_use_proper_names_and_the_studys_labels(tmp_path):
    claim = {"measure": "mean", "estimator": "boxcox", "over": "EE2", "where": {"mu": 2}, "below": 1}
    (found,) = simstudy.run(
        scenario={"_target_": "binormal", "mu": [1, 2]},
        sizes=20,
        estimators=["boxcox", "EE2"],
        metrics=["levy_exact"],
        claims=[claim | {"metric": "levy_exact"}],
        labels={"EE2": "Empirical"},
        replications=20,
        output=tmp_path,
        jobs=1,
        report=False,
    ).claims.itertuples()
    subject = "mean exact Lévy distance of Box–Cox over Empirical"
    assert found.claim == found.test == f"{subject} is below 1 where μ = 2"
    assert found.evidence.startswith(f"{subject} at μ = 2: ")
