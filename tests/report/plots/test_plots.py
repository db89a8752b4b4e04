import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats

import simstudy
from simstudy import plots
from simstudy.errors import DataError
from simstudy.report.plots import marks
from simstudy.report.plots.options import select
from simstudy.report.plots.style import looks
from simstudy.report.plots.zip_plots import ranked_intervals
from simstudy.summarise.outcomes import Outcome
from tests.report import shapes
from tests.report.shapes import AWKWARD

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def texts(figure):
    figure.canvas.draw()
    hidden = {
        label
        for panel in figure.axes
        for axis in (panel.xaxis, panel.yaxis)
        for tick in axis.majorTicks[len(axis.get_majorticklocs()) :]
        + axis.minorTicks[len(axis.get_minorticklocs()) :]
        for label in (tick.label1, tick.label2)
    }
    return [
        text for text in figure.findobj(Text) if text.get_visible() and text.get_text() and text not in hidden
    ]


def points(panel):
    return np.asarray(panel.collections[-1].get_offsets())


def test_lines_follow_the_rows_in_order_of_size(study):
    results = study("grid")
    figure = plots.against_size(results, estimators=["shrunk"])
    rows = results.replications.query("estimator == 'shrunk' and shift == 2")
    rmse = ((rows["estimate"] - 2) ** 2).groupby(rows["n"]).mean() ** 0.5
    panel = figure.axes[1]
    assert (panel.get_title(), panel.get_xscale()) == ("shift = 2", "log")
    np.testing.assert_allclose(panel.lines[0].get_xydata(), np.column_stack([[10, 20, 40], rmse]))


def test_a_parameter_can_be_the_axis(study):
    figure = plots.against_size(study("grid"), x="shift", measure="rejection", where={"n": [10, 40]})
    assert [panel.get_title() for panel in figure.axes] == ["n = 10", "n = 40"]
    assert figure.axes[0].lines[-1].get_xdata().tolist() == [0, 2]


def test_an_estimator_keeps_its_look_when_others_are_left_out(study):
    alone = plots.against_size(study("grid"), estimators=["cocky"]).axes[0].lines[0]
    together = plots.against_size(study("grid")).axes[0].lines[2]
    assert (alone.get_color(), alone.get_marker()) == (together.get_color(), together.get_marker())


def test_a_share_gets_wilsons_interval(study):
    view = select(study("grid"), measure="coverage")
    first = view.data.iloc[0]
    expected = stats.binomtest(round(400 * first["value"]), 400).proportion_ci(method="wilson")
    assert (first["lower"], first["upper"]) == pytest.approx(tuple(expected))


def test_a_bands_coverage_gets_an_interval_from_its_own_mcse(study):
    data = select(study("band"), metric="band", measure="coverage").data.query("mcse > 0")
    assert ((data["lower"] < data["value"]) & (data["value"] < data["upper"]) & (data["upper"] <= 1)).all()
    # Wilson's ends are the shares from which the value lies 1.96 SEs, for the count that gives the MCSE.
    count = data["value"] * (1 - data["value"]) / data["mcse"] ** 2
    z = (data["value"] - data["lower"]) / np.sqrt(data["lower"] * (1 - data["lower"]) / count)
    assert len(z) > 0
    np.testing.assert_allclose(z, stats.norm.ppf(0.975))


def test_nested_loops_put_sizes_innermost(study):
    results = study("grid")
    steps = plots.nested_loop(results, estimators=["mean"]).axes[0].lines[-1].get_ydata()
    rows = results.summary.query("estimator == 'mean' and measure == 'rmse'").sort_values(["shift", "n"])
    np.testing.assert_allclose(steps[1::3], rows["value"])


def test_differences_are_paired_with_the_leader(study):
    results = study("grid")
    panel = plots.paired_differences(results, where={"shift": 2, "n": 10}).axes[0]
    compared = results.compare("shrunk", "mean").query("shift == 2 and n == 10 and measure == 'rmse'")
    assert points(panel)[:2, 0] == pytest.approx([0, compared["difference"].item()])


def test_the_map_marks_one_leader_a_cell(study):
    kinds = plots.paired_differences(study("crowded")).axes[0].collections[0].get_array()
    assert kinds.shape == (11, 64)
    assert ((kinds == 0).sum(axis=0) == 1).all()


def test_by_factor_averages_over_the_other_factors(study):
    results = study("grid")
    line = plots.by_factor(results, measure="bias", estimators=["shrunk"]).axes[0].lines[-1]
    rows = results.summary.query("estimator == 'shrunk' and measure == 'bias'")
    np.testing.assert_allclose(line.get_ydata(), rows.groupby("shift")["value"].mean())


def test_accuracy_is_relative_to_the_leader_even_if_that_is_left_out(study):
    results, where = study("grid"), {"shift": 2, "n": 10}
    point = points(plots.accuracy_against_time(results, estimators=["shrunk"], where=where).axes[0])[0]
    rmse = results.ranking.query("shift == 2 and n == 10").set_index("estimator")["value"]
    assert point[1] == pytest.approx(rmse["shrunk"] / rmse["mean"])


@pytest.mark.parametrize("one_sided", [False, True])
def test_the_zip_closes_at_the_coverage(one_sided):
    rng = np.random.default_rng(0)
    se = rng.uniform(0.5, 2, 20_000)
    estimate = rng.normal(0, se)
    lower, upper = estimate - se, np.full(len(se), np.inf) if one_sided else estimate + se
    lower[:1000] = np.nan
    lower, upper = ranked_intervals(Outcome(len(se), 1000, 0.0, estimate, interval=(lower, upper)))
    covers = (lower <= 0) & (upper >= 0)
    assert (np.diff(covers.astype(int)) <= 0).all()
    assert covers.mean() == pytest.approx(0.8413 if one_sided else 0.6827, abs=0.015)


def test_mean_curves_are_drawn_against_the_binormal_truth(study):
    results = study("curves")
    truth, mean = plots.mean_curves(results, where={"mu": 2, "sigma": 2, "n": 40}).axes[0].lines
    t = truth.get_xdata()[1:-1]
    expected = stats.norm.cdf((2 + stats.norm.ppf(t)) / 2)
    np.testing.assert_allclose(truth.get_ydata()[1:-1], expected, atol=1e-6)
    np.testing.assert_allclose(mean.get_ydata()[1:-1], expected, atol=0.04)


@pytest.mark.parametrize(
    ("shape", "name"),
    [("awkward", name) for name in plots.__all__ if name not in ("mean_curves", "band_coverage")]
    + [("crowded", "paired_differences"), ("crowded", "accuracy_against_time"), ("mixed", "nested_loop")],
)
def test_all_text_is_plain_inside_the_figure_and_clear_of_other_text(study, shape, name):
    shown = texts(figure := getattr(plots, name)(study(shape)))
    assert not any(text.get_parse_math() for text in shown)
    if shape == "awkward":
        everything = " ".join(text.get_text() for text in shown)
        assert all(name in everything for name in [AWKWARD[0], "$x$ [100% failed]", "=1+1"])
    boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in shown]
    assert [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4] == []
    assert [(a, b) for (a, first), (b, second) in combinations(boxes, 2) if first.overlaps(second)] == []


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("by_cell", {"measure": "covrage"}, "Did you mean 'coverage'"),
        ("by_cell", {"metric": "levy"}, "no metric 'levy'"),
        ("by_cell", {"estimators": ["shrink"]}, "Did you mean 'shrunk'"),
        ("by_cell", {"where": {"shfit": 0}}, "Did you mean 'shift'"),
        ("by_cell", {"where": {"n": 11}}, "n = 11"),
        ("against_size", {"x": "scale"}, "varies over the cells"),
        ("paired_differences", {"measure": "coverage"}, "not ranked"),
        ("by_cell", {"row": "shfit"}, "Did you mean 'shift'"),
        ("band_coverage", {}, "no metric 'band'"),
        ("mean_curves", {}, "no curves"),
        ("by_factor", {"where": {"n": 10, "shift": 0}}, "single cell"),
    ],
)
def test_mistakes_are_named(study, name, options, message):
    with pytest.raises(DataError, match=message):
        getattr(plots, name)(study("grid"), **options)


@pytest.mark.parametrize("name", plots.__all__)
def test_a_summary_frame_is_sent_to_from_table(study, name):
    with pytest.raises(DataError, match=r"simstudy\.from_table"):
        getattr(plots, name)(study("grid").summary)


def test_a_table_made_elsewhere_has_every_plot_but_those_of_times_and_curves(study):
    rows = study("grid").replications[["shift", "n", "estimator", "replication", "estimate", "se", "truth"]]
    results = simstudy.from_table(rows, truth="truth", by=["shift", "n"])
    for name in ("against_size", "by_cell", "by_factor", "nested_loop", "paired_differences", "zip_plot"):
        assert "400 replications" in getattr(plots, name)(results).caption
    with pytest.raises(DataError, match="no timings"):
        plots.accuracy_against_time(results)
    with pytest.raises(DataError, match="no curves"):
        plots.mean_curves(results)


@pytest.mark.parametrize("where", [{}, {"shift": [0, 2], "n": 10}], ids=["six cells", "two cells"])
def test_differences_have_one_scale(study, where):
    figure = plots.paired_differences(study("grid"), where=where)
    assert len(figure.axes) > 1
    assert len({(panel.get_xlim(), panel.get_ylim()) for panel in figure.axes}) == 1


def test_step_curves_reach_the_corner_on_named_axes(study):
    panel = plots.mean_curves(study("band"), where={"total": 30, "prevalence": 0.5}).axes[0]
    assert [line.get_xydata()[-1].tolist() for line in panel.lines] == [[1, 1], [1, 1]]
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("False positive rate", "True positive rate")


def test_by_factor_names_every_category(study):
    panel = plots.by_factor(study("arms")).axes[0]
    labels = [" ".join(label.get_text().split()) for label in panel.get_xticklabels()]
    assert labels == ["(4, 4, 4, 4)", "(10, 10, 10, 10)", "(4, 8, 16, 32)", "(32, 16, 8, 4)", "(50, 50)"]


@pytest.mark.parametrize("wanted", [[(4, 4, 4, 4)], (4, 4, 4, 4), [[4, 4, 4, 4]]], ids=str)
def test_where_takes_a_tuple(study, wanted):
    assert "ns = (4, 4, 4, 4)" in plots.by_cell(study("arms"), where={"ns": wanted}).caption


def test_nested_loops_name_the_measure_and_every_size(study):
    shown = {text.get_text() for text in texts(plots.nested_loop(study("grid")))}
    assert {"RMSE", "shift = 0", "shift = 2", "n: 10, 20, 40"} <= shown


def test_a_line_breaks_where_a_value_is_missing():
    panel = Figure().subplots()
    rows = pd.DataFrame({"estimator": "a", "x": [1, 2, 3, 4], "value": [5, np.nan, 7, 8]})
    marks.lines(panel, rows, looks("a"))
    assert [line.get_xydata().tolist() for line in panel.lines] == [[[1, 5]], [[3, 7], [4, 8]]]


def test_a_bands_coverage_is_drawn_along_the_curve(study):
    results = study("band")
    stored = results.run.curves(0)
    line = plots.band_coverage(results, where={"total": 30, "prevalence": 0.2}).axes[0].lines[-1]
    np.testing.assert_allclose(line.get_xydata(), np.column_stack([stored.t, stored.coverage["band"]]))


@pytest.mark.parametrize(
    ("x", "places", "titles"),
    [
        (None, [30, 60], ["prevalence = 0.2", "prevalence = 0.5"]),
        ("prevalence", [0.2, 0.5], ["total = 30", "total = 60"]),
    ],
)
def test_total_and_prevalence_are_numeric_axes(study, x, places, titles):
    figure = plots.against_size(study("band"), x=x)
    assert [panel.get_title() for panel in figure.axes] == titles
    np.testing.assert_allclose(figure.axes[0].lines[0].get_xdata(), places)


def test_a_grid_of_estimands_is_a_numeric_axis(study):
    results = study("vector")
    line = plots.against_size(results, measure="rmse", x="estimand", where={"n": 20}).axes[0].lines[0]
    rows = results.summary.query("estimator == 'survival' and measure == 'rmse' and n == 20")
    np.testing.assert_allclose(line.get_xydata(), np.column_stack([[0.1, 0.5, 2], rows["value"]]))


def test_where_higher_is_better_the_others_fall_short_of_the_leader(study):
    results = study("vector")
    figure = plots.accuracy_against_time(results, metric="closeness", where={"n": 20})
    means = results.ranking.query("metric == 'closeness' and n == 20")["value"]
    assert sorted(points(figure.axes[0])[:, 1]) == pytest.approx(sorted(means / means.max()))
    assert "Higher and further left" in figure.caption


def test_a_designs_label_stands_for_its_row_in_a_title(tmp_path):
    design = [{"case": "easy", "scale": 1, "n": 20}, {"case": "hard", "scale": 3, "n": 5}]
    results = shapes.run(tmp_path, scenario=shapes.Normal, design=design, estimators=[shapes.mean])
    assert [panel.get_title() for panel in plots.by_cell(results).axes] == ["case = easy", "case = hard"]


@pytest.mark.parametrize(
    "statement",
    ["import simstudy", "import simstudy.plots", "from simstudy.plots import by_cell; import simstudy"],
)
def test_the_plots_are_a_module(statement):
    code = f"{statement}; assert simstudy.plots.by_cell.__name__ == 'by_cell'"
    subprocess.run([sys.executable, "-c", code], check=True)
