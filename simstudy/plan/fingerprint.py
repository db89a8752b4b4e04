"""A digest of all that a piece of code depends on, so that an edit is never served an old result.

The user's own code is followed through the live objects: a function's bytecode, and the helpers, constants
and modules that it names. Comments, layout and unrelated functions therefore change nothing. Libraries and
the built-in methods count by their release.
"""

import copyreg
import functools
import hashlib
import io
import sys
import threading
import uuid
from dataclasses import dataclass
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from simstudy.plan.origins import is_users_module, location, release
from simstudy.plan.references import references

BOOKKEEPING = {
    *("__annotate_func__", "__annotations__", "__annotations_cache__", "__builtins__", "__cached__"),
    *("__dataclass_fields__", "__dataclass_params__", "__dict__", "__doc__", "__file__", "__firstlineno__"),
    *("__loader__", "__module__", "__path__", "__slotnames__", "__spec__", "__warningregistry__"),
    *("__weakref__", "_abc_impl"),
}
STATELESS = (type(threading.Lock()), type(threading.RLock()), type(vars(type)["__name__"]))


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    modules: frozenset[str] = frozenset()
    """The user's modules that the code reaches."""
    dynamic: bool = False
    """Whether the code looks names up as it runs, and so needs its whole module."""
    doubt: str | None = None
    """Why changes cannot be seen. The digest is then new every time."""


def fingerprint(*values: Any) -> Fingerprint:
    walk = _Walk()
    try:
        walk.add(values)
        walk.add_files()
    except Exception as error:
        walk.doubt = (
            str(error) if isinstance(error, _Opaque) else "it uses an object that cannot be inspected"
        )
    digest = uuid.uuid4().hex if walk.doubt else walk.digest.hexdigest()
    return Fingerprint(digest[:20], frozenset(walk.modules), walk.dynamic, walk.doubt)


class _Opaque(Exception):
    pass


class _Walk:
    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self.visited: dict[int, tuple[int, Any]] = {}
        self.modules: set[str] = set()
        self.texts: set[str] = set()
        self.reads_files = self.dynamic = False
        self.doubt: str | None = None

    def note(self, *facts: Any) -> None:
        self.digest.update(repr(facts).encode())

    def add(self, value: Any) -> None:
        kind = type(value)
        if kind is str or isinstance(value, PurePath):
            self.texts.add(str(value))
            self.note(str(value))
        elif value is None or value is ... or kind in (bool, int, float, complex, bytes):
            self.note(value)
        elif kind is tuple:
            self.note("tuple", len(value))
            for item in value:
                self.add(item)
        elif kind in (set, frozenset):
            self.add(("set", *sorted(value, key=lambda item: fingerprint(item).digest)))
        elif id(value) in self.visited:
            self.note("again", self.visited[id(value)][0])
        else:
            # Holding the value keeps its id from being used again.
            self.visited[id(value)] = (len(self.visited), value)
            self.add(self._parts(value))

    def add_files(self) -> None:
        """Code that reads files depends on those that its text and options name."""
        for text in sorted(self.texts) if self.reads_files else ():
            if len(text) < 250 and "\0" not in text and Path(text).is_file():
                with Path(text).open("rb") as file:
                    self.note(hashlib.file_digest(file, "sha256").digest())

    def _parts(self, value: Any) -> tuple[Any, ...]:
        """What `value` is made of."""
        kind = type(value)
        if kind is list:
            return "list", *value
        if kind in (dict, MappingProxyType):
            return "dict", *value.items()
        if kind is np.ndarray and not value.dtype.hasobject:
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, ModuleType):
            return self._module_parts(value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable
        if name := _library_name(value):
            return name, release(name)
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if isinstance(value, type):
            self.modules.add(value.__module__)
            return value.__name__, value.__bases__, _namespace(value)
        return _object_parts(value)

    def _module_parts(self, module: ModuleType) -> tuple[Any, ...]:
        if not is_users_module(module.__name__):
            return module.__name__, release(module.__name__)
        self.modules.add(module.__name__)
        file = Path(location(module) or "")
        return (file.read_bytes(),) if file.suffix in (".so", ".pyd") else _namespace(module)

    def _function_parts(self, function: FunctionType) -> tuple[Any, ...]:
        cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
        state = (function.__defaults__, function.__kwdefaults__, cells, _namespace(function))
        module = function.__globals__.get("__name__")
        if not is_users_module(module):
            return module, function.__code__.co_qualname, release(str(module)), state
        self.modules.add(str(module))
        used = references(function)
        if used.imports_by_name:
            raise _Opaque(f"{function.__name__} chooses a module to import as it runs")
        self.reads_files |= used.reads_files
        self.dynamic |= used.dynamic
        code = function.__code__
        constants = tuple(None if item is function.__doc__ else item for item in code.co_consts)
        signature = (code.co_argcount, code.co_kwonlyargcount)
        names = _namespace(function.__globals__) if used.dynamic else used.globals
        return code.replace(co_consts=constants), signature, state, names, used.imports


def _namespace(owner: Any) -> tuple[tuple[str, Any], ...]:
    items = (owner if isinstance(owner, dict) else vars(owner)).items()
    return tuple(
        sorted(((key, value) for key, value in items if key not in BOOKKEEPING), key=lambda item: item[0])
    )


def _library_name(value: Any) -> str | None:
    """The name under which a library holds this very object, as scipy.stats holds `norm`."""
    named = hasattr(value, "__qualname__")
    module = getattr(value if named else type(value), "__module__", None)
    if not isinstance(module, str) or module not in sys.modules or is_users_module(module):
        return None
    if isinstance(value, type):
        return f"{module}.{value.__qualname__}"
    if module == "builtins" and not named:
        return None
    return next(
        (f"{module}.{name}" for name, held in vars(sys.modules[module]).items() if held is value), None
    )


def _object_parts(value: Any) -> tuple[Any, ...]:
    kind = type(value)
    if isinstance(value, STATELESS) or kind.__name__ in ("member_descriptor", "_tuplegetter"):
        return (kind.__name__,)
    if value is sys.stdout or value is sys.stderr or (isinstance(value, io.IOBase) and not value.readable()):
        return ("output",)
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, property):
        return (value.fget,)
    if isinstance(value, functools.cached_property):
        return (value.func,)
    if not is_users_module(kind.__module__) and hasattr(value, "__wrapped__"):
        # A library's decorator, such as lru_cache or numba's: its own state is only a cache.
        return kind, value.__wrapped__, repr(getattr(value, "targetoptions", None))
    try:
        reducer = copyreg.dispatch_table.get(kind)
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        raise _Opaque(f"it uses a {kind.__name__}, which cannot be inspected") from None
    if isinstance(value, np.ufunc) and "vectorized" in value.__name__:
        raise _Opaque("it uses np.frompyfunc, which hides its function")
    if isinstance(recipe, str):
        return kind, recipe
    return kind, *recipe[:3], *(None if items is None else tuple(items) for items in recipe[3:5])
