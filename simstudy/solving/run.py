"""A solve from end to end: its searches advance in rounds, on one set of workers."""

import contextlib
import copy
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from simstudy.config.study import Study
from simstudy.draw.trial import try_scenarios
from simstudy.errors import ConfigError, counted
from simstudy.measure.truths import fixed_true_values
from simstudy.plan.build import Plan, planned
from simstudy.plan.opened_files import watching_files
from simstudy.runner.compute import scheduled
from simstudy.runner.progress import Progress
from simstudy.runner.provenance import describe_run
from simstudy.runner.run import naming_slow_fits, sigterm_raises
from simstudy.runner.scheduler import Scheduler
from simstudy.runner.workers import workers_for
from simstudy.solving.answers import Answer
from simstudy.solving.candidates import CandidateValues, Series
from simstudy.solving.measuring import MeasureReader
from simstudy.solving.question import Question
from simstudy.solving.search import Search
from simstudy.solving.solution import Solution, write_solution
from simstudy.store.assembly import Assembly
from simstudy.store.folder import claimed
from simstudy.store.manifest import INDEX, SOLVE_FOLDER, CellRecord, Manifest
from simstudy.store.work import Work


@dataclass(frozen=True)
class _Case:
    """One estimator in one cell of the other factors."""

    series: Series
    first_cell: int
    """The position in the plan of the series' first row."""
    estimator: int
    search: Search


def solve_study(study: Study, question: Question, *, quiet: bool = False, isolate: bool = False) -> Solution:
    """With `isolate`, even jobs=1 uses a worker process, so that a crash in an estimator is survived."""
    if study.shard:
        raise ConfigError(
            "A solve cannot be cut into shards, as each round needs the last. Use jobs or dask."
        )
    # These keys speak of the study's own cells and counts.
    study = replace(study, replications=question.budget, precision=None, null_when={}, claims=None)
    candidates, progress = CandidateValues(question), Progress(quiet=quiet)
    with sigterm_raises(), naming_slow_fits(progress), contextlib.ExitStack() as stack:
        with watching_files() as opened:
            plan = stack.enter_context(planned(study, candidates.make_rows))
            cases = list(_cases(candidates, plan, question))
            get_workers = stack.enter_context(workers_for(study, plan, isolate=isolate))
            middles = sorted({case.first_cell + len(case.series.rows) // 2 for case in cases})
            sample = replace(plan, cells=tuple(plan.cells[middle] for middle in middles))
            try_scenarios(sample, study.null_value, study.replications)
            manifest, reader = describe_run(study, sample, ""), MeasureReader(question.measure, plan)
        counts = counted(len(candidates.series), "cell"), counted(len(plan.estimators), "estimator")
        progress.say(f"{study.name}: {' × '.join(counts)} × at most {question.budget:,} replications")
        with claimed(_own_folder(study.output)) as folder:
            with scheduled(study, plan, folder, progress, opened, get_workers) as (work, scheduler, _):
                while _run_round(cases, plan, manifest, work, scheduler, reader):
                    if not reader.found:
                        raise reader.why_not_found()
            for caution in _cautions(cases, plan, manifest, work):
                progress.say(caution)
            answers = [_answer(case, plan, question, reader) for case in cases]
            solution = Solution.of(question, answers)
            solution.files = write_solution(solution, folder.path, plot=study.report)
    return solution


def _own_folder(output: Path) -> Path:
    """A results folder inside the study's, so that a solve and a run never touch each other's files."""
    if not (output / INDEX).is_file():
        # Claimed once, the outer folder is ours, and a later run accepts it.
        with claimed(output):
            pass
    return output / SOLVE_FOLDER


def _cases(candidates: CandidateValues, plan: Plan, question: Question) -> Iterator[_Case]:
    starts = [0, *itertools.accumulate(len(series.rows) for series in candidates.series)]
    if starts.pop() != len(plan.cells):
        raise ConfigError(f"Two cells are the same but for {question.vary}. Remove one.")
    for series, start in zip(candidates.series, starts, strict=True):
        for estimator in range(len(plan.estimators)):
            yield _Case(series, start, estimator, Search(series.axis, question.target, question.budget))


def _run_round(
    cases: list[_Case],
    plan: Plan,
    manifest: Manifest,
    work: Work,
    scheduler: Scheduler,
    reader: MeasureReader,
) -> bool:
    """Returns whether any search went on."""
    rounds = [(case, case.search.next_round()) for case in cases]
    asked = [(case, index) for case, counts in rounds for index in counts]
    for estimator in sorted({case.estimator for case, _ in asked}):
        own = [(case, index) for case, index in asked if case.estimator == estimator]
        counts = {case.first_cell + index: case.search.counts[index] for case, index in own}
        scheduler.complete([counts.get(cell, 0) for cell in range(len(plan.cells))], estimator)
        measurements = reader.read(_assembly(plan, manifest, work, estimator, counts))
        for (case, index), measurement in zip(own, measurements, strict=True):
            # A test's critical value moves only with the sizes.
            case.search.record(index, measurement if case.series.is_whole else measurement._replace(tooth=0))
    return bool(asked)


def _assembly(plan: Plan, manifest: Manifest, work: Work, estimator: int, counts: dict[int, int]) -> Assembly:
    """One estimator's rows in the cells at these positions of the plan."""
    cells, outline, method = (
        [plan.cells[position] for position in counts],
        work.outline,
        plan.estimators[estimator],
    )
    truths = fixed_true_values(replace(plan, cells=tuple(cells)))
    records = [
        CellRecord(cell.labels, count, own, cell.quantity)
        for cell, count, own in zip(cells, counts.values(), truths, strict=True)
    ]
    view = copy.copy(work)
    view.outline = replace(
        outline,
        cells=[outline.cells[position] for position in counts],
        estimators=[outline.estimators[estimator]],
    )
    narrowed = replace(manifest, cells=records, estimators=[method.name], reference=None)
    return Assembly(view, narrowed, {method.name: "not run: it crashed or ran out of time too often"})


def _cautions(cases: list[_Case], plan: Plan, manifest: Manifest, work: Work) -> list[str]:
    """What a run would say of these rows, such as that they do not repeat."""
    cautions: list[str] = []
    for case in cases:
        counts = {case.first_cell + index: count for index, count in case.search.counts.items()}
        assembly = _assembly(plan, manifest, work, case.estimator, counts)
        assembly.add_cautions()
        cautions += assembly.manifest.cautions
    return list(dict.fromkeys(cautions))


def _answer(case: _Case, plan: Plan, question: Question, reader: MeasureReader) -> Answer:
    first, last = (plan.cells[case.first_cell + index].labels for index in (0, len(case.series.rows) - 1))
    constant = {name: value for name, value in first.items() if last.get(name) == value}
    estimator = plan.estimators[case.estimator].name
    return Answer(question, constant, estimator, case.series, case.search, reader.errors.get(estimator))
