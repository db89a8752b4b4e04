"""Records of the files that scenarios, estimators and metrics have read, and which of them have changed."""

import os
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from simstudy.plan.build import Plan
from simstudy.plan.opened_files import OpenedFiles, content_digest, functions_of
from simstudy.store.records import FILE, Record, as_table
from simstudy.store.work import Work


def file_tables(plan: Plan, opened: OpenedFiles) -> list[pa.Table]:
    """A table of records to store, unless no file was read."""
    records = list(_file_records(plan, opened))
    return [as_table(records)] if records else []


def changed_files(plan: Plan, work: Work) -> list[tuple[Record, Record]]:
    """The record of each changed file that the plan's code has read, with a record of it as it is now."""
    names = {name for name, _ in plan.code}
    records = (each for each in work.records.of(FILE) if each.details["name"] in names)
    pairs = ((each, _as_now(each, work.folder)) for each in records)
    return [(old, new) for old, new in pairs if new.details != old.details]


def _as_now(record: Record, work_folder: Path) -> Record:
    """A file that is gone has not changed: it may have been a cache, or be on the workers' machines."""
    details = record.details
    # The project may have been moved or copied with its results.
    paths = (Path(os.path.normpath(work_folder.absolute() / details["relative"])), Path(details["path"]))
    digest = next(filter(None, map(content_digest, paths)), details["digest"])
    return Record(FILE, record.subject, details | {"digest": digest})


def _file_records(plan: Plan, opened: OpenedFiles) -> Iterator[Record]:
    if not (inputs := opened.inputs()):
        return
    scenarios = {cell.name: cell.scenario for cell in plan.cells}
    readers = [(name, "scenario", name, functions_of(each)) for name, each in scenarios.items()]
    for role, methods in (("estimator", plan.estimators), ("metric", plan.metrics)):
        readers += [(each.code.digest, role, each.name, functions_of(each.function)) for each in methods]
    for path, stack in inputs.items():
        for subject, role, name, functions in readers:
            if not functions.isdisjoint(stack) and (digest := content_digest(Path(path))):
                yield Record(FILE, subject, {"role": role, "name": name, "path": path, "digest": digest})
