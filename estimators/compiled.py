"""The one decorator for compiled loops. numba loads when the first of them is called."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

Function = TypeVar("Function", bound=Callable[..., Any])


class Kernel:
    """A function that numba compiles, or loads from the cache, on first use."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._options = options

    @functools.cached_property
    def _dispatcher(self) -> Any:
        from estimators.kernel_cache import cached_dispatcher

        return cached_dispatcher(self._function, self._options)

    @property
    def _numba_type_(self) -> Any:
        # numba asks for this when one kernel calls another.
        return self._dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)


@overload
def jit(function: Function, /) -> Function: ...
@overload
def jit(**options: Any) -> Callable[[Function], Function]: ...
def jit(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with numba, which receives `options`. Division follows NumPy's rules.

    numba compiles once for each kind of argument, so pass writable, C-contiguous arrays.
    """
    if function is None:
        return lambda function: Kernel(function, options)
    return cast(Any, Kernel(function, options))
