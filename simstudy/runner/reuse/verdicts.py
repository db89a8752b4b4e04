"""What follows from a finding: whose work is withdrawn, and what the run and the report say."""

from collections.abc import Iterable
from typing import NamedTuple

from simstudy.errors import ConfigError
from simstudy.estimate.batch import CURVE, EXTRA
from simstudy.runner.reuse.findings import Finding
from simstudy.store.records import OUTDATED, SUPERSEDED, UNREPEATABLE, Record, repeat_subject
from simstudy.store.segments import Segment
from simstudy.store.work import Work

SAME_DATA_REMEDY = (
    "Take every random number from its `rng`, sort a set before looping over it, and give "
    'multivariate_normal method="cholesky".'
)


class Culprit(NamedTuple):
    role: str
    """"scenario", "estimator" or "metric"."""
    name: str
    code: str | None = None
    """The fingerprint of an estimator or metric, if only that version of it is meant."""

    @classmethod
    def of(cls, finding: Finding) -> "Culprit":
        segment = finding.segment
        if finding.of_data:
            return cls("scenario", segment.scenario)
        # Curves are not stored, so another curve shows only in its metrics.
        if segment.metric is None or CURVE in finding.sample.fits.forms:
            return cls("estimator", segment.estimator)
        return cls("metric", segment.metric)

    @property
    def consequence(self) -> str:
        if self.role == "scenario":
            return "its fits are kept only where the data are the same"
        return "all its rows are computed again"

    def segments(self, work: Work) -> list[Segment]:
        """In any cell, also of earlier designs: a sample cannot tell which of them are affected."""
        return [
            each
            for each in work.segments()
            if getattr(each, self.role) == self.name and (each.metric is None or self.role == "metric")
            if self.role == "scenario" or self.code in (None, each.method)
        ]

    def withdraw(self, work: Work) -> bool:
        """Stop serving its work as it is. Returns whether there was any."""
        kind = OUTDATED if self.role == "scenario" else SUPERSEDED
        records = [Record(kind, each.id) for each in self.segments(work)]
        work.record(records)
        return bool(records)


def note_unrepeatable(work: Work, findings: Iterable[Finding]) -> None:
    """A scenario that does not repeat is refused, since its estimators could not be given the same data."""
    for finding in findings:
        if finding.of_data and finding.unrepeatable:
            cell = work.outline.cells[finding.sample.cell]
            raise ConfigError(
                f"{cell.name}.draw gives different data from the same stream, at {cell.text}. "
                + SAME_DATA_REMEDY
            )
        subject = repeat_subject(finding.sample.fits, finding.segment)
        details = {"columns": finding.unrepeatable, "caution": _caution(finding)}
        work.record([Record(UNREPEATABLE, subject, details)])


def _caution(finding: Finding) -> str:
    role, name, _ = Culprit.of(finding)
    if role == "scenario":
        return f"The scenario {name} drew other data a second time, so its rows cannot be made again."
    columns = finding.unrepeatable or tuple(finding.columns)
    if all(each.startswith(EXTRA) for each in columns):
        extras = ", ".join(each.split(".", 2)[2] for each in columns)
        return f"The estimator {name} does not repeat in its extra {extras}: the same data gave other values."
    return (
        f"The {role} {name} does not repeat: the same data gave other values, so its rows cannot be made "
        "again. It may keep state between calls, or take random numbers from elsewhere than `rng`."
    )
