"""The design of a solve: for each cell of the other factors, a row for every value that may be tried."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simstudy.config.limits import MAX_CELLS, MAX_SAMPLE_SIZE
from simstudy.config.study import Entry, Size, Study
from simstudy.errors import ConfigError, suggest
from simstudy.plan.design import Row, make_rows
from simstudy.plan.options import Sweep, parameters_of, spelled
from simstudy.plan.sizes import PREVALENCE, TOTAL, size_arguments
from simstudy.solving.axis import Axis, real_values, whole_values
from simstudy.solving.question import Question

# A product that should be whole may miss by a rounding error.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Series:
    """Rows that differ only in what is varied."""

    rows: list[Row]
    axis: Axis
    is_whole: bool = True
    shares: dict[str, Any] | None = None
    """Each size's share of the total, if they grow together."""

    def next_whole(self, value: float) -> tuple[int, dict[str, Any]]:
        """The first whole value from this one on, with its sizes if they grow together."""
        if self.shares is None:
            return math.ceil(value - ROUNDING), {}
        sizes = _scaled(self.shares, math.ceil(value * _least(self.shares) - ROUNDING))
        return _total(sizes), sizes


class CandidateValues:
    def __init__(self, question: Question) -> None:
        self._question = question
        self.series: list[Series] = []

    def make_rows(self, scenarios: Sequence[Entry], study: Study) -> list[Row]:
        """In place of the study's own rows. Their order is that of `series`."""
        for scenario in scenarios:
            self._check_name(scenario)
        scenarios = [self._with_parameter(scenario) for scenario in scenarios]
        others: dict[str, Row] = {}
        for row in make_rows(scenarios, replace(study, sizes=self._sizes(scenarios, study))):
            others.setdefault(self._other_factors(row), row)
        for row in others.values():
            self.series.append(self._series(replace(row, place=None)))
            if (length := len(self.series[-1].rows)) * len(others) > MAX_CELLS:
                raise ConfigError(
                    f"Too many cells to solve at once: {len(others):,}, and over this range the limit is "
                    f"{MAX_CELLS // length:,}. Ask for fewer, or narrow the range."
                )
        return [row for series in self.series for row in series.rows]

    def _check_name(self, scenario: Entry) -> None:
        names = [*size_arguments(scenario), "sizes", TOTAL, PREVALENCE, *parameters_of(scenario.target)]
        if (vary := self._question.vary) not in names:
            raise ConfigError(f"{scenario.label} has no size or parameter {vary!r}. {suggest(vary, names)}")

    def _kind(self, scenario: Entry) -> str:
        vary = self._question.vary
        if vary in parameters_of(scenario.target):
            return "parameter"
        if vary in size_arguments(scenario):
            return "size"
        return PREVALENCE if vary == PREVALENCE else TOTAL

    def _with_parameter(self, scenario: Entry) -> Entry:
        """The study need not give a value for what is varied."""
        if self._kind(scenario) != "parameter":
            return scenario
        return replace(
            scenario, options={self._question.vary: math.ceil(self._question.low)} | scenario.options
        )

    def _sizes(self, scenarios: Sequence[Entry], study: Study) -> tuple[Size, ...] | None:
        """The study's sizes, with a stand-in for what is varied where they lack it."""
        vary, kind = self._question.vary, self._kind(scenarios[0])
        columns = {name for row in study.design for name in row.values}
        if kind == "parameter" or columns & {vary, "sizes"}:
            return study.sizes
        if kind == TOTAL and study.sizes is None and PREVALENCE not in columns:
            return None if columns & size_arguments(scenarios[0]).keys() else (1,)
        stand_in = {vary if kind == "size" else kind: 0.5 if kind == PREVALENCE else MAX_SAMPLE_SIZE}
        if TOTAL in columns and PREVALENCE in columns:
            return study.sizes
        return tuple(stand_in | size if isinstance(size, Mapping) else size for size in study.sizes or [{}])

    def _other_factors(self, row: Row) -> str:
        varied = {self._question.vary}
        if (kind := self._kind(row.scenario)) in (TOTAL, PREVALENCE):
            varied = {kind, *row.sizes}
        elif kind == "size":
            varied |= {TOTAL, PREVALENCE}
        values = row.options | row.labels | row.sizes
        return spelled([row.scenario.label, {name: values[name] for name in values.keys() - varied}])

    def _series(self, row: Row) -> Series:
        vary, kind = self._question.vary, self._kind(row.scenario)
        if kind == "parameter":
            return self._of_parameter(row)
        if kind == TOTAL:
            return self._of_total(row)
        if kind == PREVALENCE:
            return self._of_prevalence(row)
        values = self._counts(1)
        labels = {name: value for name, value in row.labels.items() if name not in (TOTAL, PREVALENCE)}
        rows = [replace(row, sizes=row.sizes | {vary: value}, labels=labels) for value in values]
        return Series(rows, Axis(np.array(values)))

    def _of_parameter(self, row: Row) -> Series:
        question, scenario = self._question, row.scenario
        try:
            # A parameter that is annotated as a whole number refuses this.
            Sweep(scenario.label, scenario.target, {question.vary: 0.5}, 1)
        except ConfigError:
            values: Sequence[float] = self._whole_values(math.ceil(question.low), math.floor(question.high))
            is_whole = True
        else:
            values, is_whole = real_values(question.low, question.high), False
        rows = [replace(row, options=row.options | {question.vary: value}) for value in values]
        return Series(rows, Axis(np.array(values)), is_whole)

    def _of_total(self, row: Row) -> Series:
        """The smallest group grows by whole subjects, since rounding it would make the measure jagged."""
        if not row.sizes:
            raise ConfigError(f"{row.scenario.label}.draw takes no size. Vary one of its parameters.")
        if PREVALENCE in row.labels and TOTAL in row.labels:
            shares = dict(zip(row.sizes, (1 - row.labels[PREVALENCE], row.labels[PREVALENCE]), strict=True))
        else:
            shares = {name: np.divide(size, _total(row.sizes)) for name, size in row.sizes.items()}
        rows = []
        for count in self._counts(_least(shares)):
            sizes = _scaled(shares, count)
            total = {TOTAL: _total(sizes)} if TOTAL in row.labels else {}
            rows.append(replace(row, sizes=sizes, labels=row.labels | total))
        return Series(rows, Axis(np.array([_total(each.sizes) for each in rows])), shares=shares)

    def _of_prevalence(self, row: Row) -> Series:
        if TOTAL not in row.labels or not 0 < self._question.low < self._question.high < 1:
            raise ConfigError("To vary the prevalence, set sizes={total: 200} and a range within 0 and 1.")
        total, (controls, cases) = row.labels[TOTAL], row.sizes
        counts = self._counts(total)
        rows = [
            replace(
                row,
                sizes={controls: total - count, cases: count},
                labels=row.labels | {PREVALENCE: count / total},
            )
            for count in counts
        ]
        return Series(rows, Axis(np.array(counts) / total), is_whole=False)

    def _counts(self, factor: float) -> list[int]:
        """The numbers of subjects from `factor` times one end of the range to `factor` times the other."""
        low, high = self._question.low, self._question.high
        if low <= 0 or high > MAX_SAMPLE_SIZE:
            raise ConfigError(
                f"A range of sizes must lie within 1 and {MAX_SAMPLE_SIZE:,}; got {low:g} to {high:g}."
            )
        return self._whole_values(math.ceil(low * factor - ROUNDING), math.floor(high * factor + ROUNDING))

    def _whole_values(self, low: int, high: int) -> list[int]:
        if high <= low:
            raise ConfigError(
                f"The range holds fewer than two values that {self._question.varied} can take. Widen it."
            )
        return whole_values(low, high)


def _least(shares: dict[str, Any]) -> float:
    return float(np.hstack(list(shares.values())).min())


def _scaled(shares: dict[str, Any], smallest: int) -> dict[str, Any]:
    """Whole sizes in these shares. A size may be a tuple, with one for each group."""
    total = smallest / _least(shares)
    sizes = {name: np.floor(share * total + 0.5).astype(int).tolist() for name, share in shares.items()}
    return {name: tuple(size) if isinstance(size, list) else size for name, size in sizes.items()}


def _total(sizes: dict[str, Any]) -> int:
    return sum(sum(size) if isinstance(size, tuple) else size for size in sizes.values())
