"""Writing a file so that a reader never sees a part of it, and its checksum."""

import contextlib
import hashlib
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from simstudy.errors import FolderError

UNFINISHED = ".unfinished-"


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = _temporary(path)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextlib.contextmanager
def removing(paths: Iterable[Path]) -> Iterator[None]:
    """Remove all of these files, or none if one is in use or the block fails."""
    moved: dict[Path, Path] = {}
    try:
        for path in filter(Path.exists, paths):
            try:
                moved[path] = path.replace(_temporary(path))
            except PermissionError as error:
                raise FolderError(
                    f"Cannot replace {path} ({error.strerror}). If another program has it open, close it, "
                    "and run again: the old results and all finished work are kept."
                ) from None
        yield
    except BaseException:
        for path, temporary in moved.items():
            temporary.replace(path)
        raise
    for temporary in moved.values():
        temporary.unlink()


def _temporary(path: Path) -> Path:
    # Shards on different machines share a folder, so a process id would not do.
    return path.with_name(f"{UNFINISHED}{uuid.uuid4().hex[:8]}-{path.name}")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
