import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simstudy
from simstudy.store.rows import CHUNK
from simstudy.summarise.moments import median, moments
from tests.summarise.runs import figures, results_of

NAN = np.nan


def skewed(count, seed=0):
    samples = np.random.default_rng(seed).exponential(size=(count, 6))
    return {"estimate": samples.mean(axis=1), "se": samples.std(axis=1, ddof=1) / np.sqrt(6)}


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1e9, 1), (0, 1e-100), (0, 1e100)])
@pytest.mark.parametrize("count", [5, 1000, 3 * CHUNK + 7])
def test_moments_match_scipy_at_any_offset_and_scale(count, shift, scale):
    plain = np.random.default_rng(count).lognormal(size=count) + shift - shift
    values = np.insert((plain + shift) * scale, [0, 2], NAN)
    found = moments(values)
    assert found.used == count
    assert found.mean == pytest.approx((plain.mean() + shift) * scale, rel=1e-13, abs=0)
    assert found.sd == pytest.approx(plain.std(ddof=1) * scale, rel=1e-11, abs=0)
    assert found.skewness == pytest.approx(stats.skew(plain), rel=1e-9)
    assert found.kurtosis == pytest.approx(stats.kurtosis(plain, fisher=False), rel=1e-9)


@pytest.mark.parametrize(
    "values", [[0, 1, -1], [0] * CHUNK + [1], [1e-200, 0] * CHUNK + [5], [1, 2] * CHUNK + [99]]
)
def test_moments_do_not_depend_on_what_comes_first(values):
    values = np.array(values, dtype=float)
    found = moments(values)
    assert (found.mean, found.sd) == pytest.approx((values.mean(), values.std(ddof=1)))
    assert found.kurtosis == pytest.approx(stats.kurtosis(values, fisher=False))


def test_moments_skip_whole_chunks_of_failures():
    assert moments(np.r_[np.full(CHUNK + 1, NAN), 1.0, 3.0])[:3] == (2, 2.0, pytest.approx(2**0.5))


@pytest.mark.parametrize("count", [3, 7, 1000, CHUNK + 3])
def test_a_constant_has_exactly_no_spread(count):
    summary = figures(results_of({"a": np.full(count, 0.1)}).summary, "a")
    assert summary.loc[["mean", "sd", "median"], "value"].tolist() == [0.1, 0.0, 0.1]
    assert (summary["mcse"] == 0).all()


@pytest.mark.parametrize("count", [*range(1, 12), 100, 1001])
def test_median_matches_numpy_and_leaves_its_input_alone(count):
    rng = np.random.default_rng(count)
    values = rng.permutation(np.r_[rng.normal(size=count), np.full(count, NAN)])
    before = values.copy()
    assert median(values, count).value == np.nanmedian(values)
    np.testing.assert_array_equal(values, before)


def test_the_medians_mcse_tends_to_the_normal_closed_form():
    values = np.random.default_rng(0).normal(size=10**6)
    assert median(values, 10**6).mcse == pytest.approx(np.sqrt(np.pi / 2) / 1000, rel=0.06)


def test_the_medians_mcse_holds_on_a_coarse_grid():
    # The median of Poisson(3.7) is 4, but only just: 49.4% of it lies at 3 or below.
    studies = np.random.default_rng(0).poisson(3.7, size=(1000, 1000)).astype(float)
    found = np.array([median(values, 1000) for values in studies])
    assert np.mean(found[:, 0] != stats.poisson.median(3.7)) > 0.2
    assert np.mean(abs(found[:, 0] - stats.poisson.median(3.7)) <= 1.96 * found[:, 1]) > 0.95


@pytest.mark.parametrize("truth", [2.0, -2.0, np.linspace(1, 3, 400)], ids=["fixed", "negative", "varying"])
def test_relative_bias_is_the_mean_relative_error_in_per_cent(truth):
    estimate = skewed(400)["estimate"]
    cell = {"a": {"estimate": estimate} | ({"truth": truth} if np.ndim(truth) else {})}
    results = results_of(cell, truths={} if np.ndim(truth) else {"estimate": truth})
    found = figures(results.summary.query("metric == 'estimate'"), "a").loc["relative_bias"]
    errors = 100 * (estimate - truth) / truth
    assert (found["value"], found["mcse"]) == pytest.approx((errors.mean(), stats.sem(errors)))


def test_a_truth_of_0_has_no_relative_bias():
    summary = results_of({"a": skewed(40)}, truths={"estimate": 0.0}).summary
    assert "relative_bias" not in set(summary["measure"])


def test_every_measure_matches_its_definition():
    fields = skewed(400)
    for values in fields.values():
        values[::10] = NAN
    found = figures(
        results_of({"a": fields}, truths={"estimate": 1.0}, level=0.9, null_value=0.4).summary, "a"
    )
    x, se = (values[~np.isnan(values)] for values in fields.values())
    half, k = stats.norm.ppf(0.95) * se, len(x)
    squares, kurtosis = (x - 1) ** 2, stats.kurtosis(x, fisher=False)

    def share(flags):
        return flags.mean(), np.sqrt(flags.var() / len(flags))

    expected = {
        "mean": (x.mean(), stats.sem(x)),
        "bias": (x.mean() - 1, stats.sem(x)),
        "empirical_se": (stats.tstd(x), stats.tstd(x) * np.sqrt((kurtosis - (k - 3) / (k - 1)) / (4 * k))),
        "mse": (squares.mean(), stats.sem(squares)),
        "rmse": (squares.mean() ** 0.5, stats.sem(squares) / 2 / squares.mean() ** 0.5),
        "model_se": (np.mean(se**2) ** 0.5, stats.sem(se**2) / 2 / np.mean(se**2) ** 0.5),
        "coverage": share(abs(x - 1) <= half),
        "coverage_of_attempts": share(np.r_[abs(x - 1) <= half, np.zeros(40)]),
        "bias_eliminated_coverage": share(abs(x - x.mean()) <= half),
        "rejection": share(abs(x - 0.4) > half),
        "width": (2 * half.mean(), stats.sem(2 * half)),
        "failure_rate": share(np.isnan(fields["se"])),
    }
    for measure, figure in expected.items():
        assert tuple(found.loc[measure, ["value", "mcse"]]) == pytest.approx(figure, rel=1e-11), measure
        assert found.loc[measure, "used"] == (
            400 if measure in ("failure_rate", "coverage_of_attempts") else k
        )
    assert (found["attempted"] == 400).all()


def test_delta_method_errors_match_the_jackknife():
    fields = skewed(2000)
    x, se = fields.values()
    other = x + np.random.default_rng(1).normal(size=2000) / 3
    results = results_of({"a": fields, "ref": {"estimate": other}}, truths={"estimate": 1.0}, reference="ref")
    definitions = {
        "relative_se_error": lambda keep: 100 * (np.mean(se[keep] ** 2) ** 0.5 / x[keep].std(ddof=1) - 1),
        "relative_precision": lambda keep: 100 * (other[keep].var() / x[keep].var() - 1),
    }
    for measure, statistic in definitions.items():
        found = figures(results.summary, "a").loc[measure]
        left_out = [statistic(np.arange(2000) != row) for row in range(2000)]
        assert found["value"] == pytest.approx(statistic(slice(None)))
        assert found["mcse"] == pytest.approx(np.sqrt(1999 * np.var(left_out)), rel=0.02)
    assert figures(results.summary, "ref").loc["relative_precision", ["value", "mcse"]].tolist() == [0, 0]


def test_each_kind_of_result_gets_the_measures_that_apply():
    values = [0.1, 0.2, 0.4]
    cell = {
        "curve": {"loss": values, "auc": values},
        "number": {"estimate": values},
        "test": {"p_value": values},
    }
    summary = results_of(cell, truths={"loss": 0.0, "auc": 0.3}, estimands={"number": "auc"}).summary
    found = summary.groupby(["estimator", "metric"])["measure"].agg(set).to_dict()
    loss = {"mean", "sd", "median", "failure_rate"}
    estimate = loss | {"bias", "relative_bias", "empirical_se", "mse", "rmse"}
    assert found == {
        ("curve", "loss"): loss,
        ("curve", "auc"): estimate,
        ("number", "auc"): estimate,
        ("test", "estimate"): {"rejection", "failure_rate"},
    }


def test_a_p_value_at_the_level_rejects_and_outranks_the_interval():
    fields = {"p_value": [0.1, 0.11], "lower": [1, 1], "upper": [2, 2]}
    assert (
        figures(results_of({"a": fields}, truths={}, level=0.9).summary, "a").loc["rejection", "value"] == 0.5
    )


def test_unbounded_intervals_cover():
    cell = {"both": {"lower": [-np.inf, 1], "upper": [np.inf, 2]}, "one": {"lower": [-1, 1]}}
    summary = results_of(cell, truths={"estimate": 0.0}).summary
    for name in cell:
        assert figures(summary, name).loc[["coverage", "width"], "value"].tolist() == [0.5, np.inf]


@pytest.mark.parametrize("working", [[1.0, 2.0], {"estimate": [1, 2], "se": [1, 1]}, [NAN, NAN]])
def test_an_estimator_that_always_fails_stays_in_sight(working):
    results = results_of({"good": working, "broken": [NAN, NAN]}, truths={"loss": 0.0, "estimate": 1.0})
    broken = results.summary.query("estimator == 'broken' and measure == 'failure_rate'")
    assert set(broken["value"]) == {1.0}
    assert "broken" in repr(results)


def test_one_replication_has_values_but_no_errors():
    found = figures(results_of({"a": {"estimate": [3], "se": [1]}}, truths={"estimate": 1.0}).summary, "a")
    assert found.loc[["mean", "median", "rmse"], "value"].tolist() == [3, 3, 2]
    assert found.loc[["mean", "median", "rmse", "sd"], "mcse"].isna().all()


@pytest.mark.parametrize("ones", range(1, 50, 6))
def test_errors_of_one_size_leave_the_rmse_without_monte_carlo_error(ones):
    frame = pd.DataFrame({"estimator": "a", "replication": range(50), "estimate": np.arange(50) < ones})
    rmse = simstudy.summarize(frame, truth=0.5).set_index("measure").loc["rmse"]
    assert (rmse["value"], rmse["mcse"]) == (pytest.approx(0.5), 0)
