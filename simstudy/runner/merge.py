"""Joining the shards of a study into its results. No user code is imported."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from simstudy.errors import ConfigError, FolderError, counted, listed_numbers
from simstudy.runner.final_summary import Finished, total_failures
from simstudy.runner.outputs import derive_files, publish, require_paired
from simstudy.store.assembly import Assembly
from simstudy.store.files import replacing
from simstudy.store.folder import WORK, claimed
from simstudy.store.jobs import FINISHED, Job, latest, read_jobs, reporting
from simstudy.store.records import FILE
from simstudy.store.rows import NOT_RUN
from simstudy.store.stored_study import StoredStudy
from simstudy.store.work import Work

SHARD_SETTING = re.compile(r"""(, | )'?shard(=|': )['"]?\d+/\d+['"]?""")


def merge(parts: Sequence[Path], output: Path | None = None) -> Finished:
    """`parts` are folders that shards wrote to. Without an `output`, the only one is merged in place."""
    parts = list({part.resolve(): part for part in parts}.values())
    if output is None and len(parts) > 1:
        raise ConfigError("Several folders need one to be merged into. Add --output FOLDER.")
    output = output or parts[0]
    shards = _finished_shards(parts)
    part, first = shards[0]
    study = StoredStudy.of(first, part)
    manifest = replace(
        study.manifest,
        command=SHARD_SETTING.sub("", first.command),
        code_folders=[_moved(each, part, output) for each in study.manifest.code_folders],
    )
    abandoned = {name: reason for _, job in reversed(shards) for name, reason in job.abandoned.items()}
    with claimed(output) as folder:
        folder.set_aside_older_format()
        for other in parts:
            _copy_work(other / WORK, folder.work)
        assembly = Assembly(Work(folder.work, study.outline, provisional=True), manifest, abandoned)
        _require_every_row(assembly)
        _require_same_files(assembly)
        require_paired(assembly)
        job = replace(study, manifest=manifest).start_job(output, None)
        job.abandoned = abandoned
        with reporting(job, output, lambda _: None):
            publish(folder, assembly, has_new_rows=True)
            results = derive_files(folder, report=study.report)
        problems = [reason.removeprefix(NOT_RUN) for reason in abandoned.values()]
        return Finished(results, folder.files(), problems + total_failures(results, excused=abandoned))


def _finished_shards(parts: Sequence[Path]) -> list[tuple[Path, Job]]:
    """One job for each shard, in order, with its folder."""
    found = []
    for part in parts:
        if not (jobs := latest([job for job in read_jobs(part) if job.shard])):
            raise FolderError(f"{part} holds no shards. Give the folder of a run with shard=I/K.")
        found += [(part, job) for job in jobs]
    part, newest = max(found, key=lambda each: each[1].started)
    _, count = _shard(newest)
    for other in parts:
        own = [job for folder, job in found if folder == other]
        if _shard(own[0])[1] != count:
            raise FolderError(
                f"{other} has shards of {_shard(own[0])[1]}, and {part} of {count}. Merge those of one array."
            )
        if strangers := sorted(_shard(job)[0] for job in own if job.study != newest.study):
            raise FolderError(
                f"{_named(strangers)} in {other} ran another study than shard {_shard(newest)[0]} in {part}: "
                "the settings, the code or the libraries differ. Run them again alike, and then merge."
            )
    finished = {_shard(job)[0]: (folder, job) for folder, job in found if job.state == FINISHED}
    if missing := sorted(set(range(1, count + 1)) - finished.keys()):
        running = sorted(_shard(job)[0] for _, job in found if job.is_running)
        still = f" Still running: {listed_numbers(running)}." if running else ""
        raise FolderError(
            f"{_named(missing)} of {count} {'has' if len(missing) == 1 else 'have'} not finished.{still} "
            "Run what is missing, and then merge: finished work is kept."
        )
    return [finished[number] for number in sorted(finished)]


def _shard(job: Job) -> Sequence[int]:
    assert job.shard is not None
    return job.shard


def _named(numbers: Sequence[int]) -> str:
    return f"{'Shard' if len(numbers) == 1 else 'Shards'} {listed_numbers(numbers)}"


def _copy_work(source: Path, target: Path) -> None:
    """A file's name is its checksum, so one of the same name and size is there already."""
    for path in source.glob("*/[!.]*.parquet"):
        copy = target / path.relative_to(source)
        if not copy.exists() or copy.stat().st_size != path.stat().st_size:
            with replacing(copy) as temporary:
                shutil.copyfile(path, temporary)


def _require_every_row(assembly: Assembly) -> None:
    lacking = [
        (cell, name, piece.replications)
        for cell, by_estimator in zip(assembly.work.outline.cells, assembly.pieces, strict=True)
        for name, pieces in by_estimator.items()
        for piece in pieces
        if not piece.complete and name not in assembly.abandoned
    ]
    if lacking:
        count = sum(len(rows) for *_, rows in lacking)
        cell, name, rows = lacking[0]
        raise FolderError(
            f"The shards' work lacks {counted(count, 'fit')}, such as {name} "
            f"at {cell.text}, replication {rows.start}. Files were lost, or found to be out of date. Run the "
            "shards again, or the study without shard=: only those are computed."
        )


def _require_same_files(assembly: Assembly) -> None:
    """Shards with folders of their own cannot notice that a file changed between one and the next."""
    digests: dict[tuple[str, str], str] = {}
    readers = {*assembly.manifest.fingerprints, *(cell.name for cell in assembly.work.outline.cells)}
    for record in (each for each in assembly.work.records.of(FILE) if each.subject in readers):
        name, path, digest = (record.details[key] for key in ("name", "path", "digest"))
        if digests.setdefault((record.subject, path), digest) != digest:
            raise FolderError(
                f"{name} read different versions of {path} in different shards. Run all the shards again, "
                "which computes only what is out of date, and merge them into a new folder."
            )


def _moved(code_folder: str, part: Path, output: Path) -> str:
    place = (part.resolve() / code_folder).resolve()
    try:
        return os.path.relpath(place, output.resolve())
    except ValueError:  # another drive
        return str(place)
