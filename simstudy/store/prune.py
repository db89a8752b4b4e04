"""Deleting the stored work that a folder's last study does not use."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.config.limits import MAX_REPLICATIONS
from simstudy.errors import FolderError
from simstudy.store.files import file_digest
from simstudy.store.folder import WORK, claimed
from simstudy.store.jobs import JOBS, job_name, read_jobs
from simstudy.store.reader import StoredRun, unfinished
from simstudy.store.segments import Segment, segments_of
from simstudy.store.stored_study import StoredStudy
from simstudy.store.work import Work


@dataclass
class Unused:
    rows: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Replications, by "estimator" or "metric" and its name."""
    size: int = 0
    """In bytes. A file that is partly used counts by its share of rows."""


def prune(path: Path, *, delete: bool) -> Unused:
    """Further replications of the study's own cells are kept, since a longer run would use them."""
    if state := unfinished(path):
        raise FolderError(f"The study in {path} {state}. Prune it once it has finished.")
    with claimed(StoredRun(path).folder) as folder:
        jobs = read_jobs(path)
        if not jobs:
            raise FolderError(f"{path} has no record of the work that its study uses. Run the study again.")
        work = Work(folder.work, StoredStudy.of(jobs[0], path).outline, provisional=True)
        used, unused = _used(work), Unused()
        for file in [file for kind in ("fits", "metrics") for file in (path / WORK / kind).glob("*.parquet")]:
            segments = _segments(file)
            kept = [each for each in segments if each.offset in used[str(file)]]
            if kept and len(kept) == len(segments):
                continue
            for each in segments:
                if each.offset not in used[str(file)]:
                    name = ("metric", each.metric) if each.metric else ("estimator", each.estimator)
                    unused.rows[name] += len(each.replications)
            share = sum(map(_length, kept)) / max(1, sum(map(_length, segments)))
            unused.size += round(file.stat().st_size * (1 - share))
            if delete:
                work.add([_only(kept, file)] if kept else [], durable=True)
                file.unlink()
        for file in (path / JOBS).glob("*.json") if delete else ():
            if file.name not in (f"{job_name(None)}.json", jobs[0].study_file):
                file.unlink()
        return unused


def _used(work: Work) -> dict[str, set[int]]:
    """By file, the offsets of the segments that serve."""
    used = defaultdict(set)
    for cell in work.outline.cells:
        for estimator in work.outline.estimators:
            for piece in work.pieces(cell, estimator, MAX_REPLICATIONS):
                for segment in filter(None, (piece.fits, *piece.metrics.values())):
                    used[segment.file].add(segment.offset)
    return used


def _segments(file: Path) -> list[Segment]:
    """A damaged file has none."""
    if file_digest(file) != file.stem:
        return []
    with file.open("rb") as source:
        return segments_of(pq.read_metadata(source))


def _length(segment: Segment) -> int:
    return len(segment.replications) * segment.width


def _only(segments: list[Segment], file: Path) -> pa.Table:
    with file.open("rb") as source, pq.ParquetFile(source) as parquet:
        table = parquet.read(use_threads=False)
    moved, offset = [], 0
    for segment in segments:
        moved.append(vars(replace(segment, offset=offset)))
        offset += _length(segment)
    rows = pa.concat_tables([table.slice(each.offset, _length(each)) for each in segments])
    return rows.replace_schema_metadata({"segments": json.dumps(moved)})
