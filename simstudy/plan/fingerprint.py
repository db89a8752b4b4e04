"""A digest of all that a piece of code depends on, so that an edit is never served an old result.

The user's own code is followed through the live objects: a function's bytecode, and the helpers, constants
and modules that it names. Comments, layout and unrelated functions therefore change nothing. Libraries and
the built-in methods count by their version.
"""

import contextlib
import hashlib
import os
import random
import sys
import uuid
from collections.abc import Callable, Container, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from simstudy.plan.code_versions import is_ours, is_users_module, location, release
from simstudy.plan.objects import CACHE, PYTHONS_GENERATOR, Opaque, library_name, object_parts
from simstudy.plan.references import names_in_text, references

BOOKKEEPING = {
    *("__annotate_func__", "__annotations__", "__annotations_cache__", "__builtins__", "__cached__"),
    *("__dataclass_fields__", "__dataclass_params__", "__dict__", "__doc__", "__file__", "__firstlineno__"),
    *("__loader__", "__module__", "__path__", "__slotnames__", "__spec__", "__warningregistry__"),
    *("__weakref__", "_abc_impl"),
}
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
NEARBY_FOLDERS = 3

# By a digest that only a run's own changes to the user's objects led to, the digest from before that run.
_BEFORE_RUNS: dict[str, str] = {}
_REPEATS: ContextVar[dict[str, Callable[[], "Fingerprint"]] | None] = ContextVar("repeats", default=None)


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    holds_generators: bool
    uncacheable_reason: str | None
    """Why changes cannot be seen. The digest is then new every time."""
    libraries: tuple[str, ...] = ()
    """The top-level modules that it uses, but for Python's and ours."""
    built_in: bool = False
    """Whether it is one of our own methods, with nothing of the user's in its options."""


def digest_of(*texts: object) -> str:
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:20]


def fingerprint(*values: Any, reseeded: bool = False) -> Fingerprint:
    """With `reseeded`, the state of a random generator does not count, since the run will replace it."""
    return _ignoring_runs(lambda: DependencyHasher(values, reseeded=reseeded).fingerprint())


def draw_fingerprint(scenario: type, *values: Any) -> Fingerprint:
    """Of a scenario without its `truth` and `grid`, unless the rest of its code uses them."""
    omitted = {(owner, name) for owner in scenario.__mro__ for name in ("truth", "grid")}

    def take() -> Fingerprint:
        hasher = DependencyHasher((scenario, *values), omitted=omitted)
        if hasher.mentions("truth") or hasher.mentions("grid"):
            hasher = DependencyHasher((scenario, *values))
        return hasher.fingerprint()

    return _ignoring_runs(take)


class RunChanges:
    """A run may fill a dict or refit a global model. That is no edit, so the next run keeps the digest."""

    def __init__(self) -> None:
        self._repeats: dict[str, Callable[[], Fingerprint]] = {}

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        """Follow the fingerprints that are taken in this block."""
        token = _REPEATS.set(self._repeats)
        try:
            yield
        finally:
            _REPEATS.reset(token)

    def forgive(self) -> None:
        """Take them again, once the run is over."""
        for before, take in self._repeats.items():
            if (after := take().digest) != before:
                _BEFORE_RUNS[after] = before


def _ignoring_runs(take: Callable[[], Fingerprint]) -> Fingerprint:
    found, repeats = take(), _REPEATS.get()
    if repeats is None or found.built_in or found.uncacheable_reason:
        return found
    found = replace(found, digest=_BEFORE_RUNS.get(found.digest, found.digest))
    repeats[found.digest] = take
    return found


class DependencyHasher:
    """Visits everything that a value reaches, but for the `omitted` attributes of classes."""

    def __init__(
        self, start: Any, *, reseeded: bool = False, omitted: Container[tuple[type, str]] = ()
    ) -> None:
        self.uncacheable_reason: str | None = None
        self.namespaces: dict[int, dict[str, Any]] = {}
        """Of the user's modules that it reaches."""
        self.whole_modules: list[ModuleType] = []
        self.generators: list[Any] = []
        self.caches: list[Any] = []
        self.looked_up: list[tuple[FunctionType, dict[str, Any]]] = []
        """Functions with the globals that they may use, though their bytecode does not name them."""
        self.bytecode: set[CodeType] = set()
        """Of the user's functions that it reaches."""
        self._reseeded = reseeded
        self._omitted = omitted
        self._facts = hashlib.sha256()
        self._arrays: list[np.ndarray] = []
        self._visited: dict[int, tuple[int, Any]] = {}
        self._scopes: dict[int, FunctionType] = {}
        self._texts: set[str] = set()
        self._words: set[str] = set()
        self._libraries: set[str] = set()
        self._add(start)
        self._add_names_in_texts()

    def digest(self) -> str:
        """Arrays are read only now, since most visits just look for the user's modules and objects."""
        digest = self._facts.copy()
        for array in self._arrays:
            digest.update(array.tobytes())
        return digest.hexdigest()

    def fingerprint(self) -> Fingerprint:
        digest = uuid.uuid4().hex if self.uncacheable_reason else self.digest()
        libraries = sorted(name for name in self._libraries - sys.stdlib_module_names if not is_ours(name))
        built_in = any(map(is_ours, self._libraries)) and not self.namespaces and set(libraries) <= {"numpy"}
        return Fingerprint(
            digest[:20], bool(self.generators), self.uncacheable_reason, tuple(libraries), built_in
        )

    def mentions(self, name: str) -> bool:
        return name in self._words or name in self._texts

    def _release(self, module: str) -> str:
        self._libraries.add(module.partition(".")[0])
        return release(module)

    def _portable(self, text: str) -> str:
        """A path near the user's code counts from there, so that the project's folder can be renamed."""
        if not os.path.isabs(text):  # noqa: PTH117  (much faster than making a Path of every text)
            return text
        file = next(filter(None, (each.get("__file__") for each in self.namespaces.values())), "")
        for levels, folder in enumerate(Path(file).parents[:-1][:NEARBY_FOLDERS]):
            if Path(text).is_relative_to(folder):
                return f"{levels} above the code: {Path(text).relative_to(folder).as_posix()}"
        return text

    def _enter(self, *namespaces: dict[str, Any]) -> None:
        self.namespaces.update((id(namespace), namespace) for namespace in namespaces)

    def _note(self, *facts: Any) -> None:
        self._facts.update(repr(facts).encode())

    def _add(self, value: Any) -> None:
        kind = type(value)
        if kind is str or isinstance(value, PurePath):
            self._texts.add(str(value))
            self._note(self._portable(str(value)))
        elif value is None or value is ... or kind in (bool, int, float, complex, bytes):
            self._note(value)
        elif kind is tuple:
            self._note("tuple", len(value))
            for item in value:
                self._add(item)
        elif kind in (set, frozenset):
            self._add(("set", *sorted(value, key=lambda item: DependencyHasher(item).digest())))
        elif id(value) in self._visited:
            self._note("again", self._visited[id(value)][0])
        else:
            # Holding the value keeps its id from being used again.
            self._visited[id(value)] = (len(self._visited), value)
            try:
                self._add(self._parts(value))
            except Opaque as error:
                self.uncacheable_reason = str(error)
            except Exception:
                self.uncacheable_reason = "it uses an object that cannot be inspected"

    def _add_names_in_texts(self) -> None:
        for text in sorted(text for text in self._texts if "~" in text or "@" in text):
            for function in list(self._scopes.values()):
                scope = function.__globals__
                if named := {name: scope[name] for name in names_in_text(text, scope)}:
                    self.looked_up.append((function, named))
                    self._add(_namespace(named))

    def _parts(self, value: Any) -> tuple[Any, ...]:
        """What `value` is made of."""
        kind = type(value)
        if kind is list:
            return "list", *value
        if kind in (dict, MappingProxyType):
            return "dict", *value.items()
        if kind is np.ndarray and not value.dtype.hasobject:
            self._arrays.append(value)
            return str(value.dtype), value.shape
        if value is random or (callable(value) and getattr(value, "__self__", None) is PYTHONS_GENERATOR):
            self.generators.append(PYTHONS_GENERATOR)
        if isinstance(value, ModuleType):
            return self._module_parts(value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable
        if name := library_name(value):
            # Our own methods may move between files without changing what they compute.
            return name.rpartition(".")[2] if is_ours(name) else name, self._release(name)
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if isinstance(value, type):
            if value.__module__ in sys.modules and is_users_module(value.__module__):
                self._enter(vars(sys.modules[value.__module__]))
            members = tuple(item for item in _namespace(value) if (value, item[0]) not in self._omitted)
            return kind, value.__name__, value.__bases__, members
        if kind is CACHE:
            self.caches.append(value)
        elif kind in GENERATORS:
            self.generators.append(value)
            if self._reseeded:
                return kind, type(getattr(value, "bit_generator", None))
        return object_parts(value)

    def _module_parts(self, module: ModuleType) -> tuple[Any, ...]:
        if not is_users_module(module.__name__):
            return module.__name__, self._release(module.__name__)
        self._enter(vars(module))
        self.whole_modules.append(module)
        file = Path(location(module) or "")
        return (file.read_bytes(),) if file.suffix in (".so", ".pyd") else _namespace(module)

    def _function_parts(self, function: FunctionType) -> tuple[Any, ...]:
        cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
        state = (function.__defaults__, function.__kwdefaults__, cells, _namespace(function))
        scope, code = function.__globals__, function.__code__
        module = scope.get("__name__")
        if module == "functools" and hasattr(function, "registry"):
            # singledispatch, whose closure holds a cache.
            return code.co_qualname, function.registry
        if not is_users_module(module):
            return module, code.co_qualname, self._release(str(module)), state
        used = references(function)
        self.bytecode.add(code)
        self._enter(scope, *map(vars, used.modules))
        self._words |= used.words
        self._scopes.setdefault(id(scope), function)
        if used.imports_by_name:
            self.uncacheable_reason = f"{function.__name__} chooses a module to import as it runs"
        names = tuple(sorted(used.globals.items(), key=lambda item: item[0]))
        if used.dynamic:
            names = _namespace(scope)
            self.looked_up.append((function, dict(names)))
        constants = tuple(None if item is function.__doc__ else item for item in code.co_consts)
        signature = (code.co_argcount, code.co_kwonlyargcount)
        return code.replace(co_consts=constants), signature, state, names, tuple(used.imports)


def _namespace(owner: Any) -> tuple[tuple[str, Any], ...]:
    items = (owner if isinstance(owner, dict) else vars(owner)).items()
    return tuple(
        sorted(((key, value) for key, value in items if key not in BOOKKEEPING), key=lambda item: item[0])
    )
