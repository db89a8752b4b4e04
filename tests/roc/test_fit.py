import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from simstudy import fit
from simstudy.errors import DataError

MOMENT_FITS = ["EE1", "EE5", "FE", "SFE", "kernel", "boxcox"]


@pytest.fixture
def fit_of(tmp_path):
    """Fit a CSV file with these scores, by the empirical estimator alone unless told otherwise."""

    def run(controls, cases, labels=(0, 1), **options):
        rows = [f"{score},{labels[0]}" for score in controls] + [f"{score},{labels[1]}" for score in cases]
        path = tmp_path / "data.csv"
        path.write_text("\n".join(["score,label", *rows]))
        return fit(path, score="score", label="label", **{"estimators": [], **options})

    return run


def row(result, estimator="EE2"):
    return result.table.set_index("estimator").loc[estimator]


def frame(x, y):
    return pd.DataFrame({"score": np.concatenate([x, y]), "label": np.repeat([0, 1], [len(x), len(y)])})


def test_ties_count_half_in_any_row_order():
    data = frame([1, 2, 2], [2, 3])
    for order in itertools.islice(itertools.permutations(range(5)), 0, None, 7):
        result = fit(data.iloc[list(order)], score="score", label="label", estimators=[])
        assert row(result).auc == pytest.approx(5 / 6)


def test_equal_scores(fit_of):
    result = fit_of([7, 7, 7], [7, 7], estimators=None)
    assert row(result).auc == 0.5
    assert ["all equal" in reason for reason in result.table["error"][1:]] == [True] * 13
    assert "No cut-off" in str(result)


def test_the_direction_is_never_flipped_unasked(fit_of):
    result = fit_of([2, 4, 5], [1, 3])
    assert row(result).auc == pytest.approx(1 / 6)
    assert "--direction lower" in str(result)
    flipped = fit_of([2, 4, 5], [1, 3], direction="lower")
    assert row(flipped).auc == pytest.approx(5 / 6)
    assert "score <= 3 (midpoint 3.5)" in str(flipped)


@pytest.mark.parametrize(
    ("controls", "cases", "options", "empty"),
    [
        ([1, 2, 3], [], {}, "cases"),
        ([], [1, 2, 3], {}, "controls"),
        ([1, 2, 3], [], {"labels": ("well", "ill"), "positive": "ill"}, "cases"),
        ([1, 2, 3], ["", "NA"], {}, "cases"),
    ],
)
def test_an_empty_group_is_named(fit_of, controls, cases, options, empty):
    with pytest.raises(DataError, match=f"There are no {empty}"):
        fit_of(controls, cases, **options)


def test_a_blank_score_is_dropped_and_counted(fit_of):
    result = fit_of([1, "", 3], [2, 4])
    assert (row(result).auc, row(result).dropped) == (0.75, 1)
    assert "1 row dropped" in str(result)


def test_infinite_scores_keep_their_ranks(fit_of):
    result = fit_of(["-inf", 1, 3], [2, "Inf"], estimators=None)
    assert row(result).auc == pytest.approx(5 / 6)
    assert all("infinite" in row(result, name).error for name in MOMENT_FITS)


@pytest.mark.parametrize("labels", [("control", "case"), (2, 1), ("no", "yes"), (-1, 1)])
def test_the_cases_label_is_never_guessed(fit_of, labels):
    with pytest.raises(DataError, match="--positive"):
        fit_of([1, 3], [2, 4], labels)
    assert row(fit_of([1, 3], [2, 4], labels, positive=labels[1])).auc == 0.75
    assert row(fit_of([1, 3], [2, 4], labels, positive=labels[0])).auc == 0.25


@pytest.mark.parametrize("labels", [(0, 1), ("0.0", "1.0"), ("FALSE", "TRUE"), ("False", " true")])
def test_conventional_labels_need_no_option(fit_of, labels):
    assert row(fit_of([1, 3], [2, 4], labels)).auc == 0.75


def test_a_third_label_is_an_error():
    data = pd.DataFrame({"score": range(5), "label": ["well", "ill", "unsure", "Well ", "ILL"]})
    with pytest.raises(DataError, match="row 3 holds 'unsure'"):
        fit(data, score="score", label="label", positive="ill")


def test_separated_groups_get_no_interval_of_zero_width(fit_of):
    result = fit_of([1, 2, 3], [4, 5, 6], estimators=None)
    assert (row(result).auc, row(result).upper) == (1, 1)
    assert row(result).lower == pytest.approx(stats.binomtest(3, 3).proportion_ci().low)
    intervals = result.table.dropna(subset="lower")
    assert len(intervals) > 3
    assert (intervals["upper"] - intervals["lower"] > 0.5).all()


def test_partial_area_and_tied_cutoffs(fit_of):
    result = fit_of([1, 3], [2, 4])
    assert row(result).partial_area == pytest.approx(1 / 20)
    columns = ["cutoff", "midpoint", "sensitivity", "specificity"]
    assert result.cutoffs[columns].to_numpy().tolist() == [[2, 1.5, 1, 0.5], [4, 3.5, 0.5, 1]]
    assert "score >= 2 " in str(result)
    assert "score >= 4 " in str(result)


def test_one_case_has_an_auc_but_no_interval(fit_of):
    result = fit_of([1, 2, 4], [3], estimators=None)
    assert row(result).auc == pytest.approx(2 / 3)
    assert result.table["lower"].isna().all()
    assert "no interval" in str(result)


def test_paired_test_follows_delongs_definition():
    rng = np.random.default_rng(0)
    label = np.arange(70) < 30
    a = (rng.normal(size=70) + label).round(1)
    data = pd.DataFrame({"a": a, "b": (a + rng.normal(size=70)).round(), "twin": 2 * a, "label": label})
    result = fit(data, score=["a", "b", "twin"], label="label", estimators=[])

    wins = [np.sign(z[label, None] - z[~label]) / 2 + 0.5 for z in (a, data["b"].to_numpy())]
    gap = wins[0] - wins[1]
    z = gap.mean() / np.hypot(stats.sem(gap.mean(axis=0)), stats.sem(gap.mean(axis=1)))
    pair, twins, _ = result.comparisons.itertuples()
    assert pair.difference == pytest.approx(roc_auc_score(label, a) - roc_auc_score(label, data["b"]))
    assert (pair.z, pair.p_value) == pytest.approx((z, 2 * stats.norm.sf(abs(z))))
    assert pair.p_holm == pytest.approx(min(3 * pair.p_value, 1))
    assert (twins.difference, twins.p_value) == (0, 1)


def test_moment_fits_are_poor_on_skewed_scores_alone():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=300), rng.normal(1, size=200)
    options = {"score": "score", "label": "label", "estimators": ["EE1", "EE4", "rank_ml"]}
    assert not fit(frame(x, y), **options).table["poor_fit"].any()
    skewed = fit(frame(np.exp(x), np.exp(y)), **options)
    assert skewed.table["poor_fit"].tolist()[1:] == [True, False, False]
    assert "poor fit" in str(skewed)


@pytest.mark.parametrize(("m", "n"), [(200, 150), (20_000, 30_000), (50_000, 200)])
def test_bootstrap_intervals_are_as_wide_as_delongs(m, n):
    rng = np.random.default_rng(0)
    result = fit(
        frame(rng.normal(size=m), rng.normal(1, size=n)), score="score", label="label", estimators="EE4"
    )
    empirical, smooth = result.table["upper"] - result.table["lower"]
    assert smooth == pytest.approx(empirical, rel=0.15)


def test_a_large_samples_interval_is_not_as_lopsided_as_its_small_resamples():
    rng = np.random.default_rng(0)
    data = frame(rng.normal(size=50_000), rng.normal(5, size=50_000))
    table = fit(data, score="score", label="label", estimators="bayes_bootstrap").table
    # This estimator's AUC is the empirical one, so DeLong's margins are its own too.
    for margin in (table["auc"] - table["lower"], table["upper"] - table["auc"]):
        assert margin[1] == pytest.approx(margin[0], rel=0.25)


def test_every_figure_is_the_same_in_any_row_order():
    data = frame(*np.random.default_rng(0).normal([[0], [1]], size=(2, 40)).round(1))
    first, second = (fit(rows, score="score", label="label").table for rows in (data, data[::-1]))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimators": ["kernal"]}, "Did you mean 'kernel'"),
        ({"level": 95}, "--level must be"),
        ({"max_fpr": 0}, "--max-fpr must be"),
        ({"direction": ["lower", "higher"]}, "once for each --score"),
        ({"labels": ("Good", "Poor"), "positive": "Por"}, "Did you mean 'Poor'"),
    ],
)
def test_bad_options(fit_of, options, message):
    with pytest.raises(DataError, match=message):
        fit_of([1, 3], [2, 4], **options)


def test_several_scores_in_one_name_get_the_right_form():
    frame = pd.DataFrame({"a": [1, 2], "b": [2, 1], "ill": [0, 1]})
    with pytest.raises(DataError, match="--score may be repeated"):
        fit(frame, score="a,b", label="ill")
