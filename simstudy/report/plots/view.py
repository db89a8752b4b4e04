"""The part of a run's summary that a plot shows, its factors, and how the user arranges them."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simstudy.report.plots.factors import Factor, cell_factors, column_factor, describe, estimand_factor
from simstudy.report.selection import check_name
from simstudy.store.manifest import Manifest
from simstudy.summarise.digits import percent
from simstudy.summarise.frames import cell_positions
from simstudy.summarise.measures import is_share
from simstudy.summarise.names import Names
from simstudy.summarise.results import Results

KEYS = ["cell", "estimand", "measure", "estimator"]
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, eq=False)
class View:
    results: Results
    names: Names
    metric: str
    data: pd.DataFrame
    """`KEYS`, value, lower, upper, used, failure_rate and rank. An estimand without a name is "".

    `leader` is the value of the cell's leader, and `rivals` counts its ranked estimators that have one.
    """
    row: str | None = None
    col: str | None = None
    sharey: bool | None = None
    ax: Axes | None = None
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

    @property
    def placed(self) -> list[Factor]:
        """The factors that the user gave as `row` and `col`."""
        return [self.factor(name) for name in (self.row, self.col) if name is not None]

    @property
    def free(self) -> list[Factor]:
        """The factors of the design that `row` and `col` leave to the plot."""
        return [factor for factor in self.design if factor not in self.placed]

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

    @property
    def is_ranked(self) -> bool:
        """Whether it has one measure, by which some cell ranks two estimators with results."""
        return len(self.distinct("measure")) == 1 and bool((self.data["rivals"] > 1).any())

    @property
    def higher_is_better(self) -> bool:
        return self.manifest.better.get(self.metric) == "higher"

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


def keyed(frame: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Rows of the summary or the differences, with all the `KEYS`."""
    estimands = frame["estimand"].fillna("") if "estimand" in frame else ""
    return frame.assign(cell=cell_positions(frame, manifest), estimand=estimands)


def with_intervals(data: pd.DataFrame) -> pd.DataFrame:
    """Adds 95% intervals: Wilson's for a share, and otherwise value ± z · MCSE."""
    value, mcse = (data[name].where(np.isfinite(data[name])) for name in ("value", "mcse"))
    share = value.where(data["measure"].isin(list(filter(is_share, data["measure"].unique()))))
    # The number of zeros and ones that would give this MCSE, since not every share is a mean of those.
    count = share * (1 - share) / mcse**2
    lower, upper = wilson(share, count.where(count > 0, data["used"]))
    return data.assign(
        value=value, lower=lower.fillna(value - _Z * mcse), upper=upper.fillna(value + _Z * mcse)
    )


def wilson(share: Any, count: Any) -> tuple[Any, Any]:
    weight = _Z * _Z / np.maximum(count, 1)
    margin = np.sqrt(weight * share * (1 - share) + weight * weight / 4)
    return (share + weight / 2 - margin) / (1 + weight), (share + weight / 2 + margin) / (1 + weight)
