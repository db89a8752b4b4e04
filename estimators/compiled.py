"""The decorator for compiled loops, which we call kernels. numba is imported when the first one runs."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

Function = TypeVar("Function", bound=Callable[..., Any])


class Kernel:
    """A function that numba compiles, or loads from the cache, on first use."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True, **options}

    @functools.cached_property
    def _dispatcher(self) -> Any:
        from estimators.kernel_cache import cached_dispatcher

        return cached_dispatcher(self.function, self.options)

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
