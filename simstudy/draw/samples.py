"""One block's data sets. Estimators get copies, so none can alter what another sees."""

import copy
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simstudy.draw.strays import seed
from simstudy.draw.streams import data_stream
from simstudy.draw.trouble import FAILURES, Warnings, reason, take
from simstudy.plan.cells import Cell


@dataclass
class Samples:
    """The data as the scenario drew them: `columns` with a leading axis, or else `rows`."""

    block: range
    columns: tuple[Any, ...] | None = None
    rows: list[Any] = field(default_factory=list)
    errors: dict[int, str] = field(default_factory=dict)
    warnings: dict[int, str] = field(default_factory=dict)

    def row(self, replication: int) -> Sequence[Any]:
        """The arguments of a plain estimator."""
        index = replication - self.block.start
        if self.columns is not None:
            return [_copy(column[index]) for column in self.columns]
        data = self.rows[index]
        return [_copy(part) for part in data] if isinstance(data, tuple) else (_copy(data),)

    def stacked(self, replications: range) -> Sequence[Any]:
        """The arguments of a block-wise estimator."""
        if self.columns is None:
            return [np.stack(parts) for parts in zip(*map(self.row, replications), strict=True)]
        start = replications.start - self.block.start
        return [_copy(column[start : start + len(replications)]) for column in self.columns]


def draw(cell: Cell, block: range, stop: int, caught: Warnings) -> Samples:
    """The block's data sets, at least as far as replication `stop`. A failed draw is never repeated."""
    samples = Samples(block)
    seed(cell.strays, f"{cell.key} data {block.start}")
    if cell.blockwise:
        try:
            samples.columns = draw_block(cell, block)
        except FAILURES as error:
            samples.errors = dict.fromkeys(block, f"scenario: {reason(error)}")
        if caught:
            samples.warnings = dict.fromkeys(block, f"scenario: {take(caught)}")
        return samples
    draw_next = row_drawer(cell, block)
    for replication in range(block.start, stop):
        try:
            samples.rows.append(draw_next())
        except FAILURES as error:
            samples.rows.append(None)
            samples.errors[replication] = f"scenario: {reason(error)}"
        if caught:
            samples.warnings[replication] = f"scenario: {take(caught)}"
    return samples


def draw_block(cell: Cell, block: range) -> tuple[Any, ...]:
    data = cell.scenario.draw(data_stream(cell, block), replications=len(block), **cell.sizes)
    columns = data if isinstance(data, tuple) else (data,)
    if any(len(column) != len(block) for column in columns):
        raise ValueError("a block-wise draw must return one row for each of its `replications`")
    return columns


def row_drawer(cell: Cell, block: range) -> functools.partial[Any]:
    """A function that gives the block's data sets, one a call."""
    return functools.partial(cell.scenario.draw, data_stream(cell, block), **cell.sizes)


def _copy(data: Any) -> Any:
    return data.copy() if type(data) is np.ndarray and not data.dtype.hasobject else copy.deepcopy(data)
