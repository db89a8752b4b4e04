"""numba's disk cache, made safe against edits, damaged files and concurrent processes."""

import contextlib
import functools
import gc
import hashlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock
import numba
import platformdirs
from llvmlite.binding import get_host_cpu_name
from numba.extending import typeof_impl

from estimators.compiled import Kernel

QUIET_SECONDS = 60
LONGEST_WAIT = 120  # seconds, after which a process compiles the kernel itself

_settings_lock = threading.RLock()


def cached_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """The compiled form of `function`. One process compiles it while the others wait and load it."""
    folder = cache_folder() / f"{function.__module__}.{function.__name__}"
    cached = _is_writable(folder)  # numba would fall back on a folder of its own, where code goes stale
    with _numba_settings(CACHE_DIR=str(folder)):
        dispatcher: Any = numba.njit(cache=cached, **options)(function)
    load_or_compile = dispatcher.compile

    def compile_safely(signature: Any) -> Any:
        with _numba_settings(), _without_garbage_collection():
            if not cached:
                _announce_uncached(folder.parents[1])
                return load_or_compile(signature)
            with _process_lock(folder / "lock"):
                if not any(folder.glob("*/*.nbi")):
                    _announce_compiling()
                try:
                    return load_or_compile(signature)
                except numba.NumbaError:
                    raise
                except Exception:
                    # A file is damaged, or the disk is full. In the second case the code is compiled by now.
                    for path in folder.glob("*/*"):
                        path.unlink(missing_ok=True)
                    return load_or_compile(signature)

    dispatcher.compile = compile_safely
    return dispatcher


@typeof_impl.register(Kernel)
def _typeof_kernel(kernel: Kernel, context: Any) -> Any:
    return numba.typeof(_callee(kernel))


@functools.cache
def _callee(kernel: Kernel) -> Any:
    """The form in which other kernels call this one. It is cached as a part of each of them.

    It is always inlined. Otherwise the process that compiles a caller would run another copy of this code
    than the one in the cache, and the two can differ in their last bits.
    """
    options: dict[str, Any] = kernel.options | {"no_cpython_wrapper": True, "forceinline": True}
    with _numba_settings():
        return numba.njit(**options)(kernel.function)


@functools.cache
def cache_folder() -> Path:
    """A folder named for the whole package's source, since numba misses edits to a kernel's callees."""
    package = Path(__file__).parent
    digest = hashlib.sha256(f"{package} {numba.__version__} {get_host_cpu_name()}".encode())
    for path in sorted(package.rglob("*.py")):
        digest.update(path.read_bytes())
    root = getattr(numba.config, "CACHE_DIR", "") or platformdirs.user_cache_dir("simstudy")
    return Path(root) / f"kernels-{digest.hexdigest()[:16]}"


@contextlib.contextmanager
def _numba_settings(**settings: Any) -> Iterator[None]:
    """Change numba's settings for our kernels alone.

    NUMBA_DISABLE_JIT is for debugging a user's code. Our kernels rely on numba's arithmetic, and would be a
    thousand times slower without it, so they are compiled regardless.
    """
    settings["DISABLE_JIT"] = False
    with _settings_lock:
        before = {name: getattr(numba.config, name) for name in settings}
        vars(numba.config).update(settings)
        try:
            yield
        finally:
            vars(numba.config).update(before)


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """numba makes so many objects that the collector would take a fifth of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "writable").touch()
    except OSError:
        return False
    return True


@contextlib.contextmanager
def _process_lock(path: Path) -> Iterator[None]:
    """Hold a lock if the file system has them. Without one, several processes may compile the same kernel."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, NotImplementedError):
            stack.enter_context(filelock.FileLock(path, timeout=LONGEST_WAIT))
        yield


def _announce_compiling() -> None:
    """Say so once, however many kernels and worker processes take part."""
    stamp = cache_folder() / "compiling"
    with contextlib.suppress(OSError):
        said = stamp.exists() and time.time() - stamp.stat().st_mtime < QUIET_SECONDS
        stamp.touch()
        if not said:
            print("\rCompiling numerical kernels; later runs load them from a cache.", file=sys.stderr)


@functools.cache
def _announce_uncached(root: Path) -> None:
    print(
        f"\rCompiling numerical kernels. {root} is not writable; set NUMBA_CACHE_DIR to keep them.",
        file=sys.stderr,
    )
