"""What each job on a folder says of itself: a whole run, or one shard. Reading this needs no lock."""

import contextlib
import json
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from simstudy.store.files import replacing

JOBS = Path("work", "jobs")
RUNNING, STOPPED, FINISHED = "running", "stopped", "finished"
BEAT_SECONDS = 5
# A job on another machine that has said nothing for this long was killed.
SILENT_SECONDS = 120


@dataclass
class Job:
    shard: Sequence[int] | None
    study: str
    """A digest of the settings and the code. The shards of one study share it."""
    study_file: str
    """The name of its `StoredStudy`."""
    command: str
    state: str = RUNNING
    host: str = field(default_factory=socket.gethostname)
    process: Sequence[float] = field(default_factory=lambda: _identity(psutil.Process()))
    started: float = field(default_factory=time.time)
    updated: float = 0.0
    seconds_left: float | None = None
    slow_fits: list[str] = field(default_factory=list)
    abandoned: dict[str, str] = field(default_factory=dict)
    """Why some of an estimator's rows were never tried."""

    @property
    def is_running(self) -> bool:
        if self.state != RUNNING:
            return False
        if self.host != socket.gethostname():
            return time.time() - self.updated < SILENT_SECONDS
        try:
            process = psutil.Process(int(self.process[0]))
            is_same = abs(_identity(process)[1] - self.process[1]) < 2  # the system's figure is not exact
            return is_same and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def write(self, folder: Path) -> None:
        with replacing(folder / JOBS / f"{job_name(self.shard)}.json") as temporary:
            temporary.write_text(json.dumps(vars(self)) + "\n", encoding="utf-8")


def job_name(shard: Sequence[int] | None) -> str:
    return "run" if shard is None else f"shard-{shard[0]}-of-{shard[1]}"


def read_jobs(folder: Path) -> list[Job]:
    """Newest first. A damaged file is passed over."""
    jobs = []
    for path in (*(folder / JOBS).glob("run.json"), *(folder / JOBS).glob("shard-*.json")):
        with contextlib.suppress(OSError, ValueError, TypeError):
            jobs.append(Job(**json.loads(path.read_bytes())))
    return sorted(jobs, key=lambda job: -job.started)


def latest(jobs: Sequence[Job]) -> list[Job]:
    """Of jobs that are newest first, the first, with the others of its array if it is a shard."""
    counts = [job.shard and job.shard[1] for job in jobs]
    return [job for job, count in zip(jobs, counts, strict=True) if count == counts[0]]


@contextlib.contextmanager
def reporting(job: Job, folder: Path, update: Callable[[Job], None]) -> Iterator[None]:
    """Keep the job's file up to date for as long as the block runs, and then say how it ended."""
    ended = threading.Event()

    def write() -> None:
        job.updated = time.time()
        job.write(folder)

    def beat() -> None:
        while not ended.wait(BEAT_SECONDS):
            update(job)
            with contextlib.suppress(OSError):  # on Windows, a reader may have the file open
                write()

    write()
    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    state = STOPPED
    try:
        yield
        state = FINISHED
    finally:
        ended.set()
        thread.join()
        job.state, job.seconds_left, job.slow_fits = state, None, []
        with contextlib.suppress(*([OSError] if state == STOPPED else [])):  # what stopped it matters more
            write()


def _identity(process: psutil.Process) -> tuple[int, float]:
    """An id alone may be given to another process later."""
    return process.pid, process.create_time()
