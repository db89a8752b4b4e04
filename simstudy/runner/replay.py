"""One replication again, with nothing caught: its data, and its result or full traceback."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simstudy.config.build import build_study
from simstudy.config.overrides import Override
from simstudy.config.study import Entry, Label, Study
from simstudy.config.validation import is_number, whole
from simstudy.draw.samples import draw, draw_block, row_drawer
from simstudy.draw.strays import restoring, with_strays
from simstudy.draw.trouble import FAILURES, recording_warnings, take
from simstudy.errors import ConfigError, suggest
from simstudy.estimate.calls import Caller
from simstudy.measure.metrics import Measurer
from simstudy.plan.build import Plan, planned
from simstudy.plan.cells import Cell
from simstudy.plan.options import spelled
from simstudy.store.manifest import CellRecord, Manifest
from simstudy.store.reader import StoredRun


@dataclass
class Replay:
    """One replication of one estimator."""

    data: tuple[Any, ...] = dataclasses.field(default=(), repr=False)
    """The estimator's arguments."""
    values: dict[str, float] = dataclasses.field(default_factory=dict)
    """What it returned, and the metrics."""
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
        replay = Replay(
            code_changed=any(each.digest not in run.manifest.fingerprints for _, each in plan.code)
        )
        _play(replay, with_strays(plan, numpys=True), replication, on_data)
        return replay


def _play(replay: Replay, plan: Plan, replication: int, on_data: Callable[[tuple[Any, ...]], None]) -> None:
    (cell,), (estimator,) = plan.cells, plan.estimators
    with recording_warnings() as caught, restoring(plan):
        block = cell.blocks.around(replication)
        samples = draw(cell, block, block.stop if estimator.blockwise else replication + 1, caught)
        if replication in samples.errors:
            replay.error = samples.errors[replication]
            replay.exception = _raised(lambda: _draw_uncaught(cell, block, replication))
            return
        replay.data = tuple(samples.row(replication))
        on_data(replay.data)
        caller = Caller(estimator, cell, samples, caught)
        batches = caller.batches(replication, replication + 1, float("inf"))
        batch = next(each for each in batches if replication in each.replications)
        row = replication - batch.replications.start
        replay.warning = batch.warnings.get(row)
        measurer = Measurer(cell, plan.metrics, caught)
        for estimand, estimates in batch.estimates.items():
            prefix, truth = f"{estimand}: " if estimand else "", measurer.truths[estimand]
            subjects = measurer.subjects(estimator, estimates, truth)
            if row in estimates.errors:
                replay.error = prefix + estimates.errors[row]
                replay.exception = _raised(lambda: caller.call_uncaught(replication))
                continue
            replay.values |= {prefix + name: float(values[row]) for name, values in estimates.fields.items()}
            for metric in plan.metrics if subjects is not None else ():
                try:
                    value = measurer.measure_row(metric, subjects[row], truth, replication)
                    replay.values[prefix + metric.name] = value
                except Exception as error:
                    replay.error, replay.exception = f"metric {metric.name}: {error}", error
                replay.warning = replay.warning or take(caught) or None


def _raised(action: Callable[[], Any]) -> BaseException | None:
    try:
        action()
    except FAILURES as error:
        return error
    return None


def _draw_uncaught(cell: Cell, block: range, replication: int) -> None:
    if cell.blockwise:
        draw_block(cell, block)
        return
    draw_next = row_drawer(cell, block)
    for _ in range(block.start, replication):
        _raised(draw_next)
    draw_next()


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
    settings = run.manifest.config | {"reference": None, "precision": None}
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
