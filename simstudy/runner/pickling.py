"""Pickling the user's code as it is in memory, which is what was fingerprinted."""

import functools
import io
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import cloudpickle

from simstudy.plan.objects import CACHE, NUMPYS_GENERATOR, PYTHONS_GENERATOR

GLOBAL_GENERATORS = (NUMPYS_GENERATOR, PYTHONS_GENERATOR)
IDENTITY = ("__name__", "__package__", "__path__", "__file__")


def pickled(value: Any, copied: Sequence[ModuleType]) -> bytes:
    """What comes from a script, a notebook or the `copied` modules goes by value, and the rest by name."""
    ours = [module for module in copied if module.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in ours:
        cloudpickle.register_pickle_by_value(module)
    try:
        file = io.BytesIO()
        _Pickler(file, copied).dump(value)
        return file.getvalue()
    finally:
        for module in ours:
            cloudpickle.unregister_pickle_by_value(module)


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._recipe = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, copied: Sequence[ModuleType]) -> None:
        super().__init__(file)
        self._by_name = sys.modules.keys() - {"__main__", *(module.__name__ for module in copied)}
        self._copies = {}
        for module in copied:
            identity = {key: value for key, value in vars(module).items() if key in IDENTITY}
            copy = self._copies[id(module)] = _Call(_empty_module, identity)
            # Otherwise a module's functions would not see what is assigned to `module.NAME`, nor it theirs.
            self.globals_ref[id(vars(module))] = _Call(vars, copy)

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if id(value) in self._copies:
            members = {key: item for key, item in vars(value).items() if key != "__builtins__"}
            return _same, (self._copies[id(value)],), members, None, None, _install
        if kind is CACHE and value.__module__ not in self._by_name:
            return _cached, (value.__wrapped__, value.cache_parameters()), vars(value)
        if kind is functools.cached_property:
            return kind, (value.func,), {"attrname": value.attrname}
        for position, generator in enumerate(GLOBAL_GENERATORS):
            if value is generator:
                # A frozen SciPy distribution holds it, and copies would repeat each other's numbers.
                return _global_generator, (position,)
        return super().reducer_override(value)


def _empty_module(identity: dict[str, Any]) -> ModuleType:
    module = ModuleType(identity["__name__"])
    vars(module).update(identity)
    return module


def _same(module: ModuleType) -> ModuleType:
    return module


def _install(module: ModuleType, members: dict[str, Any]) -> None:
    vars(module).update(members)
    sys.modules[module.__name__] = module


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _global_generator(position: int) -> Any:
    return GLOBAL_GENERATORS[position]
