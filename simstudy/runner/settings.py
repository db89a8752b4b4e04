"""Settings of the whole process that change what users' code computes, made the same wherever it runs."""

import contextlib
import decimal
import importlib
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import threadpoolctl

from simstudy.plan.build import Plan


@contextlib.contextmanager
def one_thread(plan: Plan) -> Iterator[None]:
    """The last bits of a BLAS routine, and of a sum over numba's `prange`, depend on the threads."""
    with threadpoolctl.threadpool_limits(1), contextlib.ExitStack() as restore:
        # Asking starts numba's threads, so a study that cannot use them does not.
        if "numba" in sys.modules and _libraries(plan) - {"numpy", "scipy", "pandas"}:
            numba = sys.modules["numba"]
            restore.callback(numba.set_num_threads, numba.get_num_threads())
            numba.set_num_threads(1)
        yield


def callers_settings() -> dict[str, Any]:
    """By module. Workers get the user's modules as they are in memory, and never run their top level."""
    settings: dict[str, Any] = {"decimal": decimal.getcontext(), "sys": sys.getrecursionlimit()}
    if "sklearn" in sys.modules:
        settings["sklearn"] = sys.modules["sklearn"].get_config()
    if "pandas" in sys.modules:
        with warnings.catch_warnings(action="ignore"):  # some options are deprecated
            settings["pandas"] = dict(_options(sys.modules["pandas"].options))
    return settings


def apply_settings(settings: dict[str, Any], plan: Plan) -> None:
    """In a worker. A library that the study does not use is left unloaded."""
    decimal.setcontext(settings["decimal"])
    sys.setrecursionlimit(settings["sys"])
    used = settings.keys() & (sys.modules.keys() | _libraries(plan))
    if "sklearn" in used:
        importlib.import_module("sklearn").set_config(**settings["sklearn"])
    if "pandas" in used:
        pandas = importlib.import_module("pandas")
        with warnings.catch_warnings(action="ignore"):
            for name, value in _options(pandas.options):
                if settings["pandas"].get(name, value) != value:
                    pandas.set_option(name, settings["pandas"][name])


def _libraries(plan: Plan) -> set[str]:
    return {name for _, code in plan.code for name in code.libraries}


def _options(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name in dir(group):
        if isinstance(value := getattr(group, name), type(group)):
            yield from _options(value, f"{prefix}{name}.")
        elif not callable(value):
            yield prefix + name, value
