"""The part of a run's summary that a plot shows, with the factors that tell its rows apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simstudy.errors import DataError
from simstudy.report.marks import with_ranks
from simstudy.report.plots.factors import Factor, cell_factors, column_factor, describe, estimand_factor
from simstudy.report.plots.intervals import with_intervals
from simstudy.report.selection import check_name
from simstudy.report.selection import select as select_rows
from simstudy.store.manifest import Manifest
from simstudy.summarise.digits import percent
from simstudy.summarise.frames import cell_positions
from simstudy.summarise.names import Names
from simstudy.summarise.results import Results

Chosen = str | Sequence[str] | None
Where = Mapping[str, Any] | None
Labels = Mapping[Any, str] | None

KEYS = ["cell", "estimand", "measure", "estimator"]
_MAIN_MEASURES = ("rmse", "mean", "coverage", "rejection", "joint_coverage")


@dataclass(frozen=True, eq=False)
class View:
    results: Results
    names: Names
    metric: str
    data: pd.DataFrame
    """`KEYS`, value, lower, upper, used, failure_rate and rank. An estimand without a name is "".

    `leader` is the value of the cell's leader, and `rivals` counts its ranked estimators that have one.
    """
    value_title: str = ""
    """What the values are, if they are no longer the measure's own."""

    @property
    def manifest(self) -> Manifest:
        return self.results.run.manifest

    @cached_property
    def factors(self) -> dict[str, Factor]:
        """By the names that `x`, `row` and `col` take."""
        manifest, data = self.manifest, self.data
        estimators = column_factor("estimator", data["estimator"].tolist(), self.names)
        labels = list(self.estimator_labels.values())
        return {
            "measure": column_factor("measure", data["measure"].tolist(), self.names),
            "estimand": estimand_factor(manifest, self.names, [name or None for name in data["estimand"]]),
            **cell_factors(manifest, self.names, data["cell"].to_numpy()),
            "estimator": replace(estimators, levels=labels, phrases=labels),
        }

    @cached_property
    def design(self) -> list[Factor]:
        """The estimand and the cells' factors, if they vary. A parameter that its scenario fixes does not."""
        fixed = [
            self.factors[name]
            for name in self.manifest.parameters
            if self.factors[name].follows_from(self.factors["scenario"])
        ]
        others = (factor for name, factor in self.factors.items() if name not in ("measure", "estimator"))
        return [factor for factor in dict.fromkeys(others) if factor.varies and factor not in fixed]

    @cached_property
    def estimator_labels(self) -> dict[str, str]:
        """With their failure rates, since an estimator is judged only where it succeeds."""
        rates = self.data.groupby("estimator", sort=False)["failure_rate"].agg(["min", "max"])
        labels = {}
        for name, least, most in rates.itertuples():
            labels[name] = self.names.value("estimator", name)
            if most > 0 and set(self.data["measure"]) != {"failure_rate"}:
                labels[name] += f" [{'up to ' if least < most else ''}{percent(most)} failed]"
        return labels

    def distinct(self, column: str) -> list[Any]:
        return self.data[column].unique().tolist()

    def factor(self, name: str) -> Factor:
        return self.factors[check_name("column", name, self.factors)]

    def title(self, measure: str | None = None) -> str:
        """Of one measure or of all, as in "Mean Lévy distance" or "Bias of slope"."""
        estimands = self.distinct("estimand")
        estimand = estimands[0] if len(estimands) == 1 else None
        return self.names.title(self.metric, measure or self.distinct("measure"), estimand)

    def context(self) -> str:
        """What all the rows have in common though the study's cells differ in it, as in " (n = 15)"."""
        whole = cell_factors(self.manifest, self.names, np.arange(len(self.manifest.cells)))
        fixed = (
            self.factors[name]
            for name, factor in whole.items()
            if not self.factors[name].varies
            and factor.varies
            and (name == "scenario" or not factor.follows_from(whole["scenario"]))
        )
        text = describe(dict.fromkeys(fixed), 0)
        return f" ({text})" if text else ""

    def of_measure(self, measure: str) -> "View":
        return self.with_data(self.data[self.data["measure"] == measure])

    def with_data(self, data: pd.DataFrame, value_title: str = "") -> "View":
        return replace(self, data=data.reset_index(drop=True), value_title=value_title or self.value_title)


def select(
    results: Results,
    metric: str | None = None,
    measure: Chosen = None,
    estimand: Chosen = None,
    estimators: Chosen = None,
    where: Where = None,
    labels: Labels = None,
) -> View:
    """The view that a plot's options ask for. The package's docstring gives their defaults."""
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
    data = keyed(rows, manifest, ["value", "mcse", "used", "failure_rate", "rank"])
    # The leader and its rivals need not be among the estimators that are shown.
    contests = [data[key] for key in KEYS[:-1]]
    data["leader"] = data["value"].where(data["rank"] == 1).groupby(contests).transform("first")
    data["rivals"] = data["value"].where(data["rank"].notna()).groupby(contests).transform("count")
    data = data.loc[select_rows(rows, where, manifest).index]
    data = data[data["estimand"].isin(estimands)]
    if data.empty:
        raise DataError(f"The cells where {where} have no {' or '.join(measures)} to plot.")

    present = [name for name in manifest.estimators if name in set(data["estimator"].unique())]
    chosen = [check_name("estimator", name, present) for name in _listed(estimators)] or present
    data = data[data["estimator"].isin(chosen)]
    orders = {"estimator": chosen, "measure": measures, "estimand": estimands}
    places = [pd.Index(orders[key]).get_indexer(data[key]) for key in reversed(orders)]
    data = data.iloc[np.lexsort([data["cell"], *places])].reset_index(drop=True)
    return View(results, Names(manifest, labels), metric, with_intervals(data))


def keyed(frame: pd.DataFrame, manifest: Manifest, columns: list[str]) -> pd.DataFrame:
    """Columns of the summary or the differences, under `KEYS`."""
    rows = frame[["measure", "estimator", *columns]]
    return rows.assign(cell=cell_positions(frame, manifest), estimand=_estimands(frame))


def offered(results: Results) -> pd.DataFrame:
    """Each estimand, metric and measure of the summary, with the `vector` that the estimand belongs to."""
    summary = results.summary
    found = summary[["metric", "measure"]].assign(estimand=_estimands(summary)).drop_duplicates()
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


def _estimands(frame: pd.DataFrame) -> Any:
    return frame["estimand"].fillna("") if "estimand" in frame else ""


def _listed(chosen: Any) -> list[str]:
    """An element of a vector may be given as a number."""
    if chosen is None:
        return []
    return list(dict.fromkeys(map(str, chosen if pd.api.types.is_list_like(chosen) else [chosen])))
