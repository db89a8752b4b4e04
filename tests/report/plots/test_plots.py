import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from matplotlib.text import Text
from scipy import stats

from simstudy import plots
from simstudy.errors import DataError
from simstudy.report.plots import axes
from simstudy.report.plots.view import select
from simstudy.report.plots.zip_plots import ranked_intervals
from simstudy.summarise.outcomes import Outcome
from tests.report.shapes import AWKWARD

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def texts(figure):
    figure.canvas.draw()
    hidden = {
        label
        for panel in figure.axes
        for axis in (panel.xaxis, panel.yaxis)
        for tick in axis.majorTicks[len(axis.get_majorticklocs()) :] + axis.minorTicks
        for label in (tick.label1, tick.label2)
    }
    return [
        text for text in figure.findobj(Text) if text.get_visible() and text.get_text() and text not in hidden
    ]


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
    lower, upper = axes.bounds(view)
    expected = stats.binomtest(round(400 * view.value[0, 0]), 400).proportion_ci(method="wilson")
    assert (lower[0, 0], upper[0, 0]) == pytest.approx(tuple(expected))


def test_nested_loops_put_sizes_innermost_and_leave_failures_blank(study):
    results = study("grid")
    steps = plots.nested_loop(results, estimators=["mean"]).axes[0].lines[0].get_ydata()
    rows = results.summary.query("estimator == 'mean' and measure == 'rmse'").sort_values(["shift", "n"])
    np.testing.assert_allclose(steps[::2], rows["value"])
    assert np.isnan(plots.nested_loop(study("mixed"), measure="mean").axes[0].lines[-1].get_ydata()).all()


def test_differences_are_paired_with_the_leader(study):
    results = study("grid")
    panel = plots.paired_differences(results, where={"shift": 2, "n": 10}).axes[0]
    compared = results.compare("shrunk", "mean").query("shift == 2 and n == 10 and measure == 'rmse'")
    assert [line.get_xdata()[0] for line in panel.lines[:2]] == pytest.approx(
        [0, compared["difference"].item()]
    )


def test_the_map_marks_one_leader_a_cell(study):
    kinds = plots.paired_differences(study("crowded")).axes[0].collections[0].get_array()
    assert kinds.shape == (11, 64)
    assert ((kinds == 0).sum(axis=0) == 1).all()


def test_by_factor_averages_over_the_other_factors(study):
    results = study("grid")
    line = plots.by_factor(results, measure="bias", estimators=["shrunk"]).axes[0].lines[0]
    rows = results.summary.query("estimator == 'shrunk' and measure == 'bias'")
    np.testing.assert_allclose(line.get_ydata(), rows.groupby("shift")["value"].mean())


def test_accuracy_is_relative_to_the_leader_even_if_that_is_left_out(study):
    results, where = study("grid"), {"shift": 2, "n": 10}
    point = plots.accuracy_against_time(results, estimators=["shrunk"], where=where).axes[0].lines[0]
    rmse = results.ranking.query("shift == 2 and n == 10").set_index("estimator")["value"]
    assert point.get_ydata()[0] == pytest.approx(rmse["shrunk"] / rmse["mean"])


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
    [("awkward", name) for name in plots.__all__ if name != "mean_curves"]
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
        ("by_cell", {"where": {"n": 11}}, "choose from 40, 10, 20"),
        ("against_size", {"x": "scale"}, "varies over the cells"),
        ("paired_differences", {"measure": "coverage"}, "not ranked"),
        ("mean_curves", {}, "no curves"),
        ("by_factor", {"where": {"n": 10, "shift": 0}}, "single cell"),
    ],
)
def test_mistakes_are_named(study, name, options, message):
    with pytest.raises(DataError, match=message):
        getattr(plots, name)(study("grid"), **options)


def test_importing_the_package_loads_no_matplotlib():
    code = "import sys, simstudy.report.plots; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
