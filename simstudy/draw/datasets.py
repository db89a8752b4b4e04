"""Drawing the data sets of consecutive replications. Users' code only ever gets copies of them."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from simstudy.draw.capture import FAILURES, Capture, Unusable
from simstudy.draw.containers import checks, copier_for, copy_of, has_rows, join, stack, take
from simstudy.draw.global_rngs import row_seeding, seed
from simstudy.draw.streams import block_stream, row_streams
from simstudy.errors import ConfigError
from simstudy.plan.cells import Cell
from simstudy.plan.methods import PROVIDED
from simstudy.plan.quantities import Quantity, read_truth


class Draw:
    """A data set with its own truth, or with items that ordinary estimators must not see.

    Parameters
    ----------
    data : object
        What the estimators get. A tuple is spread over their arguments.
    truth : number, vector, function or dict of them, optional
        The truth of this replication, in place of the scenario's `truth`.
    **hidden
        Anything else. A metric or an oracle estimator asks for one by a keyword-only argument of its name.

    Examples
    --------
    >>> def draw(self, rng, n):
    ...     beta = rng.normal(size=3)
    ...     X, X_new = rng.normal(size=(2, n, 3))
    ...     return simstudy.Draw((X, X @ beta + rng.normal(size=n)), truth=beta, test=X_new)
    """

    def __init__(self, data: Any, /, truth: Any = None, **hidden: Any) -> None:
        if not PROVIDED.isdisjoint(hidden):
            raise ValueError(f"a hidden item cannot be named {min(PROVIDED & hidden.keys())!r}; rename it")
        self.data, self.truth, self.hidden = data, truth, hidden


@dataclass
class Datasets:
    """Rows count from 0. What a plain scenario drew is a list, and what a block-wise one drew is a block."""

    cell: Cell
    replications: range
    data: Any
    quantity: Quantity
    hidden: Any = None
    truths: list[tuple[Any, ...]] | None = None
    """Each row's own, by part of the quantity, if the truth varies."""
    errors: dict[int, str] = field(default_factory=dict)
    """By replication, like `warnings`."""
    warnings: dict[int, str] = field(default_factory=dict)
    shared: dict[Any, Any] = field(default_factory=dict)
    """What shared steps gave on these data sets. It goes when they do."""

    def only(self, replications: range) -> "Datasets":
        if replications == self.replications:
            return self
        rows = slice(
            replications.start - self.replications.start, replications.stop - self.replications.start
        )
        data, hidden, truths = (take(each, rows) for each in (self.data, self.hidden, self.truths))
        return replace(self, replications=replications, data=data, hidden=hidden, truths=truths)

    def has(self, name: str, rows: int | slice) -> bool:
        if name in ("data", "truth"):
            return True
        if self.hidden is None or self.cell.blockwise:
            return name in (self.hidden or ())
        return name in self.hidden[rows if isinstance(rows, int) else rows.start]

    def truth(self, rows: int | slice, part: Quantity) -> Any:
        """A copy of the truth, or of a part of it. One that varies has a leading axis in a block."""
        if part.kind == "dict":
            return {entry.name: self.truth(rows, entry) for entry in part.entries}
        position = self.quantity.position(part)
        if self.truths is None:
            return part.as_given(self.cell.truth[position], blockwise=isinstance(rows, slice))
        if isinstance(rows, int):
            return None if (truth := self.truths[rows][position]) is None else part.as_given(truth)
        truths = [each[position] for each in self.truths[rows]]
        return truths if part.kind == "curve" else np.array(truths)

    def copy(self, name: str, rows: int | slice) -> Any:
        """The `data`, the `truth` or a hidden item of one row, or of several as a block."""
        if name == "truth":
            return self.truth(rows, self.quantity)
        if self.cell.blockwise:
            return copy_of(take(self.data if name == "data" else self.hidden[name], rows))
        if isinstance(rows, int):
            return copy_of(self.data[rows] if name == "data" else self.hidden[rows][name])
        return stack(self.data[rows] if name == "data" else [each[name] for each in self.hidden[rows]])

    def arguments(self, rows: int | slice) -> tuple[Any, ...]:
        data = self.copy("data", rows)
        return data if isinstance(data, tuple) else (data,)

    def each_rows_arguments(self) -> Iterable[tuple[Any, ...]]:
        if self._columns is None:
            return map(self.arguments, range(len(self.replications)))
        return zip(*(map(copier, column) for copier, column in self._columns), strict=True)

    @property
    def is_joinable(self) -> bool:
        """Whether a block is only arrays, with nothing to say of any row."""
        return self._columns is not None and not (self.errors or self.warnings or self.hidden or self.truths)

    @property
    def forms(self) -> list[tuple[Any, ...]]:
        return [(column.shape[1:], column.dtype) for _, column in self._columns or ()]

    @functools.cached_property
    def checks(self) -> np.ndarray:
        return checks(self.data)

    @functools.cached_property
    def _columns(self) -> list[tuple[Callable[[Any], Any], Any]] | None:
        """For each argument, its rows and the quickest way to copy one; None if the data are irregular."""
        if self.cell.blockwise:
            columns = list(self.data) if isinstance(self.data, tuple) else [self.data]
            regular = all(type(each) is np.ndarray for each in columns)
        elif (kinds := set(map(type, self.data))) == {tuple}:
            columns, regular = list(zip(*self.data, strict=False)), len(set(map(len, self.data))) == 1
        else:
            columns, regular = [self.data], not any(issubclass(kind, tuple) for kind in kinds)
        return [(copier_for(column), column) for column in columns] if regular and columns else None


def draw(cell: Cell, replications: range, capture: Capture) -> Datasets:
    """For a block-wise scenario, `replications` is one of its blocks. A failed draw is never repeated."""
    datasets = Datasets(cell, replications, [], cell.quantity)
    capture.position[0], capture.position[1] = replications.start, 1
    truths = (_draw_block if cell.blockwise else _draw_rows)(datasets, capture)
    capture.position[1] = 0
    if any(truth is not None for truth in truths):
        _read_truths(datasets, truths, capture)
    return datasets


def draw_blocks(cell: Cell, replications: range, capture: Capture) -> Datasets:
    """Consecutive blocks as one, as far as they can be joined."""
    drawn = [draw(cell, cell.blocks.around(replications.start), capture)]
    while drawn[0].is_joinable and (start := drawn[-1].replications.stop) < replications.stop:
        block = draw(cell, cell.blocks.around(start), capture)
        if not block.is_joinable or block.forms != drawn[0].forms:
            break
        drawn.append(block)
    if len(drawn) == 1:
        return drawn[0]
    joined = range(replications.start, drawn[-1].replications.stop)
    return Datasets(cell, joined, join([each.data for each in drawn]), cell.quantity)


def varying_estimands(cell: Cell | str) -> ConfigError:
    return ConfigError(
        f"The truth of {cell} has other estimands in some replications. Give it the same ones in all."
    )


def _draw_rows(datasets: Datasets, capture: Capture) -> list[Any]:
    cell, drawn, warnings = datasets.cell, datasets.data, capture.warnings
    function, sizes, identity = cell.scenario.draw, cell.sizes, f"{cell.key} data"
    position, undrawable = capture.position, capture.undrawable
    streams = row_streams(identity, datasets.replications)
    seeding = row_seeding(capture.rngs.of(cell.scenario), identity, datasets.replications)
    for replication, rng, _ in zip(datasets.replications, streams, seeding, strict=True):
        position[0] = replication
        try:
            if replication in undrawable:
                raise Unusable(undrawable[replication])
            drawn.append(function(rng, **sizes))
        except FAILURES as error:
            drawn.append(None)
            datasets.errors[replication] = f"scenario: {capture.reason(error, replication)}"
        if warnings:
            datasets.warnings[replication] = f"scenario: {capture.take_warnings()}"
    if Draw not in set(map(type, drawn)):
        return []
    draws = [each if type(each) is Draw else Draw(each) for each in drawn]
    datasets.data, datasets.hidden = [each.data for each in draws], [each.hidden for each in draws]
    return [each.truth for each in draws]


def _draw_block(datasets: Datasets, capture: Capture) -> list[Any]:
    cell, block, truths = datasets.cell, datasets.replications, []
    seed(capture.rngs.of(cell.scenario), f"{cell.key} data", block.start)
    try:
        if block.start in capture.undrawable:
            raise Unusable(capture.undrawable[block.start])
        drawn = cell.scenario.draw(
            block_stream(f"{cell.key} data", block), replications=len(block), **cell.sizes
        )
        drawn = drawn if type(drawn) is Draw else Draw(drawn)
        data = tuple(drawn.data) if isinstance(drawn.data, tuple) else drawn.data
        if not has_rows((data, drawn.hidden, () if drawn.truth is None else drawn.truth), len(block)):
            raise ValueError("a block-wise draw must return one row for each of its `replications`")
        datasets.data, datasets.hidden = data, drawn.hidden
        if drawn.truth is not None:
            truths = [take(drawn.truth, row) for row in range(len(block))]
    except FAILURES as error:
        datasets.data = [None] * len(block)
        datasets.errors = {each: f"scenario: {capture.reason(error, each)}" for each in block}
    if capture.warnings:
        datasets.warnings = dict.fromkeys(block, f"scenario: {capture.take_warnings()}")
    return truths


def _read_truths(datasets: Datasets, truths: list[Any], capture: Capture) -> None:
    cell, quantity, read = datasets.cell, None, {}
    for replication, truth in zip(datasets.replications, truths, strict=True):
        if replication in datasets.errors:
            continue
        try:
            own, read[replication] = read_truth(truth, cell.grid, cell.curves)
        except FAILURES as error:
            datasets.errors[replication] = f"scenario: {capture.reason(error, replication)}"
            continue
        quantity = quantity or own
        if own is not quantity and own != quantity:
            raise varying_estimands(cell)
    capture.warnings.clear()
    if quantity is not None:
        datasets.quantity = quantity
        unknown = (None,) * len(quantity.parts)
        datasets.truths = [read.get(replication, unknown) for replication in datasets.replications]
