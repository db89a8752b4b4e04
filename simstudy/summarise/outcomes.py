"""A cell's rows, sorted into what each estimator gave for each estimand and metric."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simstudy.config.study import BAND_FIELDS, FIELDS
from simstudy.plan.analysis import at_level
from simstudy.plan.quantities import Quantity
from simstudy.store.manifest import CellRecord, Manifest, truth_column
from simstudy.store.rows import CellRows, Column, EstimatorRows, chunks
from simstudy.summarise import inference
from simstudy.summarise.moments import Derived, constant

ESTIMATE = "estimate"
BAND = "band"
# The distance from a curve to itself may be a rounding error.
ZERO = 1e-12


@dataclass(frozen=True)
class Outcome:
    """One estimator's columns for one estimand and metric of one cell. What it did not give is None."""

    attempted: int
    failures: int
    truth: float | Column | None = None
    value: Column | None = None
    source: Literal["fields", "metric", "extra"] = "metric"
    se: Column | None = None
    interval: tuple[Column, Column] | None = None
    rejections: Column | None = None
    p_values: Column | None = None
    """Only in a study with `alpha` or `null_when`."""
    averaged: Mapping[str, Column] = field(default_factory=dict)
    """Further measures, each the mean of its column."""
    untried: NDArray[np.bool_] | None = None
    """The replications that were never run. They are neither attempts nor failures."""

    @property
    def failure_rate(self) -> float:
        return self.failures / self.attempted if self.attempted else np.nan

    @property
    def errors(self) -> Column | None:
        """Each value minus its truth."""
        if self.value is None or self.truth is None:
            return None
        return Derived(np.subtract, self.value, self.true_values)

    @property
    def spread(self) -> Column | None:
        """The values whose SD is reported: the errors if the truth varies."""
        return self.value if isinstance(self.truth, float | None) else self.errors

    def squared_errors(self) -> Column | None:
        return None if (errors := self.errors) is None else Derived(np.square, errors)

    def coverage(self, target: float | Column | None = None) -> Column | None:
        """1 where the interval holds the target, by default the truth, and 0 where it misses."""
        target = self.truth if target is None else target
        if self.interval is None or target is None:
            return None
        return inference.inclusions(self.interval, target)

    def widths(self) -> Column | None:
        return None if self.interval is None else Derived(lambda low, high: high - low, *self.interval)

    @property
    def true_values(self) -> Column:
        if not isinstance(self.truth, float | None):
            return self.truth
        length = self.attempted if self.untried is None else len(self.untried)
        return constant(np.nan if self.truth is None else self.truth, length)


class Contest(NamedTuple):
    """The estimators that can be compared on one estimand and metric."""

    estimand: str | None
    """None for a lone estimand, and for a value of the whole fit."""
    metric: str
    outcomes: dict[str, Outcome]


def loss_metrics(manifest: Manifest) -> frozenset[str]:
    """The metrics that are judged by their mean: those with a direction, or whose true value is always 0."""
    truths = [by_metric for cell in manifest.cells for by_metric in cell.truths.values()]
    varies = any(cell.truth_varies for cell in manifest.cells)
    return frozenset(manifest.better) | {
        metric
        for metric in manifest.metrics
        if metric not in (*manifest.estimands.values(), *manifest.varying_metrics)
        and (varies or any(metric in by_metric for by_metric in truths))
        and all(abs(by_metric.get(metric, 0)) < ZERO for by_metric in truths)
    }


def contests(cell: CellRows, manifest: Manifest) -> list[Contest]:
    """Values of the whole fit come first and extras last. Every estimator is in at least one contest."""
    record = manifest.cells[cell.cell]
    whole = _merged(cell.estimands, np.logical_and)
    found: dict[tuple[str | None, str], dict[str, Outcome]] = {}
    outcomes = [*_metrics(whole, None, manifest.fit_metrics, record, manifest)]
    for part in record.quantity.parts:
        outcomes += _of_part(part, cell.estimands[part.span], record, manifest)
    listed = {estimator for _, _, estimator, _ in outcomes}
    for estimator, rows in whole.items():
        if estimator not in listed:
            outcomes.append((None, manifest.estimands.get(estimator, ESTIMATE), estimator, _outcome(rows)))
        extras = (name for name in manifest.extras if name in rows.values)
        outcomes += [
            (None, name, estimator, _outcome(rows, value=rows.values[name], source="extra"))
            for name in extras
        ]
    for estimand, metric, estimator, outcome in outcomes:
        found.setdefault((estimand, metric), {})[estimator] = outcome
    return [Contest(*key, {name: own[name] for name in whole if name in own}) for key, own in found.items()]


_Found = tuple[str | None, str, str, Outcome]


def _of_part(
    part: Quantity, estimands: Sequence[dict[str, EstimatorRows]], record: CellRecord, manifest: Manifest
) -> Iterator[_Found]:
    merged = _merged(estimands, np.logical_or)
    metrics = [name for name in manifest.metrics if name not in manifest.fit_metrics]
    yield from _metrics(merged, part.name, metrics, record, manifest)
    for estimator, rows in merged.items():
        metric = manifest.estimands.get(estimator, ESTIMATE)
        coverages = []
        for estimand, own in zip(part.estimands, estimands, strict=True):
            if outcome := _fields(own[estimator], record, estimand, estimator, manifest):
                yield estimand, metric, estimator, outcome
                coverages += [covered] if (covered := outcome.coverage()) is not None else []
        if part.kind == "vector" and coverages:
            yield (
                part.name,
                metric,
                estimator,
                _outcome(rows, averaged={"joint_coverage": _all_hold(coverages, rows)}),
            )
        if band := {
            name.removeprefix("band_"): rows.values[name] for name in BAND_FIELDS if name in rows.values
        }:
            yield part.name, BAND, estimator, _outcome(rows, averaged=band)


def _merged(estimands: Sequence[dict[str, EstimatorRows]], combine: np.ufunc) -> dict[str, EstimatorRows]:
    """What belongs to several estimands stands on each one's rows, so the first one's serve."""
    if len(estimands) == 1:
        return estimands[0]
    return {
        name: replace(rows, failed=functools.reduce(combine, (each[name].failed for each in estimands)))
        for name, rows in estimands[0].items()
    }


def _outcome(rows: EstimatorRows, **columns: object) -> Outcome:
    untried = 0 if rows.untried is None else int(np.count_nonzero(rows.untried))
    attempted, failures = len(rows.failed) - untried, int(np.count_nonzero(rows.failed)) - untried
    return Outcome(attempted, failures, untried=rows.untried, **columns)  # type: ignore[arg-type]


def _empty(rows: EstimatorRows) -> Column:
    """A column for an estimator that never succeeded, so that it stays in sight beside the others."""
    return constant(np.nan, len(rows.failed))


def _metrics(
    estimators: dict[str, EstimatorRows],
    estimand: str | None,
    metrics: list[str],
    record: CellRecord,
    manifest: Manifest,
) -> Iterator[_Found]:
    for metric in metrics:
        for estimator, rows in estimators.items():
            truth = rows.values.get(
                truth_column(metric), _finite(record.truths.get(estimand, {}).get(metric))
            )
            if metric in rows.values:
                yield estimand, metric, estimator, _outcome(rows, truth=truth, value=rows.values[metric])
            elif estimator not in manifest.estimands and rows.failed.all():
                yield estimand, metric, estimator, _outcome(rows, truth=truth, value=_empty(rows))


def _fields(
    rows: EstimatorRows, record: CellRecord, estimand: str | None, estimator: str, manifest: Manifest
) -> Outcome | None:
    fields = {name: rows.values[name] for name in FIELDS if name in rows.values}
    metric, truths = manifest.estimands.get(estimator), record.truths.get(estimand, {})
    truth = rows.values.get("truth", _finite(truths.get(metric or ESTIMATE, truths.get(ESTIMATE))))
    if not fields:
        if not rows.failed.all() or (manifest.metrics and not metric and truth is None):
            return None
        fields = {name: _empty(rows) for name in FIELDS if name in manifest.fields}
    interval = inference.interval(fields, manifest.level)
    return _outcome(
        rows,
        truth=truth,
        source="fields",
        value=fields.get(ESTIMATE),
        se=fields.get("se"),
        interval=interval,
        **_test(rows, fields, interval, manifest.null_value_of(estimand), manifest),
    )


def _test(
    rows: EstimatorRows,
    fields: Mapping[str, Column],
    interval: inference.Interval | None,
    null_value: float,
    manifest: Manifest,
) -> dict[str, object]:
    """The columns of an `Outcome` that belong to its test."""
    own_alpha = inference.alpha_of(manifest.level)
    if "p_value" in fields:
        rejections = inference.rejections(fields["p_value"], own_alpha)
    elif interval is not None:
        rejections = inference.exclusions(interval, null_value)
    else:
        return {}
    if not (manifest.alpha or manifest.null_when):
        return {"rejections": rejections}
    p_values = inference.p_values(fields, null_value, manifest.level)
    # An interval alone tells nothing of other levels. Their measures stay in sight, with no value.
    known = _empty(rows) if p_values is None else p_values
    further = {
        at_level("rejection", alpha): rejections if alpha == own_alpha else inference.rejections(known, alpha)
        for alpha in manifest.alpha
    }
    return {"rejections": rejections, "p_values": p_values, "averaged": further}


def _finite(truth: float | None) -> float | None:
    return float(truth) if truth is not None and math.isfinite(truth) else None


def _all_hold(coverages: list[Column], rows: EstimatorRows) -> Column:
    """1 where every interval that a fit gave held its truth."""
    joint = np.full(len(rows.failed), np.nan)
    for covered in coverages:
        for part in chunks(len(joint)):
            np.fmin(joint[part], covered[part], out=joint[part])
    joint[rows.failed] = np.nan
    return joint
