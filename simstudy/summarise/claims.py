"""A verdict on each of a study's claims, from its summary and its rows."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from simstudy.plan.claims import Claim, Limit, built_in_claims, read_claims
from simstudy.plan.options import spelled
from simstudy.store.manifest import Manifest
from simstudy.summarise import verdicts
from simstudy.summarise.claim_words import quantity, statement, subject
from simstudy.summarise.digits import percent
from simstudy.summarise.frames import cell_positions
from simstudy.summarise.measures import is_share
from simstudy.summarise.moments import Statistic
from simstudy.summarise.names import Names
from simstudy.summarise.outcomes import Outcome, contests
from simstudy.summarise.precision import share_mcse

if TYPE_CHECKING:
    from simstudy.summarise.results import Results

COLUMNS = ["id", "claim", "verdict", "test", "measured", "evidence"]
NOT_TESTED = "not tested"


def claims_of(manifest: Manifest) -> list[Claim]:
    """The study's own, or else those that go with its exhibits."""
    return read_claims(built_in_claims(manifest.exhibits) if manifest.claims is None else manifest.claims)


@np.errstate(all="ignore")
def judge(claims: Sequence[Claim], results: "Results") -> pd.DataFrame:
    """One row a claim, with the columns `COLUMNS`."""
    if not claims:
        return pd.DataFrame(columns=COLUMNS)
    figures = _Figures(results, {limit.measure for claim in claims for limit in claim.limits})
    lacking, by_cell = {}, defaultdict(list)
    for number, claim in enumerate(claims):
        try:
            targets = [target for limit in claim.limits for target in figures.targets(limit)]
        except _LackingError as error:
            lacking[number] = f"The run lacks {error}."
            continue
        for target in targets:
            by_cell[target.cell].append((number, target))
    checks = defaultdict(list)
    for rows in results.run.cells() if by_cell else ():
        if rows.cell in by_cell:
            outcomes = {(estimand, metric): own for estimand, metric, own in contests(rows, figures.manifest)}
            for number, target in by_cell[rows.cell]:
                checks[number].append(
                    figures.check(target, outcomes.get((target.estimand, target.metric), {}))
                )
    records = []
    for number, claim in enumerate(claims):
        if found := checks.get(number):
            measured = f"{quantity(claim.limits[0], figures.names)} {verdicts.span(found)}"
            verdict, evidence = verdicts.verdict(found), verdicts.evidence(found)
        else:
            verdict, measured, evidence = NOT_TESTED, "", lacking[number]
        test = claim.test or "; ".join(statement(limit, figures.names) for limit in claim.limits)
        records.append((claim.id, claim.text or test, verdict, test, measured, evidence))
    return pd.DataFrame(records, columns=COLUMNS)


class _LackingError(Exception):
    """What a claim needs and the run does not have."""


class _Target(NamedTuple):
    """One check to make, with the summary's figures for it."""

    limit: Limit
    cell: int
    estimand: str | None
    metric: str
    own: Statistic
    other: Statistic | None
    other_cell: int


class _Figures:
    """The summary's figures and the cells, looked up as claims name them."""

    def __init__(self, results: "Results", measures: set[str]) -> None:
        self.manifest = manifest = results.run.manifest
        self.names = Names(manifest)
        rows = results.summary[results.summary["measure"].isin(measures)]
        self._figures: dict[tuple, dict[str, dict[str | None, Statistic]]] = {}
        for cell, row in zip(cell_positions(rows, manifest).tolist(), rows.to_dict("records"), strict=True):
            figure = Statistic(row["value"], row["mcse"], row["used"])
            if figure.mcse == 0 and is_share(row["measure"]):  # none in a few attempts is not none ever
                figure = figure._replace(mcse=share_mcse(0, figure.used))
            by_metric = self._figures.setdefault((cell, row["estimator"], row["measure"]), {})
            estimand = row["estimand"] if isinstance(row.get("estimand"), str) else None
            by_metric.setdefault(row["metric"], {})[estimand] = figure
        self._labels = [
            {name: spelled(value) for name, value in cell.labels.items()} for cell in manifest.cells
        ]
        self._varying = [
            name for name in manifest.cell_columns if len({each.get(name) for each in self._labels}) > 1
        ]
        self._indexes: dict[tuple[str, ...], dict[tuple, list[int]]] = {}

    def targets(self, limit: Limit) -> Iterator[_Target]:
        for name in (limit.estimator, limit.rival or limit.estimator):
            if name not in self.manifest.estimators:
                raise _LackingError(f"the estimator {name}")
        for values in itertools.product(*limit.where.values()):
            for cell in self._cells(self._spelt(dict(zip(limit.where, values, strict=True)))):
                yield from self._targets_in(cell, limit)

    def _targets_in(self, cell: int, limit: Limit) -> Iterator[_Target]:
        other_cell = cell
        if limit.minus_at:
            same = {
                name: text
                for name, text in self._labels[cell].items()
                if name not in self.manifest.row_labels
            }
            other_cell = self._cells(same | self._spelt(limit.minus_at))[0]
        by_metric = self._figures.get((cell, limit.estimator, limit.measure), {})
        metric = limit.metric or next(iter(by_metric), "")
        own = by_metric.get(metric, {})
        others = self._figures.get((other_cell, limit.rival or limit.estimator, limit.measure), {}).get(
            metric, {}
        )
        for estimand in [limit.estimand] if limit.estimand or not own else own:
            if estimand not in own or estimand not in others:
                raise _LackingError(f"the {subject(limit, self.names)}{self._place(cell, estimand)}")
            other = others[estimand] if limit.rival or limit.minus_at else None
            yield _Target(limit, cell, estimand, metric, own[estimand], other, other_cell)

    def _spelt(self, values: Mapping[str, Any]) -> dict[str, str]:
        """`sizes` stands for all the size columns: one number for them all, or one each."""
        values = dict(values)
        if "sizes" in values and "sizes" not in self.manifest.cell_columns:
            size = values.pop("sizes")
            sizes = size if isinstance(size, list | tuple) else itertools.repeat(size)
            values |= dict(zip(self.manifest.sizes or ["sizes"], sizes, strict=False))
        return {name: spelled(value) for name, value in values.items()}

    def _cells(self, wanted: dict[str, str]) -> list[int]:
        columns = tuple(wanted)
        if columns not in self._indexes:
            self._indexes[columns] = defaultdict(list)
            for position, labels in enumerate(self._labels):
                self._indexes[columns][tuple(map(labels.get, columns))].append(position)
        if cells := self._indexes[columns].get(tuple(wanted.values())):
            return cells
        raise _LackingError(f"a cell with {', '.join(f'{name} = {text}' for name, text in wanted.items())}")

    def _place(self, cell: int, estimand: str | None = None) -> str:
        settings = self.names.cell(self.manifest.cells[cell].labels, self._varying)
        text = f" for {self.names.value('estimand', estimand)}" if estimand else ""
        return f"{text} at {settings}" if settings else text

    def check(self, target: _Target, outcomes: Mapping[str, Outcome]) -> verdicts.Check:
        limit, own, other = target.limit, target.own, target.other
        text = subject(limit, self.names) + self._place(target.cell, target.estimand)
        if limit.minus_at:
            text += f" minus that{self._place(target.other_cell)}"
        names = [name for name in (limit.estimator, limit.rival) if name and name in outcomes]
        compared = [outcomes[name] for name in names]
        for name, outcome in zip(names, compared, strict=True):
            if outcome.failures and limit.measure != "failure_rate":
                text += f" [{self.names.value('estimator', name)} failed in {percent(outcome.failure_rate)}]"
        if other is None:
            return verdicts.range_check(text, own, limit)
        if limit.minus_at:
            return verdicts.pair_check(text, verdicts.independent_pair(own, other), limit)
        pair = verdicts.matched_pair(compared[0], compared[1], limit.measure) if len(compared) == 2 else None
        return verdicts.pair_check(text, pair or verdicts.dependent_pair(own, other), limit)
