"""What an object is made of, for those that are not the user's functions, classes or modules."""

import copyreg
import functools
import io
import random
import sys
import threading
from types import MethodType
from typing import Any

import numpy as np

from simstudy.plan.code_versions import is_users_module

CACHE = type(functools.cache(len))
# The objects behind the functions of `np.random` and `random`.
NUMPYS_GENERATOR: Any = np.random.normal.__self__  # type: ignore[attr-defined]
PYTHONS_GENERATOR: Any = random.gauss.__self__  # type: ignore[attr-defined]
STATELESS = (type(threading.Lock()), type(threading.RLock()), type(vars(type)["__name__"]))
# A class from `make_dataclass` or `type()` may claim to come from these.
CLASS_FACTORIES = ("types", "abc")


class Opaque(Exception):
    """Something whose changes cannot be seen. The message says what."""


def library_name(value: Any) -> str | None:
    """The name under which a library holds this very object, as scipy.stats holds `norm`."""
    named = hasattr(value, "__qualname__")
    module = getattr(value if named else type(value), "__module__", None)
    if not isinstance(module, str) or module not in sys.modules or is_users_module(module):
        return None
    if isinstance(value, type) and module not in CLASS_FACTORIES:
        return f"{module}.{value.__qualname__}"
    if module == "builtins" and not named:
        return None
    return next(
        (f"{module}.{name}" for name, held in vars(sys.modules[module]).items() if held is value), None
    )


def object_parts(value: Any) -> tuple[Any, ...]:
    kind = type(value)
    if isinstance(value, STATELESS) or kind.__name__ in ("member_descriptor", "_tuplegetter"):
        return (kind.__name__,)
    if value is sys.stdout or value is sys.stderr or (isinstance(value, io.IOBase) and not value.readable()):
        return ("output",)
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, property):
        return value.fget, value.fset
    if isinstance(value, functools.cached_property):
        return (value.func,)
    if isinstance(value, np.ufunc) and "vectorized" in value.__name__:
        raise Opaque("it uses np.frompyfunc, which hides its function")
    wrapped = None if is_users_module(kind.__module__) else getattr(value, "__wrapped__", None)
    if wrapped is not None and kind.__module__.startswith("numba."):
        return kind, wrapped, _numba_settings(value)
    try:
        reducer = copyreg.dispatch_table.get(kind)
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        if wrapped is None:
            raise Opaque(f"it uses a {kind.__name__}, which cannot be inspected") from None
        return kind, wrapped
    if isinstance(recipe, str):
        return kind, wrapped, recipe
    return kind, wrapped, *recipe[:3], *(None if items is None else tuple(items) for items in recipe[3:5])


def _numba_settings(compiled: Any) -> str:
    """The decorator's arguments, without the signatures that calls have added since."""
    declared = not getattr(compiled, "_can_compile", True) or getattr(compiled, "_frozen", False)
    names = ("targetoptions", "locals", *(("signatures", "types") if declared else ()))
    return repr([getattr(compiled, name, None) for name in names])
