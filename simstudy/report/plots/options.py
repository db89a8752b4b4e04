"""The options that all the plots share, and the view that they ask for."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simstudy.errors import DataError
from simstudy.report.plots.style import Plot, theme
from simstudy.report.plots.view import KEYS, View, keyed, with_intervals
from simstudy.report.selection import check_name, keep, wanted_values, with_ranks
from simstudy.summarise.names import Names
from simstudy.summarise.results import Results

Chosen = str | Sequence[str] | None
_Options = ParamSpec("_Options")
_MAIN_MEASURES = ("rmse", "mean", "coverage", "rejection", "joint_coverage")
_SECTIONS = """Parameters
----------
results : Results
{} : optional
    As for all `simstudy.plots`.

Returns
-------
matplotlib.figure.Figure

Examples
"""


def plot_function(
    choose: Callable[_Options, View], **fixed: str | None
) -> Callable[[Callable[[View], Plot]], Callable[_Options, Plot]]:
    """Makes a public plot of a function of a view. It has the options of `choose`, but for the `fixed`."""
    signature = inspect.signature(choose)
    options = [each for each in signature.parameters.values() if each.name not in fixed]

    def decorate(draw: Callable[[View], Plot]) -> Callable[_Options, Plot]:
        def plot(*args: _Options.args, **given: _Options.kwargs) -> Plot:
            chosen: Any = signature.bind(*args, **given).arguments | fixed
            view = choose(**chosen)  # type: ignore[call-arg]
            with theme(view.ax):
                return draw(view)

        sections = _SECTIONS.format(", ".join(option.name for option in options[1:]))
        # functools.wraps would send pdoc to the signature of `draw`.
        plot.__module__, plot.__name__, plot.__qualname__ = draw.__module__, draw.__name__, draw.__qualname__
        plot.__doc__ = (inspect.getdoc(draw) or "").replace("Examples\n", sections)
        plot.__signature__ = inspect.Signature(options, return_annotation=Plot)  # type: ignore[attr-defined]
        return plot

    return decorate


def select(
    results: Results,
    *,
    metric: str | None = None,
    measure: Chosen = None,
    estimand: Chosen = None,
    estimators: Chosen = None,
    where: Mapping[str, Any] | None = None,
    row: str | None = None,
    col: str | None = None,
    sharey: bool | None = None,
    labels: Mapping[Any, str] | None = None,
    ax: Axes | None = None,
) -> View:
    """The view that a plot's options ask for. `simstudy.plots` gives their defaults."""
    if not isinstance(results, Results):
        raise DataError(
            f"A plot needs results, not a {type(results).__name__}. Pass what simstudy.run or simstudy.load "
            "returns, or make results of your own table of replications with simstudy.from_table."
        )
    manifest = results.run.manifest
    metric, measures, estimands = _resolve(results, metric, _listed(measure), _listed(estimand))
    summary = results.summary
    rows = summary[(summary["metric"] == metric) & summary["measure"].isin(measures)]
    rows = with_ranks(rows, results, results.ranking)
    data = keyed(rows, manifest)[[*KEYS, "value", "mcse", "used", "failure_rate", "rank"]]
    # The leader and its rivals need not be among the estimators that are shown.
    contests = [data[key] for key in KEYS[:-1]]
    data["leader"] = data["value"].where(data["rank"] == 1).groupby(contests).transform("first")
    data["rivals"] = data["value"].where(data["rank"].notna()).groupby(contests).transform("count")
    data = data.loc[keep(rows, wanted_values(rows, where, manifest)).index]
    data = data[data["estimand"].isin(estimands)]
    if data.empty:
        raise DataError(f"The cells where {where} have no {' or '.join(measures)} to plot.")

    present = [name for name in manifest.estimators if name in set(data["estimator"].unique())]
    chosen = [check_name("estimator", name, present) for name in _listed(estimators)] or present
    data = data[data["estimator"].isin(chosen)]
    orders = {"estimator": chosen, "measure": measures, "estimand": estimands}
    places = [pd.Index(orders[key]).get_indexer(data[key]) for key in reversed(orders)]
    data = data.iloc[np.lexsort([data["cell"], *places])].reset_index(drop=True)
    return View(results, Names(manifest, labels), metric, with_intervals(data), row, col, sharey, ax)


def offered(results: Results) -> pd.DataFrame:
    """Each estimand, metric and measure of the summary, with the `vector` that the estimand belongs to."""
    found = results.summary.filter(["estimand", "metric", "measure"]).drop_duplicates()
    found["estimand"] = found["estimand"].fillna("") if "estimand" in found else ""
    parts = {part for cell in results.run.manifest.cells for part in cell.quantity.parts}
    vectors = {estimand: part.name or "" for part in parts for estimand in part.estimands}
    return found.assign(vector=[vectors.get(estimand, estimand) for estimand in found["estimand"]])


def main_measure(measures: Sequence[str]) -> str:
    """The one that estimators are ranked by, if they can be."""
    return next((measure for measure in _MAIN_MEASURES if measure in measures), measures[0])


def _resolve(
    results: Results, metric: str | None, measures: list[str], estimands: list[str]
) -> tuple[str, list[str], list[str]]:
    """The metric, measures and estimands: for each that is not given, the first that suits the others."""
    rows = offered(results)
    if estimands:
        for name in estimands:
            check_name("estimand", name, [*rows["vector"], *rows["estimand"]])
        rows = pd.concat(rows[(rows["estimand"] == name) | (rows["vector"] == name)] for name in estimands)
    if metric is not None:
        rows = rows[rows["metric"] == check_name("metric", metric, rows["metric"])]
    elif measures:
        rows_of_measure = rows["measure"] == check_name("measure", measures[0], rows["measure"])
        metric = rows.loc[rows_of_measure, "metric"].iloc[0]
    metric = metric or rows["metric"].iloc[0]
    rows = rows[rows["metric"] == metric]
    available = rows["measure"].tolist()
    measures = [check_name("measure", name, available) for name in measures] or [main_measure(available)]
    rows = rows[rows["measure"].isin(measures)]
    if not estimands:
        rows = rows[rows["vector"] == rows["vector"].iloc[0]]
    return metric, measures, rows["estimand"].unique().tolist()


def _listed(chosen: Any) -> list[str]:
    """An element of a vector may be given as a number."""
    if chosen is None:
        return []
    return list(dict.fromkeys(map(str, chosen if pd.api.types.is_list_like(chosen) else [chosen])))
