"""A plan packed with the user's code, for workers that have no copy of it."""

import functools
import gc
import importlib.util
import pickle
import sys
import threading
import uuid
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

import pyarrow as pa
import threadpoolctl

from simstudy.errors import ConfigError, describe
from simstudy.plan.build import Plan
from simstudy.plan.code_versions import engine_release, is_users_module, location, methods_release
from simstudy.plan.loading import SourceLoader, loaded_source
from simstudy.runner.messages import Task, TaskResult
from simstudy.runner.pickling import pickled
from simstudy.runner.settings import apply_settings, callers_settings
from simstudy.runner.task import TaskRunner

# Warning filters and the loaded modules belong to the process, so a threaded worker takes tasks in turn.
_LOCK = threading.Lock()


@dataclass(frozen=True)
class Payload:
    identity: str
    release: str
    plan: bytes = field(repr=False, compare=False)
    sources: dict[str, tuple[str, bytes]] = field(repr=False, compare=False)
    """The path and source of each of the user's modules, for what is imported by name."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in self.sources:
            return None
        file, source = self.sources[name]
        loader: Any = SourceLoader(name, file, source)  # the stubs ask for a method that Python 3.15 dropped
        return importlib.util.spec_from_file_location(name, file, loader=loader)


def pack(plan: Plan) -> Payload:
    reach = plan.reach()
    nearby = _with_neighbours({namespace.get("__name__", "") for namespace in reach.namespaces.values()})
    sources = {module.__name__: source for module in nearby if (source := _source(module))}
    modules = [module for module in nearby if module.__name__ in sources]
    in_scripts = [each for each in reach.looked_up if each[0].__globals__.get("__name__") not in sources]
    # A module with something that cannot be pickled is imported from its source instead.
    for copied, looked_up, whole in ((modules, reach.looked_up, reach.whole_modules), ([], in_scripts, [])):
        try:
            packed = pickled((plan, callers_settings(), looked_up, whole), copied)
            return Payload(uuid.uuid4().hex, _release(), packed, sources)
        except Exception as error:
            problem = describe(error)
    raise ConfigError(
        f"The study cannot be sent to workers ({problem}). Move it into a module, or use jobs=1."
    )


def run_task(payload: Payload, task: Task) -> TaskResult:
    with _LOCK:
        return _unpack(payload).run(task)


@functools.lru_cache(maxsize=1)
def _unpack(payload: Payload) -> TaskRunner:
    if payload.release != _release():
        raise ConfigError(
            "A worker has another Python, NumPy, SciPy or simstudy than this process. Install the same."
        )
    sys.meta_path[:] = [payload, *(finder for finder in sys.meta_path if not isinstance(finder, Payload))]
    for name in payload.sources:
        sys.modules.pop(name, None)
    try:
        plan, settings, looked_up, _ = pickle.loads(payload.plan)
    except Exception as error:
        raise ConfigError(
            f"A worker cannot load the study ({describe(error)}). Install what it needs there."
        ) from None
    for function, names in looked_up:
        function.__globals__.update(names)
    apply_settings(settings, plan)
    # A BLAS routine's last bits depend on its number of threads.
    threadpoolctl.threadpool_limits(1)
    pa.array([])  # Arrow loads pandas on its first use, which need not wait for the first task
    gc.freeze()  # or the garbage collector would go through every library's objects again and again
    return TaskRunner(plan)


def _release() -> str:
    return f"{sys.version_info[:2]} {engine_release()} {methods_release()}"


def _with_neighbours(names: set[str]) -> list[ModuleType]:
    """These modules, and the user's others from the same folders, which they may import."""
    roots = {
        name: Path(file.removesuffix("__init__.py")).parts[: -1 - name.count(".")]
        for name, module in list(sys.modules.items())
        if not name.startswith("__") and (file := location(module)) and is_users_module(name)
        if module.__name__ == name
    }
    reached = {roots[name] for name in names & roots.keys()}
    return [sys.modules[name] for name, root in roots.items() if root in reached]


def _source(module: ModuleType) -> tuple[str, bytes] | None:
    path = Path(location(module) or "")
    if (source := loaded_source(vars(module))) is not None:
        return str(path), source
    return (str(path / "__init__.py"), b"") if hasattr(module, "__path__") else None
