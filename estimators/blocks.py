"""The mark of code that takes a whole block of replications at once."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

Marked = TypeVar("Marked", bound=Callable[..., Any])


@overload
def blockwise(target: Marked, /) -> Marked: ...
@overload
def blockwise(*, max_rows: int) -> Callable[[Marked], Marked]: ...
def blockwise(target: Any = None, /, *, max_rows: int | None = None) -> Any:
    """Mark a scenario, estimator or metric as taking a block of replications, one a row.

    A scenario's `draw` then gets the number of rows as `replications`. An estimator's data and results
    gain a leading axis, and its `rng` is a list with one generator a row. A metric gets a block of
    estimates and the one truth, and returns a value a row.

    Work is saved between calls, so give a slow estimator `max_rows`, the most rows in one call.
    """
    if max_rows is not None and (not isinstance(max_rows, int) or max_rows < 1):
        raise ValueError(f"max_rows must be a whole number of at least 1, got {max_rows!r}")

    def mark(target: Any) -> Any:
        target.blockwise = True
        target.max_rows = max_rows
        return target

    return mark if target is None else mark(target)
