"""Taking charge of a results folder: one run at a time, and never someone else's files."""

import contextlib
import errno
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import filelock

from simstudy.errors import FolderError
from simstudy.store.files import UNFINISHED
from simstudy.store.index import INDEX, Index

LOCK = ".simstudy.lock"
WORK = "work"
FILE_BROWSERS = (".DS_Store", "Thumbs.db", "desktop.ini")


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
        sizes = self.index.files.get(step, {})
        return step in self.index.finished and all(
            (self.path / name).is_file() and (self.path / name).stat().st_size == size
            for name, size in sizes.items()
        )

    def ensure(self, step: str, write: Callable[[], Iterable[Path]]) -> None:
        if not self.is_current(step):
            self.discard(step)
            self.finish(step, write())

    def discard(self, step: str) -> None:
        """Remove what a step wrote for an earlier design, and nothing else."""
        if step in self.index.finished:
            self.index.finished.remove(step)
            self.index.write(self.path)
        for name in self.index.files.pop(step, {}):
            if (self.path / name).resolve().is_relative_to(self.path.resolve()):
                (self.path / name).unlink(missing_ok=True)

    def finish(self, step: str, written: Iterable[Path]) -> None:
        self.index.files[step] = {
            Path(os.path.relpath(path, self.path)).as_posix(): path.stat().st_size for path in written
        }
        self.index.finished.append(step)
        self.index.write(self.path)


@contextlib.contextmanager
def claimed(path: Path) -> Iterator[Folder]:
    try:
        _refuse_others(path)
        path.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(path / LOCK, blocking=False):
            for pattern in (f"{UNFINISHED}*", f"*/{UNFINISHED}*"):
                for leftover in path.glob(pattern):
                    leftover.unlink()
            if not (path / INDEX).exists():
                Index().write(path)
            yield Folder(path)
    except filelock.Timeout:
        raise FolderError(f"Another run is using {path}. Wait for it, or choose another output=….") from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise FolderError(
                f"No space is left for {path} ({error.strerror}). Free some and run again to go on."
            ) from None
        if error.errno in (errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ENOENT):
            raise FolderError(f"Cannot write to {path}: {error}. Choose another output=….") from None
        raise


def _refuse_others(path: Path) -> None:
    if not path.exists():
        return
    # An index of nothing may be someone else's file of that name.
    if (path / INDEX).is_file() and (Index.read(path).files or any(path.glob(f"{WORK}/*.log"))):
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
