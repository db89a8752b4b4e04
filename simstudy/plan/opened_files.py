"""The files that users' code really reads, as Python's audit events show them.

A library that opens a file from compiled code raises no event. Verification covers those.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any
from urllib.parse import unquote

from simstudy.plan.code_versions import is_users_file
from simstudy.plan.fingerprint import DependencyHasher

# The position of the path, or of the command, among each event's arguments.
EVENTS = {"open": 0, "sqlite3.connect": 0, "os.system": 0, "subprocess.Popen": 1}
# Tracebacks and compilers read these. Code counts by its fingerprint, so that a comment changes nothing.
CODE_SUFFIXES = (".py", ".pyc", ".nbi", ".nbc")
SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/")
DESCRIPTORS = (property, functools.cached_property, staticmethod, classmethod)

_watchers: list["OpenedFiles"] = []


class OpenedFiles:
    def __init__(self) -> None:
        self._began = time.time()
        self._readers: dict[str, set[CodeType]] = {}
        self._written: set[str] = set()

    def note(self, path: str, stack: set[CodeType], *, writes: bool) -> None:
        if writes:
            self._written.add(path)
        else:
            self._readers.setdefault(path, set()).update(stack)

    def inputs(self) -> dict[str, set[CodeType]]:
        """Each file with the functions that were running as it was opened, but for the code's own output."""
        return {path: stack for path, stack in self._readers.items() if self._is_input(path)}

    def _is_input(self, path: str) -> bool:
        try:
            status = Path(path).stat()
        except (OSError, ValueError):
            return False
        is_output = path in self._written or self._began <= status.st_mtime <= time.time()
        is_data = stat.S_ISREG(status.st_mode) and not path.startswith(SYSTEM_FOLDERS)
        return is_data and not is_output and is_users_file(path)


@contextlib.contextmanager
def watching_files() -> Iterator[OpenedFiles]:
    _install_hook()
    _watchers.append(opened := OpenedFiles())
    try:
        yield opened
    finally:
        _watchers.remove(opened)


def content_digest(path: Path) -> str | None:
    """None if the file cannot be read."""
    try:
        status = path.stat()
        return _content_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return None


def functions_of(code: Any) -> set[CodeType]:
    """Those of a scenario, estimator or metric. A helper counts for all who call it, since it may cache."""
    return _entry_points(code) | DependencyHasher(code).bytecode


def _entry_points(code: Any) -> set[CodeType]:
    if isinstance(code, functools.partial | functools.cached_property):
        return _entry_points(code.func)
    if isinstance(code, property):
        return _entry_points(code.fget)
    if hasattr(code := inspect.unwrap(code), "__code__"):
        return {code.__code__}
    members = (member for owner in type(code).__mro__ for member in vars(owner).values())
    methods = (each for each in members if inspect.isfunction(each) or isinstance(each, DESCRIPTORS))
    return set().union(*map(_entry_points, methods))


@functools.lru_cache(maxsize=4096)
def _content_digest(path: Path, *status: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def _install_hook() -> None:
    """Python cannot remove an audit hook, so there is one for the life of the process."""
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in EVENTS or not _watchers:
        return
    # An exception here would be raised in the user's call.
    with contextlib.suppress(TypeError, ValueError, OSError):
        names = _names(event, arguments[EVENTS[event]])
        stack = _stack(sys._getframe()) if names else set()
        writes = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
        folder = (event == "subprocess.Popen" and arguments[2]) or ""
        for name in names:
            _watchers[-1].note(str(Path(folder, name).absolute()), stack, writes=writes)


def _names(event: str, argument: Any) -> list[str]:
    """A command may name a script or its input in any word."""
    names = list(map(os.fsdecode, argument if isinstance(argument, list | tuple) else [argument]))
    if event == "open":
        return [name for name in names if not name.endswith(CODE_SUFFIXES)]
    if event == "sqlite3.connect":
        return [unquote(name[5:].partition("?")[0]) if name.startswith("file:") else name for name in names]
    return [*names, *(word.strip("'\"") for name in names for word in name.split())]


def _stack(frame: FrameType | None) -> set[CodeType]:
    """Inside an import, only up to it: what a module loads then is among its constants."""
    codes = set()
    while frame is not None and frame.f_code.co_name != "_find_and_load":
        codes.add(frame.f_code)
        frame = frame.f_back
    return codes
