"""A plan packed with the user's code, for workers that have no copy of it."""

import functools
import importlib.util
import pickle
import sys
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

import cloudpickle
import threadpoolctl

from simstudy.errors import ConfigError, describe
from simstudy.plan.build import Plan
from simstudy.plan.loading import SourceLoader
from simstudy.plan.origins import builtins_release, engine_release, is_users_module, location
from simstudy.runner.task import Job, Outcome, perform

# Warning filters and the loaded modules belong to the process, so a threaded worker takes tasks in turn.
_TURN = threading.Lock()


@dataclass(frozen=True)
class Parcel:
    identity: str
    release: str
    plan: bytes = field(repr=False, compare=False)
    sources: dict[str, tuple[str, bytes]] = field(repr=False, compare=False)
    """The path and source of each of the user's modules, for what is imported by name."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in self.sources:
            return None
        file, source = self.sources[name]
        return importlib.util.spec_from_file_location(name, file, loader=SourceLoader(name, file, source))


def pack(plan: Plan) -> Parcel:
    """The user's functions travel as they are in memory, which is what was fingerprinted."""
    names = {name for _, code in plan.code for name in code.modules}
    names |= {name.rsplit(".", depth)[0] for name in names for depth in range(1, name.count(".") + 1)}
    modules = [
        sys.modules[name] for name in names - {"__main__"} if name in sys.modules and is_users_module(name)
    ]
    sources = {module.__name__: source for module in modules if (source := _source(module))}
    by_value = [module for module in modules if module.__name__ in sources]
    # Code that looks names up as it runs needs its whole module, and so does code that cannot be pickled.
    attempts = [[]] if any(code.dynamic for _, code in plan.code) else [by_value, []]
    for copied in attempts:
        try:
            return Parcel(uuid.uuid4().hex, _release(), _pickled(plan, copied), sources)
        except Exception as error:
            problem = describe(error)
    raise ConfigError(
        f"The study cannot be sent to workers ({problem}). Move it into a module, or use jobs=1."
    )


def perform_parcel(parcel: Parcel, jobs: Sequence[Job]) -> Outcome:
    with _TURN:
        return perform(_unpack(parcel), jobs)


@functools.lru_cache(maxsize=1)
def _unpack(parcel: Parcel) -> Plan:
    if parcel.release != _release():
        raise ConfigError(
            "A worker has another Python, NumPy, SciPy or simstudy than this process. Install the same."
        )
    sys.meta_path[:] = [parcel, *(finder for finder in sys.meta_path if not isinstance(finder, Parcel))]
    for name in parcel.sources:
        sys.modules.pop(name, None)
    try:
        plan: Plan = pickle.loads(parcel.plan)
    except Exception as error:
        raise ConfigError(
            f"A worker cannot load the study ({describe(error)}). Install what it needs there."
        ) from None
    # A BLAS routine's last bits depend on its number of threads.
    threadpoolctl.threadpool_limits(1)
    return plan


def _release() -> str:
    return f"{sys.version_info[:2]} {engine_release()} {builtins_release()}"


def _source(module: Any) -> tuple[str, bytes] | None:
    path = Path(location(module) or "")
    if isinstance(loader := getattr(module, "__loader__", None), SourceLoader):
        return str(path), loader.source
    if path.suffix == ".py" and path.is_file():
        return str(path), path.read_bytes()
    return (str(path / "__init__.py"), b"") if hasattr(module, "__path__") else None


def _pickled(plan: Plan, modules: Sequence[Any]) -> bytes:
    ours = [
        module for module in modules if module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    ]
    for module in ours:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(plan))
    finally:
        for module in ours:
            cloudpickle.unregister_pickle_by_value(module)
