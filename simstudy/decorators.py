"""The decorators that users put on their own code."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

Marked = TypeVar("Marked", bound=Callable[..., Any])


@overload
def blockwise(target: Marked, /) -> Marked: ...
@overload
def blockwise(*, max_rows: int | None = None, any_rows: bool = False) -> Callable[[Marked], Marked]: ...
def blockwise(target: Any = None, /, *, max_rows: int | None = None, any_rows: bool = False) -> Any:
    """Mark a scenario's `draw`, an estimator or a metric as taking a block of replications, one a row.

    `draw` then gets the number of rows as `replications`. An estimator's data and results gain a leading
    axis, and its `rng` is a list with one generator a row. A metric gets a block of estimates, and returns a
    value a row.

    Parameters
    ----------
    target : callable
        The function or class to mark.
    max_rows : int, optional
        The most rows in one call. Work is saved between calls, so give it to code that is slow or whose data
        are large.
    any_rows : bool
        Whether a row's result is the same to the last bit whatever rows come with it, which is not so with
        matrix products. A run may then join small blocks into one call, which is faster.

    Returns
    -------
    callable
        `target` itself.

    Examples
    --------
    >>> @simstudy.blockwise
    ... def mean(x):
    ...     return x.mean(axis=1)
    """
    if max_rows is not None and (not isinstance(max_rows, int) or max_rows < 1):
        raise ValueError(f"max_rows must be a whole number of at least 1, got {max_rows!r}")

    def mark(target: Any) -> Any:
        target.blockwise = True
        target.max_rows, target.any_rows = max_rows, any_rows
        return target

    return mark if target is None else mark(target)
