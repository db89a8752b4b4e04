"""What every kind of curve shares: evaluation, indexing, failures and areas."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from estimators.curves.quadrature import integrate, panel_edges
from estimators.errors import EstimationError

Result = TypeVar("Result")


class Curve:
    """One ROC curve, or a block of them with one replication a row.

    A new kind of curve names in `row_fields` the attributes that have a leading axis in a block, calls
    `super().__init__(rows, error)`, and defines `heights`. It may override `heights_at` and `areas` with
    something faster. These three are only ever called on blocks, and never with a failed row.
    """

    row_fields: ClassVar[tuple[str, ...]] = ()
    continuous: ClassVar[bool] = False
    """Whether no curve of this kind can jump, which lets `supremum` look nearer to t = 0 and t = 1."""
    error: Any
    """None for a single curve. For a block, an object array of None or the reason why that row failed."""

    def __init__(self, rows: int | None = None, error: ArrayLike | None = None) -> None:
        if rows is None:
            if error is not None:
                raise EstimationError(error)
            self.error = None
            return
        self.error = np.empty(rows, dtype=object) if error is None else np.asarray(error, dtype=object)
        if self.error.shape != (rows,):
            raise ValueError(f"error must have one entry for each of {rows} rows, got {self.error.shape}")

    def heights(self, t: np.ndarray) -> np.ndarray:
        """Every row's height at each of the rates t.

        Parameters
        ----------
        t : ndarray
            1-D, within [0, 1], in any order.

        Returns
        -------
        ndarray
            Of shape (rows, len(t)).
        """
        raise NotImplementedError

    def heights_at(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        """The heights of row `rows[i]` at the rates `t[i]`.

        Parameters
        ----------
        rows : ndarray
            Row numbers, in rising order.
        t : ndarray
            2-D, with the rates for each of them.

        Returns
        -------
        ndarray
            Of the shape of t.
        """
        heights = np.empty(t.shape)
        starts = np.flatnonzero(np.diff(rows, prepend=-1, append=-1))
        for start, stop in itertools.pairwise(starts):
            alone = self[rows[start] : rows[start] + 1]
            heights[start:stop] = alone.heights(t[start:stop].ravel()).reshape(-1, t.shape[1])
        return heights

    def areas(self, up_to: float) -> np.ndarray:
        """Every row's area from 0 to `up_to`.

        Parameters
        ----------
        up_to : float
            A false positive rate, from 0 to 1.

        Returns
        -------
        ndarray
            An area for each row.
        """
        return integrate(self.heights, self.heights_at, panel_edges(up_to))

    def __call__(self, t: ArrayLike) -> Any:
        """The true positive rate at the false positive rates t. A block adds a leading axis."""
        rates = np.array(t, dtype=float, order="C")
        if rates.size and not (rates.min() >= 0 and rates.max() <= 1):
            outside = rates[~((rates >= 0) & (rates <= 1))]
            raise ValueError(f"a false positive rate must be between 0 and 1, got {outside[0]}")
        return self.per_row(lambda block: block.heights(rates.ravel()), rates.shape)

    def area(self, up_to: float = 1.0) -> Any:
        """The area under the curve from 0 to the false positive rate `up_to`.

        Parameters
        ----------
        up_to : float
            A false positive rate, from 0 to 1.

        Returns
        -------
        float or ndarray
            The area. A block gets one for each row, and NaN where the row failed.
        """
        if not 0 <= up_to <= 1:
            raise ValueError(f"a false positive rate must be between 0 and 1, got {up_to}")
        return self.per_row(lambda block: block.areas(float(up_to)))

    @property
    def auc(self) -> Any:
        """The area under the whole curve."""
        return self.area()

    @property
    def is_block(self) -> bool:
        return self.error is not None

    def as_block(self) -> Self:
        """A single curve as a block of one row; a block as it is."""
        return self if self.error is not None else self.remembered(type(self)._one_row)

    def _one_row(self) -> Self:
        return self._taken(np.newaxis, np.empty(1, dtype=object))

    def per_row(self, compute: Callable[[Self], np.ndarray], shape: tuple[int, ...] = ()) -> Any:
        """Apply a function of blocks without failures to this curve or block. Failed rows get NaN."""
        if self.error is None:
            values = compute(self.as_block())
            return values.reshape(shape) if shape else float(values.item())
        if len(self) and not np.count_nonzero(self.error):
            return compute(self).reshape(len(self), *shape)
        values = np.full((len(self), *shape), np.nan)
        rows = np.flatnonzero(~self.error.astype(bool))
        if len(rows):
            values[rows] = compute(self[rows]).reshape(len(rows), *shape)
        return values

    def remembered(self, compute: Callable[[Self], Result]) -> Result:
        """`compute(self)`, kept until an attribute is set, so that metrics can share work."""
        memory = vars(self).setdefault("_memory", {})
        if compute not in memory:
            memory[compute] = compute(self)
        return memory[compute]

    def __setattr__(self, name: str, value: Any) -> None:
        self.__dict__.pop("_memory", None)
        object.__setattr__(self, name, value)

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self).copy()
        state.pop("_memory", None)
        return state

    def __len__(self) -> int:
        if self.error is None:
            raise TypeError("a single curve has no rows")
        return len(self.error)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, rows: Any) -> Self:
        """One row's curve, which raises EstimationError if it failed; or a block of the given rows."""
        if not self.is_block:
            raise TypeError("a single curve has no rows")
        error = self.error[rows]
        if error is not None and not isinstance(error, np.ndarray):
            raise EstimationError(error)
        return self._taken(rows, error)

    def __iter__(self) -> Iterator[Self]:
        return (self[row] for row in range(len(self)))

    def _taken(self, rows: Any, error: np.ndarray | None) -> Self:
        state = self.__getstate__()
        state["error"] = error
        for name in self.row_fields:
            values = np.asarray(getattr(self, name))[rows]
            state[name] = np.ascontiguousarray(values) if isinstance(values, np.ndarray) else values
        taken = object.__new__(type(self))
        vars(taken).update(state)
        return taken

    def __repr__(self) -> str:
        if self.is_block:
            return f"<{type(self).__name__}: {len(self)} rows, {np.count_nonzero(self.error)} failed>"
        return f"<{type(self).__name__}: AUC {self.auc:.4f}>"
