"""One replication again, with nothing caught: its data, and its result or full traceback."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.config.build import build_study
from simstudy.config.limits import is_number, whole
from simstudy.config.overrides import Override
from simstudy.config.study import BAND_FIELDS, FIELDS, Entry, Label, Study
from simstudy.draw.capture import capturing
from simstudy.draw.datasets import Datasets
from simstudy.errors import ConfigError, suggest
from simstudy.estimate.batch import DATA_CHECK, EXTRA, NOTES, Batch
from simstudy.plan.build import Plan, planned
from simstudy.plan.options import spelled
from simstudy.runner.messages import Need, Task, WorkItem
from simstudy.runner.settings import one_thread
from simstudy.runner.task import Evaluation, TaskRunner
from simstudy.store.folder import WORK
from simstudy.store.manifest import CellRecord, Manifest
from simstudy.store.outline import Outline
from simstudy.store.pairing import other_data
from simstudy.store.reader import StoredRun
from simstudy.store.work import Work


@dataclass
class Replay:
    """One replication of one estimator."""

    data: tuple[Any, ...] = dataclasses.field(default=(), repr=False)
    """The estimator's arguments."""
    values: dict[str, Any] = dataclasses.field(default_factory=dict)
    """What it returned, the metrics, and the truth if the data set has its own."""
    error: str | None = None
    warning: str | None = None
    exception: BaseException | None = dataclasses.field(default=None, repr=False)
    """What was raised, with its traceback: pass `exception.__traceback__` to `pdb.post_mortem`."""
    code_changed: bool = False
    """Whether the code differs from that which the stored run used."""


def replay_row(
    folder: str | Path,
    labels: Mapping[str, Any],
    estimator: str,
    replication: int,
    code: Iterable[Any] = (),
    on_data: Callable[[tuple[Any, ...]], None] = lambda data: None,
) -> Replay:
    """`code` has the functions and classes that cannot be imported. `on_data` runs before the estimator."""
    run = StoredRun(folder)
    record = _find_cell(run.manifest, labels)
    replication = whole("replication", replication, 0, record.replications - 1)
    if estimator not in run.manifest.estimators:
        raise ConfigError(
            f"The run has no estimator {estimator!r}. {suggest(estimator, run.manifest.estimators)}"
        )
    with planned(_stored_study(run, estimator, list(code))) as plan:
        cells = [cell for cell in plan.cells if _spelled(cell.labels) == _spelled(record.labels)]
        methods = tuple(method for method in plan.estimators if method.name == estimator)
        if not (cells and methods):
            raise ConfigError("The study's code no longer makes that cell or estimator. Run the study again.")
        plan = dataclasses.replace(plan, cells=(cells[0],), estimators=methods)
        if run.format == 1 and not cells[0].blockwise:
            raise ConfigError(
                f"This row's data can no longer be drawn: release 0.1.0 made {run.folder}, and a plain "
                "scenario now draws other numbers. Replay it with that release, or run the study again."
            )
        return _replay(run, plan, replication, on_data)


def _replay(
    run: StoredRun, plan: Plan, replication: int, on_data: Callable[[tuple[Any, ...]], None]
) -> Replay:
    """A task of one row, on the code that a run uses."""
    replay = Replay(code_changed=any(each.digest not in run.manifest.fingerprints for _, each in plan.code))
    runner = TaskRunner(plan)
    item = WorkItem(0, (Need(0, tuple(range(len(plan.metrics)))),), replication, replication + 1)
    with one_thread(plan), capturing(runner.rngs) as capture:
        capture.exceptions = {}
        chunk = runner.chunk(item, capture)
        datasets = runner.datasets(0, chunk, capture).only(range(replication, replication + 1))
        _require_stored_data(run, plan, datasets)
        if replication not in datasets.errors:
            replay.data = datasets.arguments(0)
            on_data(replay.data)
        (evaluation,), _ = runner.step(item, Task([item]), capture, math.inf)
    _describe(replay, evaluation, replication)
    replay.exception = capture.exceptions.get(replication)
    return replay


def _require_stored_data(run: StoredRun, plan: Plan, datasets: Datasets) -> None:
    (cell,), (estimator,), (replication,) = plan.cells, plan.estimators, datasets.replications
    work = Work(run.folder / WORK, Outline.of(plan))
    checks = [
        work.read(fits, [DATA_CHECK])[0][(replication - fits.start) * fits.width].as_py()
        for fits in work.fits_of(cell.key, estimator.name)
        if replication in fits.replications
    ]
    if checks and other_data(np.array(checks, float), datasets.checks[0]).all():
        if cell.code.digest in run.manifest.fingerprints:
            raise ConfigError(
                f"This row's data can no longer be drawn, though the code of {cell.name} is the same. It may "
                "read something that has changed, or loop over a set: sort that, and run the study again."
            )
        raise ConfigError(
            f"This row's data can no longer be drawn: {cell.name} has changed since the run. "
            "Undo the change, or run the study again."
        )


def _describe(replay: Replay, evaluation: Evaluation, replication: int) -> None:
    row = replication - evaluation.fits.replications.start
    metrics = zip((metric.name for metric in evaluation.evaluator.metrics), evaluation.metrics, strict=True)
    for metric, batch in [(None, evaluation.fits), *metrics]:
        for column, prefix, value in _filled(batch, row):
            source = f"{prefix}metric {metric}: " if metric else prefix
            if column == "error":
                replay.error = replay.error or source + value
            elif column == "warning":
                replay.warning = replay.warning or source + value
            elif column.startswith(EXTRA):
                replay.values[column.split(".", 2)[2]] = value
            elif column == "value" or (not metric and column in ("truth", *FIELDS, *BAND_FIELDS)):
                replay.values[prefix + (metric or column)] = value


def _filled(batch: Batch, row: int) -> Iterator[tuple[str, str, Any]]:
    """A row's values, each with its column and its estimand as a prefix. A note of the whole fit has none."""
    for column, values in batch.columns.items():
        own = values[row].tolist()
        is_note_of_fit = column in NOTES and len(set(own)) == 1
        for estimand, value in zip([None] if is_note_of_fit else batch.estimands, own, strict=False):
            if value is not None and value == value:
                yield column, "" if estimand is None else f"{estimand}: ", value


def _spelled(labels: Mapping[str, Any]) -> dict[str, str]:
    return {key: spelled(value) for key, value in labels.items()}


def _equal(stored: Label | None, wanted: Any) -> bool:
    if is_number(stored) and isinstance(wanted, str):
        try:
            return float(wanted) == stored
        except ValueError:
            return False
    return spelled(stored).lower() == spelled(wanted).lower()


def _find_cell(manifest: Manifest, labels: Mapping[str, Any]) -> CellRecord:
    cells = manifest.cells
    for key, wanted in labels.items():
        if key not in manifest.cell_columns:
            raise ConfigError(f"The run's cells have no {key!r}. {suggest(key, manifest.cell_columns)}")
        matching = [cell for cell in cells if _equal(cell.labels.get(key), wanted)]
        if not matching:
            known = dict.fromkeys(spelled(cell.labels[key]) for cell in cells if key in cell.labels)
            raise ConfigError(f"No such cell has {key}={wanted}. {suggest('', known)}")
        cells = matching
    cells = [cell for cell in cells if cell.labels.keys() == labels.keys()] or cells
    if open_keys := [
        key for key in manifest.cell_columns if len({cell.labels.get(key) for cell in cells}) > 1
    ]:
        raise ConfigError(f"{len(cells)} cells match. Add {' '.join(f'{key}=…' for key in open_keys)}.")
    return cells[0]


def _stored_study(run: StoredRun, estimator: str, code: Sequence[Any]) -> Study:
    """The stored study, less the other estimators, whose code need not be at hand."""
    settings = run.manifest.config | dict.fromkeys(("reference", "precision", "measures", "claims"))
    study = build_study(None, [Override(key, value) for key, value in settings.items()])
    at_hand = {f"__main__.{Entry(each).label}": each for each in code}

    def restored(entries: Iterable[Entry]) -> tuple[Entry, ...]:
        return tuple(
            dataclasses.replace(each, target=at_hand.get(each.target, each.target)) for each in entries
        )

    wanted = (
        each for each in study.estimators if estimator == each.label or estimator.startswith(f"{each.label}(")
    )
    folders = (
        *((run.folder / folder).resolve() for folder in run.manifest.code_folders),
        *study.code_folders,
    )
    return dataclasses.replace(
        study,
        scenarios=restored(study.scenarios),
        estimators=restored(wanted),
        metrics=None if study.metrics is None else restored(study.metrics),
        code_folders=tuple(dict.fromkeys(folders)),
    )
