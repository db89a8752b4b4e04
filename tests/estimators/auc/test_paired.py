import numpy as np
import pytest
from scipy import stats

import estimators
from simstudy.cli.main import main
from simstudy.scenarios.paired import PairedBinormal


def test_the_scenario_has_its_aucs_and_correlation():
    scenario = PairedBinormal(auc1=0.9, auc2=0.65, rho=-0.4)
    x, y = (scores[0] for scores in scenario.draw(np.random.default_rng(0), 1, 40_000, 30_000))
    aucs = stats.mannwhitneyu(y, x).statistic / (len(x) * len(y))
    assert aucs == pytest.approx([0.9, 0.65], abs=0.006)
    assert scenario.truth == pytest.approx(0.25)
    assert [np.corrcoef(scores.T)[0, 1] for scores in (x, y)] == pytest.approx([-0.4, -0.4], abs=0.015)


def test_the_test_follows_delongs_definition():
    x, y = (scores.round(1) for scores in PairedBinormal().draw(np.random.default_rng(0), 5, 23, 31))
    wins = np.sign(y[:, None] - x[:, :, None]) / 2
    gaps = wins[..., 0] - wins[..., 1]
    estimate = gaps.mean(axis=(1, 2))
    se = np.hypot(stats.sem(gaps.mean(axis=1), axis=1), stats.sem(gaps.mean(axis=2), axis=1))
    lower, upper = stats.norm.interval(0.9, estimate, se)
    p_value = 2 * stats.norm.sf(np.abs(estimate / se))
    found, alone = estimators.delong_paired(x, y, level=0.9), estimators.delong_paired(x[3], y[3], level=0.9)
    expected = {"estimate": estimate, "se": se, "lower": lower, "upper": upper, "p_value": p_value}
    for field, values in expected.items():
        np.testing.assert_allclose(found[field], values, atol=1e-14)
        assert alone[field] == found[field][3]


def test_the_adjusted_interval_covers_where_the_plain_one_does_not():
    scenario = PairedBinormal(auc1=0.95, auc2=0.9, rho=0.9)
    x, y = scenario.draw(np.random.default_rng(0), 4000, 25, 25)
    coverage = {}
    for interval in ("delong", "delong_adjusted"):
        found = estimators.delong_paired(x, y, interval=interval)
        coverage[interval] = np.mean((found["lower"] <= scenario.truth) & (scenario.truth <= found["upper"]))
    assert coverage["delong"] < 0.94 < coverage["delong_adjusted"]


def test_without_variation_the_test_is_the_sign_test():
    scores = np.arange(12.0)[:, None] * [1, -1]
    found = estimators.delong_paired(scores[:6], scores[6:])
    sign_test = stats.binomtest(6, 6)
    assert (found["estimate"], found["p_value"]) == (1, pytest.approx(sign_test.pvalue))
    assert found["lower"] == pytest.approx(2 * sign_test.proportion_ci().low - 1)
    twins = estimators.delong_paired(np.abs(scores[::2]), np.abs(scores[1::2]))
    assert (twins["estimate"], twins["p_value"]) == (0, 1)


def test_a_missing_score_of_either_marker_fails_its_row():
    x, y = PairedBinormal().draw(np.random.default_rng(0), 3, 5, 5)
    x[0, 0, 0] = y[1, 0, 1] = np.nan
    assert np.isnan(estimators.delong_paired(x, y)["estimate"]).tolist() == [True, True, False]


def test_one_marker_is_refused():
    with pytest.raises(ValueError, match="two columns"):
        estimators.delong_paired(np.ones((4, 10)), np.ones((4, 10)))


def test_it_passes_the_check_on_paired_data(tmp_path):
    study = tmp_path / "paired.yaml"
    study.write_text("scenario: paired_binormal\nsizes: [20]\nestimators: [delong_paired]\n")
    assert main(["check", "delong_paired", "--study", str(study)]) == 0
