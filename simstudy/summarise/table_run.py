"""A table of replications that was made elsewhere, as a run that can be summarised like one of ours."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from simstudy.config.study import FIELDS, Label
from simstudy.errors import FolderError
from simstudy.plan.quantities import Quantity
from simstudy.store.manifest import CellRecord, Manifest, Note
from simstudy.store.rows import CellRows, EstimatorRows, Floats
from simstudy.summarise import table_checks as checks
from simstudy.summarise.frames import cell_frame
from simstudy.summarise.outcomes import ESTIMATE
from simstudy.summarise.table_columns import has_reason, numbers, result_columns, with_our_names

Truth = float | str | Mapping[str, float] | None
Positions = np.ndarray | slice

NO_RESULT = "no row, or a missing or infinite value"


class TableRun:
    """Offers what a `StoredRun` does. Each cell's rows are lined up by replication when they are read."""

    folder: Any = None

    def __init__(
        self,
        frame: pd.DataFrame,
        truth: Truth,
        by: str | Sequence[str] | None,
        losses: str | Sequence[str],
        settings: Manifest,
    ) -> None:
        """`settings` has the level and the other keys of a study. Its design is filled in from the table."""
        self.groups, losses = _names(by), _names(losses)
        named = [*self.groups, *losses, *([truth] if isinstance(truth, str) else [])]
        self._frame = frame = with_our_names(frame, named)
        checks.check_labels(frame, self.groups)
        self._columns = result_columns(frame, losses, self.groups)
        if by is None:
            checks.check_one_cell(frame)
        self._failed = has_reason(frame)
        self._parts = _cells(frame, self.groups)
        self._replications, self._numbers = _codes(frame["replication"])
        self._estimators, names = _codes(frame["estimator"])
        self._estimator_names = list(map(str, names))
        self._estimands = np.broadcast_to(np.int8(0), len(frame))
        self._estimand_names: Sequence[str | None] = [None]
        if "estimand" in frame and "estimand" not in self.groups:
            self._estimands, names = _codes(frame["estimand"])
            self._estimand_names = list(map(str, names))
        if truth is None and "truth" in frame:
            truth = "truth"
        checks.check_truth(truth, self._estimand_names)
        self._truth = numbers(frame, truth) if isinstance(truth, str) else truth

        first_rows = [0 if isinstance(part, slice) else part[0] for part in self._parts]
        self.labels = frame[self.groups].take(first_rows).reset_index(drop=True)
        sizes = [name for name in self.groups if name in ("m", "n") and self.labels[name].dtype.kind == "i"]
        self.manifest = replace(
            settings,
            cells=[
                self._record(*each, losses) for each in zip(self._parts, _labels(self.labels), strict=True)
            ],
            parameters=[name for name in self.groups if name not in ("scenario", *sizes)],
            sizes=sizes,
            estimators=[str(name) for name in frame["estimator"].unique()],
            metrics=losses,
            fields=[name for name in FIELDS if name in self._columns],
        )
        checks.check_names(self.manifest)

    def _record(self, part: Positions, labels: dict[str, Label], losses: list[str]) -> CellRecord:
        codes = _distinct(self._estimands[part], len(self._estimand_names))
        names = [self._estimand_names[code] for code in codes]
        varies = False
        if isinstance(self._truth, np.ndarray):
            low, high = np.full((2, len(self._estimand_names)), np.nan)
            np.fmin.at(low, self._estimands[part], self._truth[part])
            np.fmax.at(high, self._estimands[part], self._truth[part])
            values, varies = low[codes].tolist(), bool((low < high).any())
        elif isinstance(self._truth, Mapping):
            by_name = {str(name): value for name, value in self._truth.items()}
            values = [by_name.get(str(name), np.nan) for name in names]
        else:
            values = [np.nan if self._truth is None else self._truth] * len(names)
        truths = {
            name: dict.fromkeys(losses, 0.0) | ({} if varies or np.isnan(value) else {ESTIMATE: float(value)})
            for name, value in zip(names, values, strict=True)
        }
        count = len(_distinct(self._replications[part], len(self._numbers)))
        return CellRecord(labels, count, truths, _quantity(names, has_losses=bool(losses)), varies)

    def cells(self) -> Iterator[CellRows]:
        for cell, (part, record) in enumerate(zip(self._parts, self.manifest.cells, strict=True)):
            positions, _, estimators = self._lined_up(part)
            estimands = [
                {name: self._rows(own, record) for name, own in zip(estimators, rows, strict=True)}
                for rows in positions
            ]
            del positions
            yield CellRows(cell, estimands)
            del estimands

    def _lined_up(self, part: Positions) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """The table's row for each estimand, estimator and replication, or −1; and the last two's names."""
        axes = [codes[part] for codes in (self._estimands, self._estimators, self._replications)]
        counts = map(len, (self._estimand_names, self._estimator_names, self._numbers))
        distinct = list(map(_distinct, axes, counts))
        shape, count = tuple(map(len, distinct)), len(axes[0])
        checks.check_not_sparse(shape, count)
        slots = tuple(
            codes if own[-1] == len(own) - 1 else np.searchsorted(own, codes)
            for codes, own in zip(axes, distinct, strict=True)
        )
        positions = np.full(shape, -1, np.min_scalar_type(-len(self._frame)))
        positions[slots] = np.arange(count, dtype=positions.dtype) if isinstance(part, slice) else part
        present = positions >= 0
        if np.count_nonzero(present) < count:
            raise checks.repeated_rows(self._frame.iloc[part])
        estimators = [self._estimator_names[code] for code in distinct[1]]
        if count < present.size:
            checks.check_shared(np.logical_or.reduce(present), estimators)
        return positions, distinct[2], estimators

    def _rows(self, positions: np.ndarray, record: CellRecord) -> EstimatorRows:
        missing = positions < 0
        if missing.all():  # it does not estimate this estimand, which is no failure
            return EstimatorRows({}, ~missing)
        failed, values = missing | self._failed[positions], {}
        for name, column in self._columns.items():
            lined_up: Floats = column[positions]
            lined_up[missing] = np.nan
            if not np.isnan(lined_up).all():
                values[name] = lined_up
                failed |= ~np.isfinite(lined_up) if name == ESTIMATE else np.isnan(lined_up)
        failed |= not values
        if record.truth_varies and isinstance(self._truth, np.ndarray):
            values["truth"] = self._truth[positions]
        for lined_up in values.values():
            lined_up[failed] = np.nan
        return EstimatorRows(values, failed)

    def frame(self) -> pd.DataFrame:
        """The rows as a run stores them: every estimator of the table has one for each replication."""
        manifest, pieces = self.manifest, []
        for cell, (part, record) in enumerate(zip(self._parts, manifest.cells, strict=True)):
            positions, replications, estimators = self._lined_up(part)
            absent = np.full(record.replications, -1)
            for estimand, rows in zip(record.quantity.estimands, positions, strict=True):
                by_name = dict(zip(estimators, rows, strict=True))
                truth = record.truths[estimand].get(ESTIMATE, np.nan)
                for name in manifest.estimators:
                    own = by_name.get(name, absent)
                    pieces.append((cell, estimand, name, truth, replications, own, self._rows(own, record)))
        cells, estimands, names, truths, numbers, sources, results = zip(*pieces, strict=True)
        piece = np.arange(len(pieces)).repeat([len(each) for each in sources])
        frame = cell_frame(manifest).take(np.array(cells)[piece]).reset_index(drop=True)
        if manifest.has_estimand_column:
            frame["estimand"] = pd.array(estimands).take(piece)
        frame["estimator"] = pd.array(names).take(piece)
        frame["replication"] = self._numbers[np.concatenate(numbers)]
        for name in [*(["truth"] if self._truth is not None else []), *self._columns]:
            frame[manifest.column(name)] = np.concatenate(
                [
                    rows.values.get(
                        name, np.broadcast_to(truth if name == "truth" else np.nan, len(rows.failed))
                    )
                    for rows, truth in zip(results, truths, strict=True)
                ]
            )
        failed = np.concatenate([rows.failed for rows in results])
        return frame.assign(error=self._reasons(np.concatenate(sources), failed))

    def _reasons(self, sources: np.ndarray, failed: np.ndarray) -> np.ndarray:
        reasons = np.where(failed, NO_RESULT, np.array(None))
        if (given := (sources >= 0) & self._failed[sources]).any():
            reasons[given] = self._frame["error"].take(sources[given]).astype(str)
        return reasons

    def notes(self) -> list[Note]:
        rows = self.frame().dropna(subset="error")
        fits = rows.drop_duplicates([*self.manifest.cell_columns, "estimator", "replication", "error"])
        counts = fits.value_counts(["estimator", "error"])
        return [
            Note("error", estimator, reason, int(count), "") for (estimator, reason), count in counts.items()
        ]

    def seconds(self) -> pd.DataFrame:
        return pd.DataFrame({"cell": [], "estimator": [], "seconds": []})

    def curves(self, cell: int) -> None:
        return None

    def table(self, name: str) -> pa.Table:
        raise FolderError(f"A table made elsewhere has no {name}.")


def _names(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(() if names is None else names))


def _cells(frame: pd.DataFrame, groups: list[str]) -> Sequence[Positions]:
    if not groups:
        return [slice(None)]
    cell = frame[groups].reset_index(drop=True).groupby(groups, dropna=False, observed=True).ngroup()
    return list(cell.groupby(cell).indices.values())


def _labels(cells: pd.DataFrame) -> list[dict[str, Label]]:
    """As a manifest holds them: numbers, booleans or text, and nothing for a missing value."""
    labels: list[dict[str, Label]] = [{"scenario": "table"} for _ in range(len(cells))]
    for name, column in cells.items():
        values = column.dropna()
        is_plain = name != "scenario" and set(map(type, values.tolist())) in ({bool}, {int}, {float})
        for cell, value in zip(values.index, values.tolist(), strict=True):
            labels[cell][name] = value if is_plain else str(value)
    return labels


def _quantity(estimands: Sequence[str | None], *, has_losses: bool) -> Quantity:
    """Named estimands are a vector, which has a joint coverage; but a vector has only one value of a loss."""
    if estimands[0] is None:
        return Quantity()
    if has_losses:
        entries = (Quantity("number", name, start) for start, name in enumerate(estimands))
        return Quantity("dict", entries=tuple(entries))
    return Quantity("vector", labels=tuple(map(str, estimands)), labelled=True)


def _codes(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Sorted codes, so that the order of the rows cannot change even the last bit of a result."""
    codes, distinct = pd.factorize(column, sort=True)
    return codes.astype(np.min_scalar_type(-len(distinct))), distinct


def _distinct(codes: np.ndarray, count: int) -> np.ndarray:
    """`np.unique` of codes below `count`, without a sort unless there are far fewer than that."""
    if count > 100 * len(codes):
        return np.unique(codes)
    seen = np.zeros(count, bool)
    seen[codes] = True
    return seen.nonzero()[0].astype(codes.dtype)
