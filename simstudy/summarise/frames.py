"""One pass over a study's cells, gathered into the summary, ranking and comparison tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simstudy.config.study import Label
from simstudy.errors import FolderError
from simstudy.store.manifest import Manifest
from simstudy.store.rows import CellRows
from simstudy.summarise import paired
from simstudy.summarise.measures import measures
from simstudy.summarise.outcomes import contests, loss_metrics
from simstudy.summarise.power import NullCells
from simstudy.summarise.ranking import rank

if TYPE_CHECKING:
    from simstudy.store.reader import StoredRun
    from simstudy.summarise.table_run import TableRun

CUSTOM_MEASURES = "measures.parquet"

_COUNTS = {"used": int, "attempted": int}
_FIGURE = {"value": float, "mcse": float}
_DIFFERENCE = {"difference": float, "mcse": float, "lower": float, "upper": float, **_COUNTS}
_PAIR = {"metric": str, "measure": str, "estimator": str, "versus": str, **_DIFFERENCE}

SUMMARY = {"estimator": str, "metric": str, "measure": str, **_FIGURE, **_COUNTS}
RANKING = {"metric": str, "measure": str, "estimator": str, **_FIGURE, "failure_rate": float}
RANKING |= {"rank": int, "standing": str}
DIFFERENCES = _PAIR
COMPARISON = {**_PAIR, "failure_rate": float, "versus_failure_rate": float}


@dataclass(frozen=True)
class Summaries:
    summary: pd.DataFrame
    ranking: pd.DataFrame
    differences: pd.DataFrame


@np.errstate(all="ignore")
def summarise_run(run: "StoredRun | TableRun") -> Summaries:
    """A study with `null_when` takes a first pass for its critical values."""
    nulls = NullCells(run.cells(), run.manifest) if run.manifest.null_when else None
    summaries = summarise_cells(run.cells(), run.manifest, nulls)
    return (
        replace(summaries, summary=_with_custom(summaries.summary, run))
        if run.manifest.measures
        else summaries
    )


def _with_custom(summary: pd.DataFrame, run: "StoredRun | TableRun") -> pd.DataFrame:
    """The stored values of the user's own measures, each at the end of its cell."""
    try:
        records = list(run.table(CUSTOM_MEASURES).to_pandas().itertuples(index=False, name=None))
    except FolderError:
        return summary  # the run has not reached them
    manifest = run.manifest
    both = pd.concat([summary, _frame(records, SUMMARY, cell_frame(manifest), manifest)], ignore_index=True)
    return both.take(np.argsort(cell_positions(both, manifest), kind="stable")).reset_index(drop=True)


@np.errstate(all="ignore")
def summarise_cells(
    cells: Iterable[CellRows], manifest: Manifest, nulls: NullCells | None = None
) -> Summaries:
    losses = loss_metrics(manifest)
    records: tuple[list[tuple], ...] = ([], [], [])
    for cell in cells:
        _add_cell(cell, manifest, losses, nulls, *records)
        del cell  # or it would stay in memory while the next one is made
    labels = cell_frame(manifest)
    layouts = (SUMMARY, RANKING, DIFFERENCES)
    return Summaries(*(_frame(*table, labels, manifest) for table in zip(records, layouts, strict=True)))


def _add_cell(
    cell: CellRows,
    manifest: Manifest,
    losses: frozenset[str],
    nulls: NullCells | None,
    summary: list,
    ranking: list,
    gaps: list,
) -> None:
    for estimand, metric, by_estimator in contests(cell, manifest):
        is_loss = metric in losses
        reference = by_estimator.get(manifest.reference or "")
        criterion = "mean" if is_loss else "rmse"
        statistics = {}
        for name, outcome in by_estimator.items():
            powers = nulls.powers(cell.cell, estimand, metric, name, outcome) if nulls else ()
            for measure, statistic in (*measures(outcome, is_loss=is_loss, reference=reference), *powers):
                summary.append((cell.cell, estimand, name, metric, measure, *statistic, outcome.attempted))
                if measure == criterion and outcome.attempted:
                    statistics[name] = statistic
        # A signed error also has the true value 0, but its lowest mean is not its best.
        is_signed = metric not in manifest.better and any(each.value < 0 for each in statistics.values())
        if not statistics or is_signed:
            continue
        key = (cell.cell, estimand, metric, criterion)
        places, differences = rank(
            by_estimator, statistics, is_loss=is_loss, higher=manifest.better.get(metric) == "higher"
        )
        for name, *place in places:
            ranking.append((*key, name, *statistics[name][:2], by_estimator[name].failure_rate, *place))
        for name, leader, (value, mcse, used), *bounds in differences:
            gaps.append((*key, name, leader, value, mcse, *bounds, used, by_estimator[name].attempted))


@np.errstate(all="ignore")
def compare_cells(cells: Iterable[CellRows], manifest: Manifest, first: str, second: str) -> pd.DataFrame:
    losses = loss_metrics(manifest)
    records = []
    for cell in cells:
        for estimand, metric, by_estimator in contests(cell, manifest):
            if first not in by_estimator or second not in by_estimator:
                continue
            a, b = by_estimator[first], by_estimator[second]
            for measure, statistic in paired.differences(a, b, is_loss=metric in losses):
                key = (cell.cell, estimand, metric, measure, first, second)
                counts = (statistic.used, a.attempted, a.failure_rate, b.failure_rate)
                records.append((*key, statistic.value, statistic.mcse, *paired.interval(statistic), *counts))
    return _frame(records, COMPARISON, cell_frame(manifest), manifest)


def cell_frame(manifest: Manifest) -> pd.DataFrame:
    """The cells' columns, one row a cell, in the manifest's order."""
    return pd.DataFrame(
        {name: _labels([cell.labels.get(name) for cell in manifest.cells]) for name in manifest.cell_columns}
    )


def cell_positions(frame: pd.DataFrame, manifest: Manifest) -> np.ndarray:
    """The position in the manifest of the cell of each of a summary's rows."""
    cells = cell_frame(manifest).reset_index(names="_cell")
    return frame[manifest.cell_columns].merge(cells, how="left")["_cell"].to_numpy()


def key_columns(manifest: Manifest) -> list[str]:
    """The columns that tell one cell, and one of its estimands, from the others."""
    return [*manifest.cell_columns, "estimand"] if manifest.has_estimand_column else manifest.cell_columns


def _labels(values: Sequence[Label | None]) -> pd.Series:
    kinds = {type(value) for value in values if value is not None}
    if kinds in ({int}, {bool}):
        return pd.Series(pd.array(values) if None in values else values)
    if kinds <= {int, float}:
        return pd.Series(values, dtype=float)
    return pd.Series([None if value is None else str(value) for value in values])


def _frame(
    records: list[tuple], layout: dict[str, Any], labels: pd.DataFrame, manifest: Manifest
) -> pd.DataFrame:
    """Each record is a cell's position, the estimand, and then the layout's columns."""
    frame = pd.DataFrame(records, columns=["_cell", "estimand", *layout]).astype({"_cell": int, **layout})
    cells = labels.take(frame.pop("_cell").to_numpy()).reset_index(drop=True)
    return pd.concat([cells, frame if manifest.has_estimand_column else frame[list(layout)]], axis=1)
