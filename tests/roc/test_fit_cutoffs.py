import numpy as np
import pandas as pd
import pytest
from scipy import stats

import estimators
from simstudy import fit
from simstudy.roc.fitting.cutoffs import youden_cutoffs
from simstudy.roc.fitting.empirical import Sample


def fit_of(x, y, **options):
    data = pd.DataFrame({"score": np.concatenate([x, y]), "label": np.repeat([0, 1], [len(x), len(y)])})
    return fit(data, score="score", label="label", estimators=[], **options)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("given", "other"), [("specificity", "sensitivity"), ("sensitivity", "specificity")])
def test_a_cutoff_is_the_best_that_has_the_required_rate(seed, given, other):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=30).round(1), rng.normal(1.5, size=20).round(1)
    rates = pd.DataFrame(
        {"sensitivity": np.mean(y >= score), "specificity": np.mean(x < score), "cutoff": score}
        for score in np.union1d(x, y)
    )
    cutoffs = fit_of(x, y, **{given: [0.7, 0.9]}).cutoffs
    found = cutoffs[cutoffs["criterion"] == given]
    assert found["target"].tolist() == [0.7, 0.9]
    for _, row in found.iterrows():
        best = rates[rates[given] >= row["target"]].sort_values([other, given]).iloc[-1]
        assert row[best.index].tolist() == pytest.approx(best.tolist())
        assert row["at_target"] >= row[other] - 1e-12
        for rate, size in (("sensitivity", 20), ("specificity", 30)):
            exact = stats.binomtest(round(row[rate] * size), size).proportion_ci()
            assert (row[f"{rate}_lower"], row[f"{rate}_upper"]) == pytest.approx(exact)


def test_lower_scores_give_the_mirror_image():
    x, y = np.random.default_rng(0).normal([[0], [1]], size=(2, 30))
    options = {"specificity": 0.8, "sensitivity": 0.8}
    higher, lower = fit_of(x, y, **options).cutoffs, fit_of(-x, -y, direction="lower", **options).cutoffs
    mirrored = higher.assign(rule="<=", cutoff=-higher["cutoff"], midpoint=-higher["midpoint"])
    pd.testing.assert_frame_equal(lower, mirrored)
    assert (
        higher["at_target_lower"].iloc[-2] == estimators.sensitivity_interval(x, y, specificity=0.8)["lower"]
    )


def test_a_specificity_that_no_cutoff_has():
    result = fit_of([1, 2, 2, 2], [2, 2], specificity=0.9)
    assert "No cut-off that finds a case is that specific" in str(result)
    assert result.cutoffs["at_target"].iloc[-1] == pytest.approx(0.1 / 0.75)


def test_youdens_cutoff_allows_for_its_optimism():
    mu, errors, held = 0.5, [], []
    for x, y in np.random.default_rng(0).normal([[0], [mu]], size=(300, 2, 50)):
        found = youden_cutoffs(Sample(x, y), 0.95)
        sensitivity, specificity = stats.norm.sf(found["cutoff"] - mu), stats.norm.cdf(found["cutoff"])
        index = sensitivity + specificity - 1
        errors.append([np.mean(found[name] - index) for name in ("youden", "youden_corrected")])
        held.append(np.mean(found["sensitivity_lower"] <= sensitivity))
    plain, corrected = np.mean(errors, axis=0)
    assert plain > 0.07
    assert abs(corrected) < plain / 2
    assert np.mean(held) > 0.95
