"""What one measure shows, in plain sentences."""

from collections.abc import Iterator

import numpy as np

from simstudy.errors import counted
from simstudy.report.html.winners import winners
from simstudy.report.html.wording import MOST_NAMED, Mask, at, figure, in_cells, listing
from simstudy.report.plots import axes
from simstudy.report.plots.view import View
from simstudy.report.text import percent
from simstudy.summarise.outcomes import BAND


def sentences(view: View) -> Iterator[str]:
    everywhere = np.ones(len(view.cells), dtype=bool)
    if view.measure == "coverage" and view.metric != BAND:
        level = f"{100 * view.manifest.level:.6g}%"
        yield from _departures(
            view, everywhere, f"covers less than {level}", f"covers more than {level}", level
        )
    elif view.measure == "bias":
        yield from _departures(view, everywhere, "is too low on average", "is too high on average", "no bias")
    elif view.measure == "rejection":
        yield from _tests(view)
    elif view.is_ranked:
        yield from winners(view)
    else:
        yield from _ranges(view, everywhere)


def _departures(view: View, among: Mask, below: str, above: str, ideal: str) -> Iterator[str]:
    """Who misses the measure's target beyond noise, allowing for the number of figures looked at."""
    target = axes.target(view) or 0.0
    judged = among[:, None] & ~np.isnan(view.value) & (view.used > 1)
    lower, upper = axes.bounds(view, comparisons=max(1, int(judged.sum())))
    # An exact estimator's bias is a rounding error with an even smaller MCSE.
    rounding = 1e-12 * np.nan_to_num(np.abs(view.truths))[:, None] * (view.measure == "bias")
    sides = {below: judged & (upper < target - rounding), above: judged & (lower > target + rounding)}
    misses = np.where(sides[below] | sides[above], np.abs(view.value - target), 0)
    labels = axes.estimator_labels(view)
    straying = [j for j in np.argsort(-misses.max(axis=0), kind="stable") if misses[:, j].any()]
    for j in straying[:MOST_NAMED]:
        clauses = []
        for verb, cells in sides.items():
            if cells[:, j].any():
                row = int(np.argmax(misses[:, j] * cells[:, j]))
                worst = f", reaching {figure(view, row, j)}{at(view, row)}"
                extent = worst if cells[:, j].sum() > 1 else f", at {figure(view, row, j)}"
                clauses.append(f"{verb}{in_cells(view, cells[:, j], among=among)}{extent}")
        yield f"{labels[j]} {'. It '.join(clauses)}."
    if rest := straying[MOST_NAMED:]:
        yield f"Also off, by less: {listing([labels[j] for j in rest])}."
    if sound := [labels[j] for j in np.flatnonzero(judged.any(axis=0)) if j not in straying]:
        yield f"Within Monte Carlo noise of {ideal}{' throughout' * bool(among.sum() > 1)}: {listing(sound)}."


def _tests(view: View) -> Iterator[str]:
    """Size where the true value is the null value, and power elsewhere."""
    null, unknown = view.truths == view.manifest.null_value_of(view.estimand), np.isnan(view.truths)
    size = f"{100 * (1 - view.manifest.level):.6g}%"
    for among, verb in ((null, "rejects a true null"), (unknown, "rejects")):
        if among.any():
            below, above = (f"{verb} {side} than {size} of the time" for side in ("less", "more"))
            yield from _departures(view, among, below, above, f"a rate of {size}")
    yield from _ranges(view, ~null & ~unknown, verb="has a power of")
    yield from _most_rejections(view, ~null)


def _most_rejections(view: View, among: Mask) -> Iterator[str]:
    """Where one test's interval lies above all the others', which is stricter than a paired comparison."""
    lower, upper = axes.bounds(view, comparisons=len(view.estimators))
    labels = axes.estimator_labels(view)
    for j in range(len(labels) if len(labels) > 1 else 0):
        ahead = among & (lower[:, j] > np.fmax.reduce(np.delete(upper, j, axis=1), axis=1))
        if ahead.any():
            runner_up = np.fmax.reduce(np.delete(view.value, j, axis=1), axis=1)
            row = int(np.argmax(np.where(ahead, view.value[:, j] - runner_up, 0)))
            yield (
                f"Beyond noise, {labels[j]} rejects most often{in_cells(view, ahead)}: "
                f"{percent(view.value[row, j])} against {percent(runner_up[row])}{at(view, row)}."
            )


def _ranges(view: View, among: Mask, *, verb: str = "gives") -> Iterator[str]:
    values = np.where(among[:, None], view.value, np.nan)
    labels = axes.estimator_labels(view)
    known = np.flatnonzero(~np.isnan(values).all(axis=0))
    for j in known[:MOST_NAMED]:
        low, high = int(np.nanargmin(values[:, j])), int(np.nanargmax(values[:, j]))
        extent = figure(view, low, j)
        if low != high:
            extent = f"{extent}{at(view, low)}, up to {figure(view, high, j)}{at(view, high)}"
        yield f"{labels[j]} {verb} {extent}."
    if len(known) > MOST_NAMED:
        yield f"The tables have the other {counted(len(known) - MOST_NAMED, 'estimator')}."
