"""Which measures and plots suit a study."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from simstudy.report import plots
from simstudy.report.plots.cells import MOST_CELLS
from simstudy.report.plots.gaps import gaps
from simstudy.report.plots.sizes import default_axis, most_settings, panel_rows
from simstudy.report.plots.style import Plot
from simstudy.report.plots.view import View, main_measure, quantities, select
from simstudy.summarise.outcomes import BAND
from simstudy.summarise.results import Results

MOST_QUANTITIES = 8
_MOST_PLOTS = 14
_CROWDED = 60


@dataclass(frozen=True)
class Choice:
    """A plot that is yet to be drawn."""

    function: Callable[..., Plot]
    view: View
    title: str

    @property
    def options(self) -> dict[str, Any]:
        view = self.view
        options: dict[str, Any] = {"metric": view.metric, "measure": view.measure, "estimand": view.estimand}
        if view.measure == "failure_rate":
            options["estimators"] = view.estimators
        return {name: value for name, value in options.items() if value}

    @property
    def name(self) -> str:
        parts = [self.view.estimand or "", self.view.metric, self.view.measure]
        return "_".join([*parts * (self.function is not plots.mean_curves), self.function.__name__])

    @property
    def call(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"simstudy.plots.{self.function.__name__}(results{options})"

    def draw(self) -> Plot:
        return self.function(self.view.results, **self.options)


def leading_views(results: Results) -> list[View]:
    """For the first few metrics and estimands, the measures that a reader wants first."""
    manifest, views = results.run.manifest, []
    for (estimand, metric), measures in list(quantities(results).items())[:MOST_QUANTITIES]:
        if metric in manifest.extras:
            continue
        view_of = partial(select, results, metric=metric, estimand=estimand)
        for measure in dict.fromkeys(
            [main_measure(measures), "bias", "joint_coverage", "coverage", "width", "rejection"]
        ):
            if measure not in measures or measure == "failure_rate":
                continue
            view = view_of(measure=measure)
            # Any interval gives a test, but that is of interest only if the null can be true.
            is_test = "p_value" in manifest.fields or (view.truths == manifest.null_value_of(estimand)).any()
            if not np.isnan(view.value).all() and (measure != "rejection" or is_test):
                views.append(view)
    return views


def choose_plots(results: Results, views: Sequence[View]) -> list[Choice]:
    """The plots in reading order. If there are too many, the less telling ones are left out."""
    ranked = list(_candidates(results, views))
    kept = sorted(range(len(ranked)), key=lambda i: ranked[i][0])[:_MOST_PLOTS]
    return [ranked[i][1] for i in sorted(kept)]


def _candidates(results: Results, views: Sequence[View]) -> Iterator[tuple[int, Choice]]:
    """Each with its priority, 0 being the highest."""
    contested = [view for view in views if view.is_ranked and not gaps(view).all_alike]
    for view in views:
        yield (3 if view.measure in ("bias", "width") else 1), _overview(view)
        if len(view.cells) > _CROWDED and len(view.factors) > 1 and view.measure not in ("bias", "width"):
            yield 2, Choice(plots.by_factor, view, f"{view.title} by factor")
        if view in contested:
            title = f"Paired differences in {view.phrase}"
            yield (0 if view is contested[0] else 2), Choice(plots.paired_differences, view, title)
        if view.measure == "coverage" and view.metric != BAND:
            yield 2, Choice(plots.zip_plot, view, f"Zip plot of {view.phrase}")
    for view in views:
        if view.metric in view.manifest.metrics and results.run.curves(view.cells[len(view.cells) // 2]):
            yield 0, Choice(plots.mean_curves, view, "Estimated curves")
            break
    for view in [view for view in contested if not view.higher_is_better][:1]:
        yield 0, Choice(plots.accuracy_against_time, view, f"{view.title} against time")
    for estimand, metric in list(quantities(results))[:MOST_QUANTITIES]:
        failures = partial(select, results, metric=metric, estimand=estimand, measure="failure_rate")
        view = failures()
        if failing := [view.estimators[j] for j in np.flatnonzero((view.value > 0).any(axis=0))]:
            yield 0, _overview(failures(estimators=failing))
            break


def _overview(view: View) -> Choice:
    """The plot that shows every cell most clearly."""
    axis = default_axis(view)
    panels = len(panel_rows(view, axis)) if axis else 0
    few = len(view.cells) <= MOST_CELLS
    # Lines are worth drawing only if they join several points and can be told apart.
    if 0 < panels <= min(most_settings(view), len(view.cells) / 2) and not (
        few and len(view.estimators) > 10
    ):
        return Choice(plots.against_size, view, view.title)
    return Choice(plots.by_cell if few else plots.nested_loop, view, view.title)
