"""Writing to a results folder: one run at a time, and never someone else's files."""

import contextlib
import errno
import itertools
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from simstudy.errors import FolderError
from simstudy.store.files import UNFINISHED, file_digest, removing
from simstudy.store.jobs import JOBS, job_name, read_jobs
from simstudy.store.manifest import FORMAT_VERSION, INDEX, Index

LOCK = ".simstudy.lock"
WORK = "work"
WORK_FILES = (f"{WORK}/fits/*.parquet", f"{WORK}/*.log")
FILE_BROWSERS = (".DS_Store", "Thumbs.db", "desktop.ini")
# Windows gives EINVAL for a name with a sign such as ":" or "?".
UNWRITABLE = (errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ENOENT, errno.EINVAL)
NO_LOCKS = (errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)


class Folder:
    """A locked folder, with the record of which published files are ours and are up to date."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.index = Index.read(path)

    @property
    def work(self) -> Path:
        return self.path / WORK

    def files(self) -> list[Path]:
        return [self.path / name for written in self.index.files.values() for name in written]

    def is_current(self, step: str) -> bool:
        written = ((self.path / name, digest) for name, digest in self.index.files.get(step, {}).items())
        return step in self.index.finished and all(
            path.is_file() and file_digest(path) == digest for path, digest in written
        )

    def set_aside_older_format(self) -> Path | None:
        """Move results of an older format, which a run cannot add to, to a subfolder. Returns that folder."""
        if self.index.format == FORMAT_VERSION:
            return None
        old = self.index
        names = (f"format{old.format}{f'-{number}' if number > 1 else ''}" for number in itertools.count(1))
        # A subfolder that has this index is one that an interrupted run began to fill.
        place = next(
            path
            for path in map(self.path.joinpath, names)
            if not path.exists() or ((path / INDEX).is_file() and Index.read(path).design == old.design)
        )
        if old.manifest:
            old.manifest["code_folders"] = [str(Path("..", each)) for each in old.manifest["code_folders"]]
        for note in old.notes:
            note["replay"] = _with_subfolder(note["replay"], place.name)
        old.write(place)
        for path in filter(Path.exists, [*self.files(), self.work]):
            if path.resolve().is_relative_to(self.path.resolve()):
                (place / path.relative_to(self.path)).parent.mkdir(exist_ok=True)
                path.replace(place / path.relative_to(self.path))
        self.index = Index()
        self.index.write(self.path)
        return place

    def ensure(self, step: str, write: Callable[[], Iterable[Path]]) -> None:
        if not self.is_current(step):
            self.discard(step)
            self.finish(step, write())

    def discard(self, *steps: str) -> None:
        """Remove what these steps wrote for an earlier design, and nothing else."""
        paths = [self.path / name for step in steps for name in self.index.files.pop(step, {})]
        self.index.finished = [step for step in self.index.finished if step not in steps]
        with removing(path for path in paths if path.resolve().is_relative_to(self.path.resolve())):
            self.index.write(self.path)

    def finish(self, step: str, written: Iterable[Path]) -> None:
        self.index.files[step] = {
            Path(os.path.relpath(path, self.path)).as_posix(): file_digest(path) for path in written
        }
        self.index.finished.append(step)
        self.index.write(self.path)


@contextlib.contextmanager
def claimed(path: Path, shard: tuple[int, int] | None = None) -> Iterator[Folder]:
    """The shards of a study share a folder, and only add work to it. Anything else has it to itself."""
    try:
        _refuse_others(path)
        path.mkdir(parents=True, exist_ok=True)
        (path / LOCK).touch()
        with _locked(path, LOCK if shard is None else JOBS / f"{job_name(shard)}.lock") as is_locked:
            for job in read_jobs(path):
                is_own = job_name(job.shard) == job_name(shard)
                if (not is_locked if is_own else None in (job.shard, shard)) and job.is_running:
                    raise _in_use(path)
            for pattern in (f"{UNFINISHED}*", f"*/{UNFINISHED}*", f"{WORK}/*/{UNFINISHED}*"):
                for leftover in path.glob(pattern) if shard is None else ():
                    leftover.unlink()
            if not (path / INDEX).exists():
                Index().write(path)
            yield Folder(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise FolderError(
                f"No space is left for {path} ({error.strerror}). Free some and run again to go on."
            ) from None
        if error.errno in UNWRITABLE:
            raise FolderError(f"Cannot write to {path}: {error}. Choose another output=….") from None
        raise


@contextlib.contextmanager
def _locked(folder: Path, name: str | Path) -> Iterator[bool]:
    """Yields False on a file system that has no locks, as some clusters' have not."""
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("a") as file:
        try:
            _lock(file.fileno())
            is_locked = True
        except (BlockingIOError, PermissionError):
            raise _in_use(folder) from None
        except OSError as error:
            if error.errno not in NO_LOCKS:
                raise
            is_locked = False
        yield is_locked


def _lock(descriptor: int) -> None:
    """Until the file is closed. filelock's fallback would take a killed run's file for a running one's."""
    if sys.platform == "win32":
        import msvcrt

        os.lseek(descriptor, 0, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _in_use(folder: Path) -> FolderError:
    return FolderError(
        f"Another run is using {folder}: its study is running. Wait for it, or choose another output=…."
    )


def _refuse_others(path: Path) -> None:
    if not path.exists():
        return
    # An index of nothing may be someone else's file of that name.
    if (path / INDEX).is_file() and (Index.read(path).files or any(map(any, map(path.glob, WORK_FILES)))):
        return
    if not path.is_dir():
        raise FolderError(f"{path} is a file. Choose a folder with output=….")
    names = [entry.name for entry in path.iterdir()]
    others = sorted(name for name in names if name not in FILE_BROWSERS and not name.startswith(UNFINISHED))
    # Only we make the lock file, and only in a folder that was ours.
    if others and LOCK not in names:
        raise FolderError(
            f"{path} holds other files ({others[0]}{', …' if others[1:] else ''}), and is left as it is. "
            "Choose a new or empty folder with output=…."
        )


def _with_subfolder(replay: str, name: str) -> str:
    """A note's command, for results that have moved into a subfolder."""
    if replay.startswith("simstudy.replay("):
        return replay.replace("', ", f"/{name}', ", 1)
    words = shlex.split(replay)
    return shlex.join([*words[:2], f"{words[2]}/{name}", *words[3:]])
