import gc
import os

import pytest

import simstudy
from simstudy.report.choice import choose_plots
from simstudy.report.parallel import forked_map
from simstudy.report.plots.style import files
from tests.report import shapes


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (
            "grid",
            ["bias_rmse_coverage_against_size", "rmse_accuracy_against_time", "rmse_paired_differences"],
        ),
        ("crowded", ["rmse_by_factor", "bias_nested_loop", "coverage_nested_loop"]),
        ("single", ["bias_rmse_coverage_by_cell", "coverage_zip_plot"]),
        ("hopeless", ["failure_rate_against_size"]),
        ("power", ["rejection_against_size", "rejection_size"]),
        ("vector", ["closeness_mean_against_size", "bias_rmse_against_size"]),
        ("band", ["levy_mean_against_size", "band_joint_coverage_width_against_size", "mean_curves"]),
    ],
)
def test_the_plots_suit_the_study_and_the_main_one_is_first(study, shape, expected):
    assert [drawing.stem for drawing in choose_plots(study(shape))][: len(expected)] == expected


@pytest.mark.parametrize("shape", ["estimands", "power", "vector"])
def test_the_call_draws_its_plot(study, shape):
    results = study(shape)
    drawing = choose_plots(results)[1]
    assert files(eval(drawing.call, {"simstudy": simstudy, "results": results})) == files(drawing.draw())


def test_each_estimand_gets_the_measures_that_it_has(tmp_path):
    def moments(x):
        return {"$a$": {"estimate": x.mean(), "se": 1.0}, "$a!": x.std()}

    results = shapes.run(tmp_path, scenario=shapes.TwoEstimands, sizes=[5, 20], estimators=[moments])
    stems = [drawing.stem for drawing in choose_plots(results)]
    assert stems[:2] == ["a_bias_rmse_coverage_against_size", "a_bias_rmse_against_size"]


def test_figures_drawn_side_by_side_are_the_same(study):
    drawings = choose_plots(study("single"))
    assert forked_map(lambda each: files(each.draw()), drawings, 2) == [
        files(each.draw()) for each in drawings
    ]


def test_work_that_a_copy_drops_is_done_here():
    parent = os.getpid()
    assert forked_map(lambda x: 2 * x if os.getpid() == parent else os._exit(1), [1, 2, 3], 2) == [2, 4, 6]


@pytest.mark.parametrize("jobs", [1, 2])
def test_garbage_is_collected_again_afterwards(jobs):
    assert forked_map(lambda _: gc.isenabled(), [1, 2], jobs) == [False, False]
    assert gc.isenabled()


def test_an_error_in_a_copy_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        forked_map(lambda x: 1 / x, [1, 0], 2)
