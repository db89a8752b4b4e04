"""The measure against what was varied: over the whole range, and around the answers."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from simstudy.report.plots.style import Look, Plot, keys, legend_above, looks, theme
from simstudy.solving.answers import Answer
from simstudy.solving.crossing import Z_95, locate
from simstudy.solving.question import Question

PANEL_INCHES = (4.0, 2.8)
# The close view reaches this many widths of the interval beyond it.
MARGINS = {"found": 2.0, "jagged": 0.5}
# Its points have at least this share of the replications of the best one.
LEAST_SHARE = 0.04


def plot_answers(question: Question, cells: list[tuple[str, list[Answer]]]) -> Figure:
    """A row of panels for each named cell."""
    styles = looks(each.estimator for each in cells[0][1])
    columns = 1 + any(each.verdict.status in MARGINS for _, answers in cells for each in answers)
    with theme():
        size = (PANEL_INCHES[0] * 2, PANEL_INCHES[1] * len(cells))
        figure = Plot(figsize=size, layout="constrained")
        for panels, (name, answers) in zip(
            figure.subplots(len(cells), columns, squeeze=False), cells, strict=True
        ):
            for answer in answers:
                _draw_range(panels[0], answer, styles[answer.estimator])
                if answer.verdict.status in MARGINS:
                    _draw_close(panels[1], answer, styles[answer.estimator])
            for panel, title in zip(
                panels, ("Whole range", "Near the answer, with 95% intervals"), strict=False
            ):
                panel.set_visible(panel is panels[0] or panel.has_data())
                panel.axhline(question.target, color="0.3", linewidth=0.8, linestyle="dashed", zorder=1)
                panel.set(xlabel=question.varied, ylabel=question.measure)
                panel.set_title(f"{name}\n{title}".strip(), loc="left")
        legend_above(figure, keys({name: look.points for name, look in styles.items()}))
    figure.caption = (
        f"{question.measure} against {question.varied}, with 95% Monte Carlo intervals. The dashed line is "
        f"the target, {question.target:g}. A band is an answer's interval, or the range of a jagged crossing."
    )
    return figure


def _draw_range(panel: Axes, answer: Answer, look: Look) -> None:
    points, ends = answer.search.points(), answer.search.axis.values[[0, -1]]
    values = answer.search.axis.values[points.indices]
    limits = points.measured + Z_95 * np.outer([-1, 1], points.mcse)
    lower, upper = limits.clip(0, 1) if points.is_share else limits
    panel.vlines(values, lower, upper, look.colour, alpha=0.3)
    panel.plot(values, points.measured, **look.points)[0].set_markersize(3)
    if ends[0] > 0 and ends[1] >= 10 * ends[0]:
        panel.set_xscale("log")
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if ends[1] <= 200 * ends[0] else (1,)))
        panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        panel.xaxis.set_minor_formatter(NullFormatter())


def _draw_close(panel: Axes, answer: Answer, look: Look) -> None:
    axis, points, verdict = answer.search.axis, answer.search.points(), answer.verdict
    margin = MARGINS[verdict.status] * (verdict.upper - verdict.lower)
    values = axis.values[points.indices]
    # The nearest value on each side shows, however narrow the interval is.
    low = min(verdict.lower - margin, values[values <= verdict.lower].max(initial=values[0]))
    high = max(verdict.upper + margin, values[values >= verdict.upper].min(initial=values[-1]))
    shown = (low <= values) & (values <= high) & (points.used >= LEAST_SHARE * points.used.max())
    panel.errorbar(
        values[shown], points.measured[shown], Z_95 * points.mcse[shown], elinewidth=0.7, **look.points
    )
    panel.axvspan(verdict.lower, verdict.upper, color=look.colour, alpha=0.12, linewidth=0)
    if math.isnan(verdict.value):
        panel.plot(values[shown], points.measured[shown], color=look.colour, linewidth=0.6)
    elif crossing := locate(points):
        grid = np.linspace(max(low, values[0]), min(high, values[-1]), 50)
        panel.plot(grid, points.target + crossing.curve(axis.position(grid)), color=look.colour)
        panel.axvline(verdict.value, color=look.colour, linewidth=0.8)
