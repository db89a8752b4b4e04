"""The mark of code that takes a whole block of replications at once."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

Marked = TypeVar("Marked", bound=Callable[..., Any])


@overload
def blockwise(target: Marked, /) -> Marked: ...
@overload
def blockwise(*, max_rows: int) -> Callable[[Marked], Marked]: ...
def blockwise(target: Any = None, /, *, max_rows: int | None = None) -> Any:
    """Mark a function as taking a block of replications, one a row, and at most `max_rows` in one call.

    It sets the attributes that `simstudy.blockwise` sets, since this package does not import the engine.
    """

    def mark(target: Any) -> Any:
        target.blockwise = True
        target.max_rows = max_rows
        return target

    return mark if target is None else mark(target)
