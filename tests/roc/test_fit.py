import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

import estimators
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
    result = fit_of([7, 7, 7], [7, 7], estimators="all")
    assert row(result).auc == 0.5
    assert ["all equal" in reason for reason in result.table["error"][1:]] == [True] * 14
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
    result = fit_of(["-inf", 1, 3], [2, "Inf"], estimators="all")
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
    result = fit_of([1, 2, 3], [4, 5, 6], estimators="all")
    assert (row(result).auc, row(result).upper) == (1, 1)
    assert row(result).lower == pytest.approx(stats.binomtest(3, 3).proportion_ci().low)
    intervals = result.table.dropna(subset="lower")
    assert "bayes_bootstrap" in intervals["estimator"].tolist()
    assert (intervals["upper"] - intervals["lower"] > 0.5).all()


def test_partial_area_and_tied_cutoffs(fit_of):
    result = fit_of([1, 3], [2, 4])
    assert row(result).partial_area == pytest.approx(1 / 20)
    columns = ["cutoff", "midpoint", "sensitivity", "specificity"]
    assert result.cutoffs[columns].to_numpy().tolist() == [[2, 1.5, 1, 0.5], [4, 3.5, 0.5, 1]]
    assert "score >= 2 " in str(result)
    assert "score >= 4 " in str(result)


def test_one_case_has_an_auc_but_no_interval(fit_of):
    result = fit_of([1, 2, 4], [3], estimators="all")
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


def test_only_a_fit_that_keeps_the_empirical_auc_has_an_interval(fit_of):
    rng = np.random.default_rng(0)
    result = fit_of(rng.lognormal(size=72), rng.lognormal(1, size=41), estimators="all")
    intervals = result.table.dropna(subset="lower").set_index("estimator")[["lower", "upper"]]
    assert intervals.index.tolist() == ["EE2", "bayes_bootstrap"]
    assert intervals.iloc[0].tolist() == intervals.iloc[1].tolist()
    assert str(result).count("95% interval") == 2


def test_the_defaults_are_auto_the_band_and_the_adjusted_interval(fit_of):
    x, y = np.arange(100.0), np.arange(95.5, 115)
    result = fit_of(x, y, estimators=None)
    assert result.table["estimator"].tolist() == ["EE2", "auto"]
    assert (
        row(result).lower
        == estimators.delong_adjusted(x, y)["lower"]
        < estimators.delong_logit(x, y)["lower"]
    )
    assert row(fit_of(x, y, interval="delong")).lower == estimators.delong(x, y)["lower"]
    np.testing.assert_array_equal(result.bands["lower"], estimators.band(x, y)["lower"])
    assert result.table["error"].isna().all()


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_the_coordinates_are_scikit_learns(direction):
    data = frame(*np.random.default_rng(0).normal([[0], [1]], size=(2, 40)).round(1))
    curves = fit(data, score="score", label="label", direction=direction, estimators=[]).curves
    sign = 1 if direction == "higher" else -1
    fpr, tpr, thresholds = roc_curve(data["label"], sign * data["score"], drop_intermediate=False)
    np.testing.assert_allclose(curves[["fpr", "tpr"]], np.column_stack([fpr, tpr]))
    np.testing.assert_array_equal(curves["cutoff"][1:], sign * thresholds[1:])


def test_the_empirical_curve_is_drawn_over_the_others(fit_of):
    axes = fit_of([1, 2, 4, 6], [3, 5, 7, 8], estimators="all").figures()["fit"].axes[0]
    curves = [line for line in axes.lines if ": " in line.get_label()]
    assert len(curves) > 10
    assert max(curves, key=lambda line: line.get_zorder()).get_label().startswith("Empirical")


def square_root(x, y):
    x[:] = 0  # its own copy
    return math.sqrt


def vertices(x, y, rng):
    return {"fpr": [0.25], "tpr": [0.75 + 0 * rng.random()]}


@estimators.blockwise
def squares(x, y):
    return lambda t: np.tile(t**2, (len(x), 1))


@pytest.mark.parametrize(("estimator", "auc"), [(square_root, 2 / 3), (vertices, 0.75), (squares, 1 / 3)])
def test_a_users_estimator_is_fitted(fit_of, estimator, auc):
    result = fit_of([1, 3], [2, 4], estimators=[estimator, "EE1"])
    assert row(result, estimator.__name__).auc == pytest.approx(auc, abs=1e-6)
    assert row(result, "EE1").auc == pytest.approx(stats.norm.cdf(0.5))


def test_a_users_faulty_estimator_costs_only_its_own_row(fit_of):
    faulty = [
        lambda x, y: 1 / 0,
        lambda x, y: 0.8,
        lambda x, y: lambda t: 2 * t,
        lambda x, y: lambda t: np.nan,
    ]
    table = fit_of([1, 3], [2, 4], estimators=[*faulty, "EE1"]).table
    assert table["estimator"].is_unique
    reasons = ["ZeroDivisionError", "must return a function", "leaves the range", "NaN"]
    assert all(reason in error for reason, error in zip(reasons, table["error"][1:5], strict=True))
    assert table["auc"].notna().tolist() == [True, False, False, False, False, True]


def test_a_users_estimator_is_found_in_the_working_folder(fit_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fit_methods.py").write_text("def diagonal(x, y):\n    return lambda t: t\n")
    assert row(fit_of([1, 3], [2, 4], estimators="fit_methods.diagonal"), "diagonal").auc == pytest.approx(
        0.5
    )


def test_every_figure_is_the_same_in_any_row_order():
    data = frame(*np.random.default_rng(0).normal([[0], [1]], size=(2, 40)).round(1))
    data["other"] = data["score"].abs()
    options = {"score": ["score", "other"], "label": "label", "estimators": "all", "specificity": 0.9}
    first, second = (fit(rows, **options) for rows in (data, data[::-1]))
    for name in ("table", "cutoffs", "curves", "bands", "comparisons"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimators": ["kernal"]}, "Did you mean 'kernel'"),
        ({"estimators": ["absent.method"]}, "Cannot load the estimator"),
        ({"estimators": [3]}, "a name or a function"),
        ({"interval": "delongg"}, "Did you mean 'delong'"),
        ({"specificity": 90}, "--specificity must be"),
        ({"sensitivity": [0.9, "high"]}, "--sensitivity must be"),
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


@pytest.mark.parametrize(("size", "auc"), [(20, 0.9), (30, 0.95)])
def test_the_headline_interval_covers_in_small_groups(fit_of, size, auc):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 4000, size))
    y += math.sqrt(2) * stats.norm.ppf(auc)
    headline = row(fit_of(x[0], y[0]))
    intervals = getattr(estimators, headline["interval"])(x, y)
    assert [headline["lower"], headline["upper"]] == [intervals["lower"][0], intervals["upper"][0]]
    assert np.mean((intervals["lower"] <= auc) & (auc <= intervals["upper"])) >= 0.93


def test_the_advice_on_a_direction_turns_only_that_score():
    data = pd.DataFrame({"up": [1, 3, 2, 4], "down": [4, 2, 3, 1], "ill": [0, 0, 1, 1]})
    result = fit(data, score=["up", "down"], label="ill", estimators=[])
    assert "give --direction higher --direction lower." in str(result)


def test_a_column_for_each_group_gets_the_right_layout():
    with pytest.raises(DataError, match="Give each subject a row"):
        fit(pd.DataFrame({"controls": range(9), "cases": range(9)}), score="cases", label="controls")
