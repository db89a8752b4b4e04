"""numba's disk cache, made safe against edits, damaged files and concurrent processes."""

import contextlib
import functools
import hashlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import filelock
import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock

QUIET_SECONDS = 60


@functools.cache
def cache_folder() -> Path:
    """A folder named for the whole package's source, since numba misses edits to a kernel's callees."""
    package = Path(__file__).parent
    digest = hashlib.sha256(f"{package} {numba.__version__}".encode())
    for path in sorted(package.rglob("*.py")):
        digest.update(path.read_bytes())
    root = getattr(numba.config, "CACHE_DIR", "") or platformdirs.user_cache_dir("simstudy")
    return Path(root) / f"kernels-{digest.hexdigest()[:16]}"


def announce_compiling() -> None:
    """Say so once, however many kernels and worker processes take part."""
    stamp = cache_folder() / "compiling"
    with contextlib.suppress(OSError):
        said = stamp.exists() and time.time() - stamp.stat().st_mtime < QUIET_SECONDS
        stamp.touch()
        if not said:
            print("\rCompiling numerical kernels; later runs load them from a cache.", file=sys.stderr)


class ForgivingCache(FunctionCache):
    """A cache whose damage or lack of space costs a compilation, never the run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        loaded = None
        try:
            loaded = super().load_overload(signature, context)
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()
        if loaded is None:
            announce_compiling()
        return loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


def cached_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """The compiled form of `function`. One process compiles it while the others wait and load it."""
    dispatcher: Any = numba.njit(error_model="numpy", nogil=True, **options)(function)
    folder = cache_folder()
    lock = filelock.FileLock(folder / f"{function.__module__}.{function.__name__}.lock")
    config: Any = numba.config
    with global_compiler_lock:
        try:
            with lock:
                users_folder, config.CACHE_DIR = config.CACHE_DIR, str(folder)
                try:
                    dispatcher._cache = ForgivingCache(function)
                finally:
                    config.CACHE_DIR = users_folder
        except OSError:
            announce_uncached(folder)
            return dispatcher
    compile_unlocked = dispatcher.compile

    def compile_in_turn(signature: Any) -> Any:
        with global_compiler_lock, lock:
            return compile_unlocked(signature)

    dispatcher.compile = compile_in_turn
    return dispatcher


@functools.cache
def announce_uncached(folder: Path) -> None:
    print(
        f"\rCompiling numerical kernels. {folder.parent} is not writable; set NUMBA_CACHE_DIR to keep them.",
        file=sys.stderr,
    )
