"""The estimator study's figures 1 to 6: the Lévy distance's mean and SD against sample size."""

from functools import partial
from itertools import product

from simstudy.report.choice import Drawing
from simstudy.report.plots import axes, marks
from simstudy.report.plots.options import select
from simstudy.report.plots.style import Plot, keys, legend_above, looks, theme
from simstudy.report.plots.view import View
from simstudy.summarise.results import Results

_METRIC = "levy"
_WIDTH = 5.5
# In inches: the measure, its multiple of the lowest, and the failure rates.
_HEIGHTS = (2.6, 1.7, 0.7)


def paper_figures(results: Results) -> list[Drawing]:
    """Those for which the run has binormal cells with σ = 1 and m = n, at two sizes or more."""
    manifest, drawings = results.run.manifest, []
    if _METRIC not in set(results.summary["metric"]) or manifest.has_estimand_column:
        return []
    view = select(results, metric=_METRIC, measure=["mean", "sd"])
    for number, (mu, measure) in enumerate(product((0, 1, 2), ("mean", "sd")), start=1):
        cells = [
            position
            for position, labels in enumerate(cell.labels for cell in manifest.cells)
            if labels
            == {"scenario": "binormal", "mu": mu, "sigma": 1, "m": labels.get("n"), "n": labels.get("m")}
        ]
        if len(cells) > 1:
            own = view.with_data(view.data[view.data["cell"].isin(cells)]).of_measure(measure)
            drawings.append(Drawing(f"figure{number}", "", partial(_draw, own, number, mu)))
    return drawings


@theme()
def _draw(view: View, number: int, mu: int) -> Plot:
    sizes, styles = view.factors["n"], looks(view.manifest.estimators)
    failing = view.data.groupby("estimator")["failure_rate"].transform("max") > 0
    heights = _HEIGHTS if failing.any() else _HEIGHTS[:2]
    figure = Plot(figsize=(_WIDTH, sum(heights) + 0.6), layout="constrained")
    panels = figure.subplots(len(heights), height_ratios=heights)
    titles = (view.title(), "Multiple of the lowest", "Failed, %")
    for panel, letter, title in zip(panels, "abc", titles, strict=False):
        places = axes.level_axis(panel, sizes, _WIDTH - 1)
        panel.tick_params(labelbottom=panel is panels[-1])
        panel.set_xlabel(axes.level_title(sizes), visible=panel is panels[-1])
        panel.set_ylabel(title)
        panel.set_title(f"({letter})", loc="left", y=1, pad=3)

    rows = view.data.assign(x=places[sizes.codes])
    axes.measure_axis(panels[0], "y", view, rows, log=True)
    marks.along(panels[0], rows, styles, joined=True)
    # Size matters so much more than the estimator that the lines above lie close together.
    lowest = rows.groupby("cell")["value"].transform("min")
    ratios = rows.assign(value=rows["value"] / lowest.where(lowest > 0))
    axes.set_scale(panels[1], "y", ratios["value"], margin=0.08)
    marks.lines(panels[1], ratios, styles)
    failures = "No estimator failed."
    if failing.any():
        rates = rows[failing].assign(value=100 * rows["failure_rate"])
        axes.set_scale(panels[2], "y", [0, *rates["value"]], ticks=3, margin=0.15)
        marks.lines(panels[2], rates, styles)
        failures = "(c) The share of replications that failed, which (a) and (b) leave out."

    names = view.distinct("estimator")
    legend_above(figure, keys({view.names.value("estimator", name): styles[name].line for name in names}))
    figure.caption = (
        f"Figure {number}. {view.title()} against sample size, at μ = {mu} and σ = 1. (a) On log axes, with "
        f"95% Monte Carlo intervals as bands. (b) As a multiple of the lowest at each size. {failures}"
    )
    return figure
