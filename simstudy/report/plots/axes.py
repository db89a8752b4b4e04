"""What the plots have in common: intervals, reference lines, axes and estimators' labels."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from simstudy.report.plots.factors import Factor
from simstudy.report.plots.panels import text_width, wrap
from simstudy.report.plots.style import FONT_SIZE, Look, keys, looks
from simstudy.report.plots.view import View
from simstudy.store.rows import Floats
from simstudy.summarise.digits import percent

SHARES = {"coverage", "coverage_of_attempts", "bias_eliminated_coverage", "rejection", "failure_rate"}
REFERENCE: dict[str, Any] = {"color": "0.35", "linewidth": 0.8, "zorder": 1.5}
_ERRORS = {"mean", "median", "sd", "empirical_se", "model_se", "mse", "rmse", "width"}


def bounds(view: View, *, comparisons: int = 1) -> tuple[Floats, Floats]:
    """95% Monte Carlo intervals: Wilson's for a share, and otherwise value ± z · MCSE."""
    z = NormalDist().inv_cdf(1 - 0.025 / comparisons)
    if view.measure not in SHARES:
        margin = z * np.where(np.isfinite(view.mcse), view.mcse, np.nan)
        return view.value - margin, view.value + margin
    p, weight = view.value, z * z / np.maximum(view.used, 1)
    margin = np.sqrt(weight * p * (1 - p) + weight * weight / 4)
    return (p + weight / 2 - margin) / (1 + weight), (p + weight / 2 + margin) / (1 + weight)


def target(view: View) -> float | None:
    """The value that a faultless estimator would have, if it is worth a line."""
    if "coverage" in view.measure:
        return view.manifest.level
    if view.measure == "rejection":
        return 1 - view.manifest.level
    return 0.0 if view.measure in ("bias", "relative_se_error", "relative_precision") else None


def interval_note(view: View, marks: str) -> str:
    line = {"rejection": " The grey line is the tests' nominal size."}.get(view.measure, "")
    if "coverage" in view.measure:
        line = " The grey line is the nominal level."
    return f"{marks} are 95% Monte Carlo intervals.{line}"


def estimator_looks(view: View) -> list[Look]:
    by_name = looks(view.manifest.estimators)
    return [by_name[name] for name in view.estimators]


def estimator_groups(view: View, most: int) -> list[list[int]]:
    """The view's columns in even groups of at most this many."""
    count = len(view.estimators)
    return [group.tolist() for group in np.array_split(np.arange(count), -(-count // most))]


def estimator_labels(view: View, rows: Sequence[int] | slice = slice(None)) -> list[str]:
    """Names with their failure rates in these cells, since an estimator is judged only where it succeeds."""
    labels = []
    for name, rates in zip(view.estimators, np.nan_to_num(view.failure_rate[rows]).T, strict=True):
        extent = "up to " * bool(rates.min() < rates.max())
        labels.append(f"{name} [{extent}{percent(rates.max())} failed]" if rates.any() else name)
    return labels


def estimator_legend(view: View, *, labels: Sequence[str] = ()) -> list[tuple[str, Artist]]:
    styles = [look.line for look in estimator_looks(view)]
    return keys(dict(zip(labels or estimator_labels(view), styles, strict=True)))


def draw_line(panel: Axes, x: Floats, y: Floats, look: Look, *, turn: int) -> None:
    """A line with at most a dozen markers, which take turns with those of other lines."""
    every = -(-len(x) // 12)
    panel.plot(x, y, markevery=(turn % every, every), **look.line)


def draw_band(panel: Axes, x: Floats, lower: Floats, upper: Floats, colour: str) -> None:
    """Intervals as a band, and as a bar where one has no neighbour."""
    known = np.pad(~np.isnan(lower), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if alone.any():
        panel.vlines(x[alone], lower[alone], upper[alone], color=colour, linewidth=1)
    panel.fill_between(x, lower, upper, color=colour, alpha=0.13, linewidth=0)


def measure_axis(
    panels: Sequence[Axes], view: View, *values: Floats, side: str = "y", ticks: int = 6, log: bool = False
) -> None:
    """One scale that holds `values`. For errors it is logarithmic if asked, or if they vary tenfold."""
    line = target(view)
    positive = view.value[~np.isnan(view.value)]
    log = bool(
        view.measure in _ERRORS
        and len(positive) > 0
        and positive.min() > 0
        and (log or 10 * positive.min() < positive.max())
    )
    shown = np.concatenate([*(np.ravel(array) for array in values), [np.nan if line is None else line]])
    if log:
        shown = np.maximum(shown, positive.min() / 2)
    for panel in panels:
        axis = set_scale(panel, side, *padded(shown, log=log), log=log, ticks=ticks)
        if view.measure in SHARES:
            axis.set_major_formatter(
                FuncFormatter(lambda x, _: f"{100 * x:z.6g}%" if 0 <= x <= 1.0001 else "")
            )
        if line is not None:
            (panel.axhline if side == "y" else panel.axvline)(line, **REFERENCE)


def padded(values: Floats, *, log: bool = False, margin: float = 0.06) -> tuple[float, float]:
    """Limits that hold the finite values with a margin."""
    finite = values[np.isfinite(values)]
    finite = np.log(finite) if log else finite
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
    pad = margin * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    return (np.exp(low - pad), np.exp(high + pad)) if log else (low - pad, high + pad)


def set_scale(panel: Axes, side: str, low: float, high: float, *, log: bool = False, ticks: int = 6) -> Axis:
    """Limits and round ticks, labelled as plain numbers."""
    axis = panel.yaxis if side == "y" else panel.xaxis
    if log:
        panel.set(**{f"{side}scale": "log"})
        axis.set_minor_locator(NullLocator())
    panel.set(**{f"{side}lim": (low, high)})
    if log and high > 5 * low:
        steps = (1, 2, 5) if high < 200 * low else (1,)
        places = np.array(LogLocator(subs=steps, numticks=ticks + 3).tick_values(low, high))
    else:
        locator = MaxNLocator(ticks, steps=[1, 2, 5, 10], min_n_ticks=min(3, ticks))
        places = np.array(locator.tick_values(low, high))
        if np.count_nonzero((low <= places) & (places <= high)) > ticks + 1:
            places = places[np.round(places / (places[1] - places[0])) % 2 == 0]
    # Matplotlib would otherwise work them out again, several times a drawing.
    axis.set_major_locator(FixedLocator([place for place in places if low <= place <= high]))
    axis.set_major_formatter(FuncFormatter(lambda x, _: _plain(x)))
    return axis


def level_axis(panels: Sequence[Axes], factor: Factor, width: float) -> Floats:
    """Put the factor on the x axis of panels this wide, and return its levels' places.

    Sizes get a log scale, and levels that are not numbers are evenly spaced.
    """
    places = np.array(factor.numbers or range(len(factor.levels)), dtype=float)
    log = bool(factor.numbers) and places[0] > 0 and (factor.is_size or places[-1] >= 50 * places[0])
    low, high = padded(places, log=log, margin=0.06 if factor.numbers else 0.5 / max(1, len(places) - 1))
    scaled = np.log(places / low) / np.log(high / low) if log else (places - low) / (high - low)
    labels = [
        level.replace(", ", ",\n")
        if factor.is_size
        else wrap(level, max(0.6, width / len(places)), FONT_SIZE - 1)
        for level in factor.levels
    ]
    ticks, free = [], -np.inf
    for code, label in enumerate(labels):
        half = text_width(label, FONT_SIZE - 1) / 2 + 0.02
        if scaled[code] * width - half >= free:
            ticks.append(code)
            free = scaled[code] * width + half
    for panel in panels:
        set_scale(panel, "x", low, high, log=log)
        panel.set_xticks(places[ticks], [labels[code] for code in ticks])
    return places


def share_ticks(panels: Sequence[Axes], columns: int) -> None:
    """Label the y axis, which the panels share, only at the left."""
    for i, panel in enumerate(panels):
        if i % columns:
            panel.yaxis.set_major_formatter(FuncFormatter(lambda *_: ""))
            panel.tick_params(labelleft=False)


def sample_note(shown: int, total: int, things: str) -> str:
    return f" {shown} of {total:,} {things} shown." if shown < total else ""


def _plain(number: float) -> str:
    text = f"{number:z.12f}".rstrip("0").rstrip(".") if 1e-6 <= abs(number) < 1 else f"{number:z.10g}"
    return text.replace("-", "−")
