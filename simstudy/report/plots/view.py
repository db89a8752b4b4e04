"""One measure of a run as arrays of cells by estimators: what every plot starts from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simstudy.errors import DataError, suggest
from simstudy.report.plots.factors import Factor, factors
from simstudy.report.text import measure_name
from simstudy.store.manifest import Manifest
from simstudy.store.rows import Floats
from simstudy.summarise.frames import cell_frame
from simstudy.summarise.outcomes import ESTIMATE
from simstudy.summarise.results import Results


class Selection(TypedDict, total=False):
    """The options of every plot. Each defaults to the run's first, or to all."""

    metric: str
    measure: str
    estimand: str
    estimators: Sequence[str]
    where: Mapping[str, Any]
    """A value or a list of values for any of the cells' columns, as in {"mu": 2, "n": [10, 50]}."""


@dataclass(frozen=True, eq=False)
class View:
    results: Results
    estimand: str | None
    metric: str
    measure: str
    cells: list[int]
    """Positions in the manifest. Row i of every array is `cells[i]`."""
    estimators: list[str]
    value: Floats
    mcse: Floats
    used: Floats
    failure_rate: Floats

    @property
    def manifest(self) -> Manifest:
        return self.results.run.manifest

    @cached_property
    def factors(self) -> list[Factor]:
        return factors(self.manifest, self.cells)

    @property
    def title(self) -> str:
        return self.phrase[0].upper() + self.phrase[1:]

    @property
    def phrase(self) -> str:
        """As in "mean levy", "RMSE of auc" or "coverage for slope"."""
        phrase = measure_name(self.measure)
        if self.measure in ("mean", "median"):
            phrase += f" {self.metric}"
        elif self.metric != ESTIMATE and self.measure != "failure_rate":
            phrase += f" of {self.metric}"
        return f"{phrase} for {self.estimand}" if self.estimand else phrase

    @property
    def truths(self) -> Floats:
        """Each cell's true value, or NaN."""
        known = (self.manifest.cells[cell].truths.get(self.estimand, {}) for cell in self.cells)
        return np.array([truths.get(self.metric, truths.get(ESTIMATE, np.nan)) for truths in known], float)

    @property
    def higher_is_better(self) -> bool:
        return self.manifest.better.get(self.metric) == "higher"

    @cached_property
    def is_ranked(self) -> bool:
        """Whether some cell ranks two estimators with results by this measure."""
        (value,) = self.arrays(self.results.ranking, "value")
        return bool((np.isfinite(value).sum(axis=1) > 1).any())

    def of_rows(self, rows: Sequence[int]) -> "View":
        arrays = {name: getattr(self, name)[rows] for name in ("value", "mcse", "used", "failure_rate")}
        return replace(self, cells=[self.cells[row] for row in rows], **arrays)

    def arrays(self, frame: pd.DataFrame, *columns: str) -> list[NDArray]:
        """Columns of the ranking or the differences, laid out like `value`, with NaN for missing rows."""
        rows = _rows(frame, self.manifest, self.estimand, self.metric, [self.measure])
        return _arrays(rows, self.cells, self.estimators, columns)


def select(
    results: Results,
    *,
    metric: str | None = None,
    measure: str | None = None,
    estimand: str | None = None,
    estimators: Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
) -> View:
    manifest, everything = results.run.manifest, quantities(results)
    if estimand is None:
        # The first that has what is asked for. A value of the whole fit has no estimand.
        suitable = (
            key
            for key, measures in everything.items()
            if metric in (None, key[1]) and measure in (None, *measures)
        )
        estimand = next(suitable, next(iter(everything)))[0]
    else:
        _choose("estimand", str(estimand), [known for known, _ in everything if known is not None])
        estimand = str(estimand)
    offered = {name: measures for (known, name), measures in everything.items() if known == estimand}
    if metric is None:
        metric = next((name for name, measures in offered.items() if measure in measures), None)
    metric = _choose("metric", metric, offered)
    measure = _choose("measure", measure, [main_measure(offered[metric]), *offered[metric]])

    both = _rows(results.summary, manifest, estimand, metric, [measure, "failure_rate"])
    rows, failures = both[both["measure"] == measure], both[both["measure"] == "failure_rate"]
    cells = _matching(manifest, sorted(rows["_cell"].unique().tolist()), where or {})
    present = set(rows["estimator"].unique())
    names = [name for name in manifest.estimators if name in present]
    if estimators:
        names = [_choose("estimator", name, names) for name in dict.fromkeys(_listed(estimators))]
    value, mcse, used = _arrays(rows, cells, names, ["value", "mcse", "used"])
    (failure_rate,) = _arrays(failures, cells, names, ["value"])
    value = np.where(np.isfinite(value), value, np.nan)
    return View(results, estimand, metric, measure, cells, names, value, mcse, used, failure_rate)


def quantities(results: Results) -> dict[tuple[str | None, str], list[str]]:
    """The measures that the summary has for each estimand and metric."""
    named = results.run.manifest.has_estimand_column
    distinct = results.summary[["estimand"] * named + ["metric", "measure"]].drop_duplicates()
    found: dict[tuple[str | None, str], list[str]] = {}
    for *estimand, metric, measure in distinct.itertuples(index=False):
        name = estimand[0] if named and isinstance(estimand[0], str) else None
        found.setdefault((name, metric), []).append(measure)
    return found


def main_measure(measures: Sequence[str]) -> str:
    """The one that estimators are ranked by, if they can be."""
    return "rmse" if "rmse" in measures else leading_measures(set(measures))[0]


def _choose(kind: str, name: str | None, choices: Iterable[str]) -> str:
    known = list(dict.fromkeys(choices))
    if name is not None and name not in known:
        raise DataError(f"There is no {kind} {name!r} to plot. {suggest(str(name), filter(None, known))}")
    return known[0] if name is None else name


def _listed(value: Any) -> list:
    return list(value) if pd.api.types.is_list_like(value) else [value]


def _matching(manifest: Manifest, cells: list[int], where: Mapping[str, Any]) -> list[int]:
    for column, wanted in where.items():
        _choose("column", column, manifest.cell_columns)
        values = {cell: manifest.cells[cell].labels.get(column) for cell in cells}
        cells = [cell for cell in cells if values[cell] in _listed(wanted)]
        if not cells:
            choices = ", ".join([repr(value) for value in dict.fromkeys(values.values())][:20])
            raise DataError(f"No cell matches {dict(where)}. For {column}, choose from {choices}.")
    return cells


def _rows(
    frame: pd.DataFrame, manifest: Manifest, estimand: str | None, metric: str, measures: list[str]
) -> pd.DataFrame:
    """The frame's rows for these measures, with each one's position in the manifest as `_cell`."""
    wanted = (frame["metric"] == metric) & frame["measure"].isin(measures)
    if manifest.has_estimand_column:
        wanted &= frame["estimand"].isna() if estimand is None else frame["estimand"] == estimand
    return frame[wanted].merge(cell_frame(manifest).reset_index(names="_cell"), on=manifest.cell_columns)


def _arrays(
    rows: pd.DataFrame, cells: list[int], estimators: list[str], columns: Iterable[str]
) -> list[NDArray]:
    i, j = pd.Index(cells).get_indexer(rows["_cell"]), pd.Index(estimators).get_indexer(rows["estimator"])
    kept = (i >= 0) & (j >= 0)
    arrays = []
    for column in columns:
        values = rows[column].to_numpy()[kept]
        arrays.append(np.full((len(cells), len(estimators)), np.nan, np.result_type(values, float)))
        arrays[-1][i[kept], j[kept]] = values
    return arrays


def leading_measures(available: set[str]) -> list[str]:
    accuracy = ["bias", "rmse"] if "rmse" in available else ["mean"]
    inference = ["coverage"] if "coverage" in available else ["rejection"]
    leading = [measure for measure in [*accuracy, *inference, "joint_coverage"] if measure in available]
    return leading or ["failure_rate"]
