import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import simstudy
from simstudy import plots
from simstudy.errors import DataError

OF_NUMBERS = [name for name in plots.__all__ if name not in ("mean_curves", "band_coverage")]


def shape(figure):
    return figure.axes[0].get_gridspec().get_geometry()


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("against_size", {"row": "shift"}, (2, 1)),
        ("against_size", {"row": "estimator", "col": "shift"}, (3, 2)),
        ("against_size", {"col": "n"}, (1, 3)),
        ("against_size", {"measure": ["bias", "rmse", "coverage"]}, (3, 2)),
        ("by_cell", {"row": "n", "col": "shift"}, (3, 2)),
        ("by_cell", {"measure": ["bias", "coverage"], "where": {"n": 10}}, (2, 2)),
        ("zip_plot", {"estimators": ["mean"]}, (1, 4)),
        ("by_factor", {"row": "estimator"}, (3, 2)),
        ("nested_loop", {"row": "shift"}, (2, 1)),
        ("paired_differences", {"col": "shift"}, (1, 2)),
        ("accuracy_against_time", {"col": "n"}, (1, 3)),
        ("zip_plot", {"col": "n", "where": {"shift": 0}}, (2, 3)),
    ],
    ids=str,
)
def test_rows_and_columns_of_panels(study, name, options, expected):
    assert shape(getattr(plots, name)(study("grid"), **options)) == expected


@pytest.mark.parametrize(("sharey", "scales"), [(None, 2), (True, 2), (False, 4)])
def test_each_measure_has_one_scale_unless_that_is_turned_off(study, sharey, scales):
    figure = plots.against_size(study("grid"), measure=["bias", "rmse"], sharey=sharey)
    assert len({panel.get_ylim() for panel in figure.axes}) == scales


def test_labels_reach_axes_panels_legend_and_caption_as_text(study):
    labels = {"n": "$Sample size$", "shift": "δ", "shrunk": "_half $x$", "rmse": "Error <b>"}
    figure = plots.against_size(study("grid"), labels=labels)
    shown = {text.get_text(): text for text in figure.findobj(Text)}
    assert not any(
        shown[name].get_parse_math() for name in ("$Sample size$", "δ = 2", "_half $x$", "Error <b>")
    )
    assert figure.caption.startswith("Error <b> against $Sample size$")
    assert figure.get_suptitle() == ""


@pytest.mark.parametrize("name", OF_NUMBERS)
def test_one_panel_goes_into_the_users_axes(study, name):
    figure = Figure(figsize=(8, 3))
    other, ax = figure.subplots(1, 2)
    where = {"tag": r"$\nonsense$ <b>"} if name in ("by_cell", "zip_plot", "against_size") else {}
    assert getattr(plots, name)(study("awkward"), estimators=["<b>"], where=where, ax=ax) is figure
    assert ax.has_data()
    assert not other.has_data()
    assert (figure.axes, figure.get_size_inches().tolist()) == ([other, ax], [8, 3])
    figure.savefig(io.BytesIO())  # a label that was read as a formula would fail here


def test_a_long_legend_of_fit_stays_in_the_figure():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"y": np.arange(60) % 2, "a score with a very long name": rng.normal(size=60)})
    fit = simstudy.fit(frame.assign(b=rng.normal(size=60)), label="y", score=[frame.columns[1], "b"])
    for figure in fit.figures().values():
        figure.canvas.draw()
        assert figure.axes[0].get_legend().get_window_extent().x1 <= figure.bbox.x1


def test_several_panels_do_not_fit_one_axes(study):
    with pytest.raises(DataError, match="needs 2 panels"):
        plots.against_size(study("grid"), ax=Figure().subplots())


def test_too_many_panels_are_refused(study):
    with pytest.raises(DataError, match="needs 176 panels"):
        plots.against_size(study("crowded"), row="estimator")


def test_the_users_settings_and_pyplot_are_left_alone(study):
    code = f"""
import matplotlib.pyplot as plt, simstudy
plt.rcParams["font.size"] = 21
before = dict(dict.items(plt.rcParams))
for name in {OF_NUMBERS}:
    getattr(simstudy.plots, name)(simstudy.load({str(study("grid").run.folder)!r}))
assert dict(dict.items(plt.rcParams)) == before and plt.get_fignums() == []
"""
    subprocess.run([sys.executable, "-c", code], check=True)
