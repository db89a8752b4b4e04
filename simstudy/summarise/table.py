"""The performance measures of a table of replications that was made elsewhere."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from simstudy.errors import DataError, suggest
from simstudy.store.manifest import CellRecord, Manifest
from simstudy.store.rows import CellRows, EstimatorRows, Floats
from simstudy.summarise import table_checks as checks
from simstudy.summarise.frames import summarise_cells
from simstudy.summarise.outcomes import ESTIMATE

Positions = np.ndarray | slice


def summarize(
    frame: pd.DataFrame,
    truth: float | str | None = None,
    *,
    by: str | Sequence[str] | None = None,
    losses: str | Sequence[str] = (),
    level: float = 0.95,
    null_value: float = 0.0,
    reference: str | None = None,
) -> pd.DataFrame:
    """Every measure that applies, with its Monte Carlo SE, laid out like `results.summary`.

    `frame` has the columns `estimator` and `replication`, and any of `estimate`, `se`, `lower`, `upper` and
    `p_value`. `truth` is a number or a column's name. `by` names the columns that tell cells apart, and
    `losses` any columns that hold a loss. `reference` is the estimator that `relative_precision` is over.

    An estimator has failed in a replication of its cell where it has no row, a missing value, an infinite
    estimate, or a reason in an `error` column.
    """
    groups, losses = _names(by), _names(losses)
    checks.check_labels(frame, groups)
    checks.check_settings(truth, level, null_value)
    columns = checks.result_columns(frame, losses)
    estimators = [str(name) for name in frame["estimator"].unique()]
    if reference is not None and str(reference) not in estimators:
        raise DataError(f"There is no estimator {reference!r}. {suggest(str(reference), estimators)}")
    if by is None:
        checks.check_one_cell(frame)

    cells = _cells(frame, groups)
    truths = [known | dict.fromkeys(losses, 0.0) for known in _truths(frame, truth, cells)]
    manifest = Manifest(
        name="table",
        # A cell's position stands in for its labels, which may be of any type, until the end.
        cells=[CellRecord({"scenario": cell}, 0, {None: known}) for cell, known in enumerate(truths)],
        parameters=[],
        sizes=[],
        estimators=estimators,
        metrics=losses,
        fields=[name for name in columns if name not in losses],
        level=float(level),
        null_value=float(null_value),
        reference=None if reference is None else str(reference),
    )
    table = _FrameColumns(frame, columns)
    rows = (CellRows(cell, [table.aligned(part)]) for cell, part in enumerate(cells))
    summary = summarise_cells(rows, manifest).summary
    first_rows = np.array([0 if isinstance(part, slice) else part[0] for part in cells])
    labels = frame[groups].take(first_rows[summary.pop("scenario")]).reset_index(drop=True)
    return pd.concat([labels, summary], axis=1)


def _names(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(() if names is None else names))


def _cells(frame: pd.DataFrame, groups: list[str]) -> Sequence[Positions]:
    if not groups:
        return [slice(None)]
    cell = frame[groups].reset_index(drop=True).groupby(groups, dropna=False, observed=True).ngroup()
    return list(cell.groupby(cell).indices.values())


def _truths(frame: pd.DataFrame, truth: float | str | None, cells: Sequence[Positions]) -> list[dict]:
    if not isinstance(truth, str):
        return [{} if truth is None else {ESTIMATE: float(truth)}] * len(cells)
    column = checks.numbers(frame, truth)
    truths = []
    for part in cells:
        low, high = np.fmin.reduce(column[part]), np.fmax.reduce(column[part])
        if low < high:
            raise DataError(
                f"The truth, column {truth!r}, runs from {low:g} to {high:g} within one cell. "
                f"Name the columns that tell cells apart, as in by=[{truth!r}]."
            )
        truths.append({ESTIMATE: float(low)})
    return truths


class _FrameColumns:
    """The frame as arrays, from which each cell's rows are lined up by replication."""

    def __init__(self, frame: pd.DataFrame, columns: dict[str, Floats]) -> None:
        self.frame, self.columns = frame, columns
        self.estimators, self.names = _codes(frame["estimator"])
        self.replications, _ = _codes(frame["replication"])
        self.failed = checks.has_reason(frame)

    def aligned(self, part: Positions) -> dict[str, EstimatorRows]:
        estimators, replications = self.estimators[part], self.replications[part]
        if not isinstance(part, slice):
            replications, _ = pd.factorize(replications, sort=True)
        length = int(replications.max()) + 1
        columns = {name: column[part] for name, column in self.columns.items()}
        failed_rows = self.failed[part]
        by_estimator = {}
        for code in np.flatnonzero(np.bincount(estimators)):
            own = estimators == code
            slots = replications[own]
            failed = np.ones(length, dtype=bool)
            failed[slots] = False
            if length - np.count_nonzero(failed) < len(slots):
                raise checks.repeated_rows(self.frame.iloc[part])
            failed[slots] = failed_rows[own]
            values = {}
            for name, column in columns.items():
                lined_up = np.full(length, np.nan)
                lined_up[slots] = column[own]
                if not np.isnan(lined_up).all():
                    values[name] = lined_up
                    failed |= ~np.isfinite(lined_up) if name == ESTIMATE else np.isnan(lined_up)
            for lined_up in values.values():
                lined_up[failed] = np.nan
            by_estimator[str(self.names[code])] = EstimatorRows(values, failed | (not values))
        return by_estimator


def _codes(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Sorted codes, so that the order of the rows cannot change even the last bit of a result."""
    codes, distinct = pd.factorize(column, sort=True)
    return codes.astype(np.min_scalar_type(-len(distinct))), distinct
