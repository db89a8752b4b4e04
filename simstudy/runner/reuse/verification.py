"""Checking stored work before a run uses it, and new work once it is done."""

from collections.abc import Callable, Iterable, Sequence

from simstudy.config.study import Study
from simstudy.errors import RunError, counted
from simstudy.plan.build import Plan
from simstudy.runner.messages import Need, WorkItem
from simstudy.runner.reuse import environment
from simstudy.runner.reuse.adoption import adoptions, reused_names
from simstudy.runner.reuse.changes import changes
from simstudy.runner.reuse.findings import Finding, examine
from simstudy.runner.reuse.input_files import changed_files
from simstudy.runner.reuse.sampling import SampledRows, choose, stored_rows
from simstudy.runner.reuse.verdicts import SAME_DATA_REMEDY, Culprit, note_unrepeatable
from simstudy.runner.scheduler import Scheduler
from simstudy.store.pairing import unpaired
from simstudy.store.records import ADOPTED, SUPERSEDED, Record
from simstudy.store.segments import Segment
from simstudy.store.work import Work

SILENT_SECONDS = 5
OTHER_INPUTS = "A file, a database, an environment variable, a library or the processor may have changed."


class Verifier:
    def __init__(
        self, study: Study, plan: Plan, work: Work, scheduler: Scheduler, say: Callable[[str], None]
    ) -> None:
        self._study, self._plan, self._work, self._scheduler, self._say = study, plan, work, scheduler, say
        self._reused = reused_names(study.reuse, plan)
        self._environment = environment.present_environment(plan)
        self._earlier = {each.id for each in work.segments()}
        self._redrawn: set[str] = set()

    def check_stored(self) -> None:
        """Afterwards, the work serves only what passed."""
        work, present = self._work, self._environment
        files = changed_files(self._plan, work)
        # A file may be read once and then cached, so more rows depend on it than those that opened it.
        readers = {Culprit(old.details["role"], old.details["name"], old.subject): old for old, _ in files}
        excused = [each for each in readers if each.name in self._reused]
        for reader, file in readers.items():
            if reader not in excused and reader.withdraw(work):
                self._say(
                    f"{reader.name} reads {file.details['path']}, which has changed: {reader.consequence}."
                )
        proposed = adoptions(self._reused, self._plan, work) + [
            Record(ADOPTED, each.id, {"codes": {}, "names": [reader.name]})
            for reader in excused
            for each in reader.segments(work)
        ]
        refused = self._verify(proposed)
        for reader in (each for each in excused if each.name in refused):
            reader.withdraw(work)
        kept = [each for each in proposed if refused.isdisjoint(each.details["names"])]
        for name in sorted({name for each in kept for name in each.details["names"]}):
            self._say(f"reuse={name}: a sample of its stored rows is the same, so they are kept.")
        work.record(
            [
                *kept,
                *(Record(SUPERSEDED, old.id) for old, _ in files),
                *(new for _, new in files if new.details["name"] in self._reused),
                *([] if environment.is_recorded(present, work.records) else [present]),
            ]
        )

    def has_unpaired_rows(self, counts: Sequence[int]) -> bool:
        """If estimators saw different data, their fits must next be compared with the present data."""
        examples = {each.cell.name: each for each in unpaired(self._work, counts)}
        for name, example in examples.items():
            if name in self._redrawn:
                raise RunError(f"{example}, so {name}.draw does not repeat. {SAME_DATA_REMEDY}")
            self._say(f"{example}: the fits of {name} are kept only where the data are the same as now.")
            self._redrawn.add(name)
            Culprit("scenario", name).withdraw(self._work)
        return bool(examples)

    def check_new(self) -> None:
        """Find the code whose rows do not repeat."""
        work = self._work

        def is_new(segment: Segment) -> bool:
            return segment.id not in self._earlier

        if not any(map(is_new, work.segments())):
            return
        new = (each for each in self._stored(work, built_in=False) if any(map(is_new, each.segments)))
        samples = choose(self._plan, work, new, lambda _: None, new=True)
        findings, _ = self._examine(work, samples, refit=lambda each: is_new(each.fits))
        note_unrepeatable(work, findings)

    def _verify(self, proposed: Sequence[Record]) -> set[str]:
        """Compute a sample afresh, as if these adoptions held. Returns the names that are refused."""
        plan, present, records = self._plan, self._environment, self._work.records
        work = self._work.supposing(proposed) if proposed else self._work
        for sentence in changes(plan, work, environment.upgrades(present, records)):
            self._say(sentence)
        adopted = {each.subject: each.details["names"] for each in proposed}
        # Our own methods read nothing but their data, and tests pin their results.
        is_known = self._study.backend.address is None and environment.is_only_environment(present, records)
        stored = self._stored(work, built_in=bool(proposed) or not is_known)
        samples = choose(
            plan,
            work,
            stored,
            lambda sample: tuple(each.id in adopted for each in sample.segments),
            new=False,
        )
        findings, unchecked = self._examine(work, samples, refit=lambda _: True)
        for name in sorted(plan.estimators[each].name for each in unchecked):
            self._say(f"The stored rows of {name} are kept unverified, since it cannot run now.")
        note_unrepeatable(self._work, (each for each in findings if each.unrepeatable))
        return self._act_on((each for each in findings if each.changed), adopted)

    def _examine(
        self, work: Work, samples: Sequence[SampledRows], *, refit: Callable[[SampledRows], bool]
    ) -> tuple[list[Finding], set[int]]:
        fits = [(len(each.piece.replications), each.fits.seconds) for each in samples if refit(each)]
        if (seconds := sum(count * each for count, each in fits)) > SILENT_SECONDS:
            total = counted(sum(count for count, _ in fits), "fit")
            self._say(f"Repeating {total} as a check, which took {seconds:,.0f} s on one worker before.")
        return examine(work, samples, self._scheduler.rerun, refit=refit)

    def _act_on(self, findings: Iterable[Finding], adopted: dict[str, list[str]]) -> set[str]:
        refused: set[str] = set()
        for finding in findings:
            culprit = Culprit.of(finding)
            where = f"{self._plan.cells[finding.sample.cell]}, replication {finding.replication}"
            names = adopted.get(finding.segment.id) or adopted.get(finding.sample.fits.id, [])
            for name in {culprit.name} if culprit.name in names else set(names):
                if name not in refused:
                    self._say(
                        f"reuse={name} is refused: the results differ at {where}. They are computed again."
                    )
                refused.add(name)
            if not names and culprit.withdraw(self._work):
                self._say(
                    f"The {culprit.role} {culprit.name} no longer gives what is stored at {where}: "
                    f"{culprit.consequence}. {OTHER_INPUTS}"
                )
        return refused

    def _stored(self, work: Work, *, built_in: bool) -> list[SampledRows]:
        """This run's share of the stored rows; with `built_in`, also those of our own methods alone."""
        study, plan = self._study, self._plan
        if not built_in and all(code.built_in for _, code in plan.code):
            return []
        return [
            each.only(range(item.start, item.stop))
            for each in stored_rows(work, study.max_replications if study.precision else study.replications)
            if built_in or not self._is_built_in(each)
            for item in self._scheduler.own([_as_item(each)])
        ]

    def _is_built_in(self, sample: SampledRows) -> bool:
        methods = (self._plan.estimators[sample.estimator], *self._plan.metrics)
        return self._plan.cells[sample.cell].code.built_in and all(each.code.built_in for each in methods)


def _as_item(sample: SampledRows) -> WorkItem:
    rows = sample.piece.replications
    return WorkItem(sample.cell, (Need(sample.estimator, ()),), rows.start, rows.stop)
