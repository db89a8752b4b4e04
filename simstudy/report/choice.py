"""The few plots that a run draws of its own accord."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from simstudy.report.plots.curves import band_coverage, has_curves, mean_curves
from simstudy.report.plots.factors import count_settings
from simstudy.report.plots.grid import MOST_COLUMNS, MOST_LINES
from simstudy.report.plots.large_designs import by_factor, nested_loop
from simstudy.report.plots.leaders import accuracy_against_time, gaps, paired_differences
from simstudy.report.plots.options import main_measure, offered, select
from simstudy.report.plots.small_designs import MOST_CELLS, against_size, by_cell, clear_axis
from simstudy.report.plots.style import Plot
from simstudy.report.plots.view import View
from simstudy.report.plots.zip_plots import zip_plot
from simstudy.report.selection import TEST_ROLES
from simstudy.report.text import file_stem
from simstudy.report.topics import topics
from simstudy.summarise.levels import null_holds
from simstudy.summarise.outcomes import BAND, ESTIMATE
from simstudy.summarise.ranking import ROUNDING
from simstudy.summarise.results import Results

MOST_PLOTS = 8
_MOST_VIEWS = 4
_CROWDED = 60


@dataclass(frozen=True)
class Drawing:
    """A figure that is yet to be drawn."""

    stem: str
    call: str
    """The Python that draws it, if a user can."""
    draw: Callable[[], Plot]


def choose_plots(results: Results, most: int = MOST_PLOTS) -> list[Drawing]:
    """The main plot first, and then the others by how much they tell."""
    return list(islice(_candidates(results), most))


def _candidates(results: Results) -> Iterator[Drawing]:
    views = list(islice(_views(results), _MOST_VIEWS))
    overviews = [list(_overviews(view)) for view in views]
    yield from (own[0] for own in overviews)
    yield from overviews[0][1:]
    curved = [view for view in views if has_curves(view)]
    if curved:
        yield _drawing(mean_curves, _main(curved[0]), stem="mean_curves")
    if any(view.metric == BAND for view in curved):
        draw = partial(band_coverage, results)
        yield Drawing("band_coverage", "simstudy.plots.band_coverage(results)", draw)
    if contested := next(filter(_is_contested, map(_main, views)), None):
        if len(results.run.seconds()):
            yield _drawing(accuracy_against_time, contested)
        yield _drawing(paired_differences, contested)
    yield from _failures(views[0])
    for view in views:
        if "coverage" in view.distinct("measure"):
            yield _drawing(zip_plot, view, measure="coverage")
            break


def _views(results: Results) -> Iterator[View]:
    """A view of each topic's metrics, and of each estimand or vector in turn."""
    manifest, rows = results.run.manifest, offered(results)
    shown = {"bias", "rmse", "mean", "coverage", "failure_rate", *manifest.measures}
    # Any interval gives a test, but that is worth a plot only if it is meant as one.
    if "p_value" in manifest.fields or manifest.null_when:
        shown.add("rejection")
    rates = {role: "rejection" for role in TEST_ROLES if role not in manifest.measures}
    subjects: dict[tuple[str, tuple[str, ...], str], None] = {}
    for topic in topics(results):
        for metric in dict.fromkeys(metric for metric, _ in topic.pairs):
            own = [rates.get(measure, measure) for name, measure in topic.pairs if name == metric]
            wanted = {"joint_coverage", "width"} if metric == BAND else shown
            for vector, found in rows[rows["metric"] == metric].groupby("vector", sort=False)["measure"]:
                # One estimand may lack a measure that another has, as it may lack an SE.
                if measures := tuple(measure for measure in own if measure in wanted.intersection(found)):
                    subjects[metric, measures, str(vector)] = None
    leading = [subject for subject in subjects if subject[0] not in manifest.extras]
    if not leading:
        yield select(results)
    for metric, measures, vector in leading:
        yield select(results, metric=metric, measure=measures, estimand=vector or None)


def _overviews(view: View) -> Iterator[Drawing]:
    """Several measures share a figure if they fit. A test gets its power curve, and then its size."""
    measures = view.distinct("measure")
    if measures == ["rejection"] and (null := _null_setting(view)):
        name = next(iter(null))
        effect = view.factor(name)
        is_curve = effect.is_axis and len(effect.levels) > 2
        yield _drawing(against_size, view, x=name) if is_curve else _overview(view)
        if effect.varies:
            size = select(view.results, **_options(view), where=null)
            yield _overview(size, where=null, stem="size")
        return
    axis = clear_axis(view)
    panels = count_settings([factor for factor in view.design if not (axis and factor.follows_from(axis))])
    if panels <= MOST_COLUMNS and len(view.estimator_labels) <= MOST_LINES:
        yield _overview(view)
    else:
        yield from (
            _overview(view.of_measure(name)) for name in dict.fromkeys([main_measure(measures), *measures])
        )


def _failures(view: View) -> Iterator[Drawing]:
    """The failure rates of the estimators that have any, unless they are all that there is to show."""
    failing = view.data.loc[view.data["failure_rate"] > 0, "estimator"].unique().tolist()
    if failing and view.distinct("measure") != ["failure_rate"]:
        rates = select(view.results, **_options(view, measure="failure_rate", estimators=failing))
        yield _overview(rates, estimators=failing)


def _main(view: View) -> View:
    return view.of_measure(main_measure(view.distinct("measure")))


def _overview(view: View, **options: Any) -> Drawing:
    """The plot that shows every cell most clearly."""
    cells = count_settings(view.design)
    if axis := clear_axis(view):
        along = {"x": "estimand"} if axis is view.factors["estimand"] else {}
        return _drawing(against_size, view, **along, **options)
    # Only a ranked measure is averaged: biases, or misses of a coverage, would cancel.
    if cells > _CROWDED and len(view.design) > 1 and view.is_ranked:
        return _drawing(by_factor, view, **options)
    return _drawing(by_cell if cells <= MOST_CELLS else nested_loop, view, **options)


def _drawing(function: Callable[..., Plot], view: View, *, stem: str = "", **options: Any) -> Drawing:
    options = _options(view, **options)
    subject = [options.get("estimand", ""), view.metric, *np.atleast_1d(options["measure"])]
    name = "_".join([*(part for part in subject if part != ESTIMATE), stem or function.__name__])
    arguments = "".join(f", {key}={value!r}" for key, value in options.items())
    return Drawing(
        stem=stem if stem == function.__name__ else file_stem(name),
        call=f"simstudy.plots.{function.__name__}(results{arguments})",
        draw=partial(function, view.results, **options),
    )


def _options(view: View, **others: Any) -> dict[str, Any]:
    """Those that select the view's metric, measures, and estimand or vector, and any others."""
    measures, first = view.distinct("measure"), view.data["estimand"].iloc[0]
    parts = (part for cell in view.manifest.cells for part in cell.quantity.parts)
    estimand = next((part.name for part in parts if first in part.estimands), first)
    own = {"metric": view.metric, "measure": measures if measures[1:] else measures[0], "estimand": estimand}
    return {name: value for name, value in (own | others).items() if value}


def _is_contested(view: View) -> bool:
    """Whether estimators are ranked, and some differ by more than rounding."""
    return view.is_ranked and bool(((gaps(view)["ratio"] - 1).abs() > ROUNDING).any())


def _null_setting(view: View) -> dict[str, Any]:
    """The cells where a test's null holds, as `where`: `null_when`, or the one value of a parameter."""
    manifest, estimand = view.manifest, view.data["estimand"].iloc[0] or None
    holds = [bool(null_holds(manifest, cell, estimand, view.metric)) for cell in range(len(manifest.cells))]
    if manifest.null_when or not any(holds):
        return manifest.null_when
    labels = manifest.cells[holds.index(True)].labels
    for name in manifest.parameters:
        if holds == [cell.labels.get(name) == labels.get(name) for cell in manifest.cells]:
            return {name: labels.get(name)}
    return {}
