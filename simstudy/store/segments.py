"""The Arrow tables that workers return and that are stored: one of fits, and one of their metrics.

A row is keyed by cell, estimator, replication and estimand. The table's metadata lists its segments.
"""

import functools
import json
import re
import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np
import pyarrow as pa

from simstudy.config.study import BAND_FIELDS
from simstudy.estimate.batch import EXTRA, TRACE, Batch, Fits, holds_floats
from simstudy.measure.evaluation import NOTHING_MEASURES, Evaluator
from simstudy.plan.cells import Cell
from simstudy.plan.code_versions import engine_release, release
from simstudy.plan.fingerprint import digest_of
from simstudy.plan.methods import Method
from simstudy.plan.quantities import Quantity

KEYS = ("cell", "estimator", "replication", "estimand")
EXTRA_TYPES = {"bool": pa.bool_(), "int": pa.int64(), "float": pa.float64(), "text": pa.string()}
OUT_OF_MEMORY = "ran out of memory"
# Installing a package, freeing space or naming a metric mends these, and leaves the fit's code as it was.
TEMPORARY_FAILURE = re.compile(
    r"(scenario: )?(Import|ModuleNotFound|OS|FileNotFound|Permission|Connection\w*)Error\b|"
    + f"(scenario: )?{OUT_OF_MEMORY}|"
    + re.escape(NOTHING_MEASURES)
)


class Limits(TypedDict):
    """What a row that hung or crashed may have owed that to, besides its estimator and its data."""

    timeout: float | None
    """If it timed out."""
    metrics: list[str]
    """The codes of the metrics, which run in the same call."""


@dataclass
class Segment:
    """Consecutive replications of one estimator in one cell: its fits, or one metric's values of them."""

    cell: str
    estimator: str
    fits_id: str
    """Ties a metric's values to the fits that they were measured on."""
    code: str
    """`fit_code` or `metric_code`."""
    start: int
    stop: int
    width: int
    """The rows of each replication."""
    metric: str | None = None
    columns: list[str] = field(default_factory=list)
    draw_code: str = ""
    quantity: dict[str, Any] | None = None
    """The form of the truth, if the data sets brought their own."""
    forms: list[str] = field(default_factory=list)
    seconds: float = 0.0
    """The median time of a fit with its metrics."""
    provisional: bool = False
    """Whether a row has a temporary failure. Such a segment serves only the run that made it."""
    limits: Limits | None = None
    """Set if a row hung or crashed."""
    values_id: str = ""
    """Tells a metric's values from those that replace them."""
    scenario: str = ""
    method: str = ""
    """The fingerprint of the estimator or metric that made it."""
    made: float = 0.0
    """When, in seconds since 1970."""
    offset: int = 0
    """Its first row in the table."""
    file: str = ""

    @property
    def id(self) -> str:
        return self.fits_id + self.values_id

    @property
    def replications(self) -> range:
        return range(self.start, self.stop)


def fit_code(cell: Cell, estimator: Method) -> str:
    """Covers all that decides a fit besides its data."""
    curves = release(cell.curves) if any(part.kind == "curve" for part in cell.quantity.parts) else None
    return digest_of(
        estimator.code.digest, engine_release(), bool(estimator.estimand), cell.quantity, cell.grid, curves
    )


def draw_code(cell: Cell, estimand: Method | None, *, uses_truth: bool) -> str:
    """Covers the data, and the true value that goes with them."""
    return digest_of((cell.code if uses_truth else cell.draw_code).digest, estimand and estimand.code.digest)


def metric_code(cell: Cell, metric: Method) -> str:
    uses_scenario = metric.takes_truth or "scenario" in metric.inputs
    return digest_of(metric.code.digest, metric.better, cell.code.digest if uses_scenario else None)


def uses_truth(inputs: Sequence[str], columns: Iterable[str]) -> bool:
    """Whether fits depend on the scenario's truth: an oracle's do, and so does a band's coverage."""
    return "truth" in inputs or not set(BAND_FIELDS).isdisjoint(columns)


class TableBuilder:
    """Gathers a task's batches. Consecutive ones of an estimator join into one segment."""

    def __init__(self, limits: Limits | None = None) -> None:
        self._limits = limits
        self._segments: list[tuple[Segment, list[Batch]]] = []
        self._latest: dict[tuple[str, str, str | None], tuple[Segment, list[Batch]]] = {}
        self._timings: dict[str, list[tuple[float, int]]] = {}
        self.rows = 0

    def add_fits(self, evaluator: Evaluator, fits: Fits, seconds: float) -> str:
        """`seconds` is the time of one row. Returns the id of the segment."""
        cell, estimator = evaluator.cell, evaluator.estimator
        quantity = fits.quantity.to_json() if fits.truth_varies else None
        segment = self._continued((cell.key, estimator.name, None), fits)
        if segment is None or segment.quantity != quantity:
            segment = self._begin(evaluator, uuid.uuid4().hex, fit_code(cell, estimator), None, fits)
        self._append(segment, fits)
        segment.limits = self._limits
        segment.quantity, segment.forms = quantity, sorted(fits.forms.union(segment.forms))
        segment.draw_code = draw_code(
            cell, evaluator.estimand, uses_truth=uses_truth(estimator.inputs, segment.columns)
        )
        self._timings.setdefault(segment.fits_id, []).append((seconds, len(fits.replications)))
        return segment.fits_id

    def add_metrics(self, evaluator: Evaluator, fits_id: str, batches: Sequence[Batch]) -> None:
        cell = evaluator.cell
        for metric, batch in zip(evaluator.metrics, batches, strict=True):
            segment = self._continued((cell.key, evaluator.estimator.name, metric.name), batch)
            if segment is None or segment.fits_id != fits_id:
                segment = self._begin(evaluator, fits_id, metric_code(cell, metric), metric, batch)
            self._append(segment, batch)

    def tables(self) -> list[pa.Table]:
        """The table of fits and that of metrics, leaving out one that is empty."""
        fits = [pair for pair in self._segments if pair[0].metric is None]
        metrics = [pair for pair in self._segments if pair[0].metric is not None]
        for segment, _ in fits:
            segment.seconds = weighted_median(self._timings[segment.fits_id])
        return [_table(segments) for segments in (fits, metrics) if segments]

    def _continued(self, key: tuple[str, str, str | None], batch: Batch) -> Segment | None:
        segment = self._latest[key][0] if key in self._latest else None
        return segment if segment and segment.stop == batch.replications.start else None

    def _begin(
        self, evaluator: Evaluator, fits_id: str, code: str, metric: Method | None, batch: Batch
    ) -> Segment:
        cell, estimator, start = evaluator.cell.key, evaluator.estimator.name, batch.replications.start
        segment = Segment(cell, estimator, fits_id, code, start, start, len(batch.estimands))
        segment.scenario, segment.made = evaluator.cell.name, round(time.time(), 3)
        segment.method = (metric or evaluator.estimator).code.digest
        if metric is not None:
            segment.metric, segment.values_id = metric.name, uuid.uuid4().hex[:8]
        self._segments.append((segment, []))
        self._latest[cell, estimator, segment.metric] = self._segments[-1]
        return segment

    def _append(self, segment: Segment, batch: Batch) -> None:
        self._latest[segment.cell, segment.estimator, segment.metric][1].append(batch)
        segment.stop = batch.replications.stop
        segment.columns += [name for name in batch.columns if name not in segment.columns]
        reasons = set(batch.columns["error"].flat) - {None} if "error" in batch.columns else ()
        segment.provisional |= any(map(TEMPORARY_FAILURE.match, reasons))
        self.rows += len(batch.replications) * len(batch.estimands)


def segments_of(table: Any) -> list[Segment]:
    """From a table's schema, or its Parquet file's metadata."""
    return [Segment(**fields) for fields in json.loads(table.metadata[b"segments"])]


def restore_fits(segment: Segment, table: pa.Table, replications: range, cell: Cell) -> Fits:
    """Some of a segment's rows as arrays again. `table` has the whole segment."""
    fits = Fits(
        replications, cell.quantity if segment.quantity is None else Quantity.from_json(segment.quantity)
    )
    fits.forms = set(segment.forms)
    rows = table.slice(
        (replications.start - segment.start) * segment.width, len(replications) * segment.width
    )
    for name in segment.columns:
        values = rows[name].to_numpy() if holds_floats(name) else np.array(rows[name].to_pylist(), object)
        column = fits.column(name)
        column[...] = values.reshape(-1, segment.width)[:, : column.shape[1]]
    return fits


def concatenate(
    parts: Sequence[tuple[int, Mapping[str, Any]]], types: Mapping[str, pa.DataType]
) -> dict[str, pa.Array]:
    """Columns from parts, each a length and its arrays by name. What a part lacks is null."""
    columns = {}
    for name, kind in types.items():
        chunks, absent = [], 0
        for length, arrays in parts:
            if name in arrays:
                chunks += [pa.nulls(absent, kind), arrays[name]] if absent else [arrays[name]]
                absent = 0
            else:
                absent += length
        columns[name] = pa.concat_arrays([*chunks, pa.nulls(absent, kind)])
    return columns


def repeated(
    values: Sequence[Any], codes: np.ndarray, kind: pa.DataType, index_type: str = "int32"
) -> pa.DictionaryArray:
    """`values[codes]`, with each distinct value held once."""
    encoded = pa.array(values, kind).dictionary_encode()
    indices = encoded.indices.cast(index_type).take(codes)
    return pa.DictionaryArray.from_arrays(indices, encoded.dictionary, safe=False)


def weighted_median(timings: Iterable[tuple[float, int]]) -> float:
    """The typical time of a row. A mean would count the first call's imports and compilation."""
    ordered = sorted(timings)
    remaining = sum(rows for _, rows in ordered) / 2
    for seconds, rows in ordered:
        remaining -= rows
        if remaining <= 0:
            return seconds
    return np.nan


def _table(segments: list[tuple[Segment, list[Batch]]]) -> pa.Table:
    parts, codes, offset = [], [], 0
    estimands: list[str | None] = []
    for segment, batches in segments:
        segment.offset = offset
        offset += len(segment.replications) * segment.width
        parts += [(len(batch.replications) * segment.width, _arrays(batch)) for batch in batches]
        codes.append(
            np.tile(np.arange(segment.width, dtype=np.int32) + len(estimands), len(segment.replications))
        )
        estimands += batches[0].estimands
    rows, headers = np.concatenate(codes), [segment for segment, _ in segments]
    owners = [segment for segment in headers for _ in range(segment.width)]
    # With wider indices, the names would be half of what a worker sends back.
    names = functools.partial(
        repeated, codes=rows, kind=pa.string(), index_type="int8" if len(owners) < 128 else "int32"
    )
    columns = {
        "cell": names([segment.cell for segment in owners]),
        "estimator": names([segment.estimator for segment in owners]),
        "replication": np.concatenate(
            [np.arange(each.start, each.stop).repeat(each.width) for each in headers]
        ),
        "estimand": names(estimands),
    }
    if headers[0].metric is not None:
        columns["metric"] = names([segment.metric for segment in owners])
    columns |= concatenate(parts, {name: _type(name) for segment in headers for name in segment.columns})
    return pa.table(columns, metadata={"segments": json.dumps(list(map(vars, headers)))})


def _arrays(batch: Batch) -> dict[str, pa.Array]:
    """A value of the whole fit stands on each of its estimands' rows."""
    arrays, width = {}, len(batch.estimands)
    for name, values in batch.columns.items():
        array = pa.array(values.ravel(), _type(name))
        arrays[name] = array if values.shape[1] == width else array.take(np.arange(len(values)).repeat(width))
    return arrays


def _type(column: str) -> pa.DataType:
    if column.startswith(EXTRA):
        return EXTRA_TYPES[column.split(".")[1]]
    if column.startswith(TRACE):
        return pa.binary()
    return pa.float64() if holds_floats(column) else pa.string()
