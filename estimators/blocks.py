"""The mark of code that takes a whole block of replications at once."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

Marked = TypeVar("Marked", bound=Callable[..., Any])


@overload
def blockwise(target: Marked, /) -> Marked: ...
@overload
def blockwise(*, max_rows: int | None = None, any_rows: bool = False) -> Callable[[Marked], Marked]: ...
def blockwise(target: Any = None, /, *, max_rows: int | None = None, any_rows: bool = False) -> Any:
    """Mark a function as taking a block of replications, one a row.

    It sets the attributes that `simstudy.blockwise` sets, since this package does not import the engine.

    Parameters
    ----------
    target : callable, optional
        The function to mark.
    max_rows : int, optional
        The most replications in one call.
    any_rows : bool
        Whether a row's result is the same to the last bit whatever rows come with it.

    Returns
    -------
    callable
        The same function, or without `target` a decorator.

    Examples
    --------
    >>> @blockwise
    ... def shift(x, y):
    ...     return y.mean(axis=1) - x.mean(axis=1)
    """

    def mark(target: Any) -> Any:
        target.blockwise = True
        target.max_rows, target.any_rows = max_rows, any_rows
        return target

    return mark if target is None else mark(target)
