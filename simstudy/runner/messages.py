"""What the scheduler sends to a worker, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from simstudy.runner.incidents import Exclusions
from simstudy.store.segments import Segment


class Need(NamedTuple):
    """What one estimator lacks. It and the metrics are named by their position in the plan."""

    estimator: int
    metrics: tuple[int, ...]
    stored: Segment | None = None
    """Fits that may serve."""
    check_data: bool = False
    """Whether the scenario has changed since they were made."""


class WorkItem(NamedTuple):
    """Consecutive replications of a cell, for the estimators that lack them."""

    cell: int
    needs: tuple[Need, ...]
    start: int
    stop: int
    divisible: bool = False
    """Whether its blocks are known to be so cheap to draw that several workers may share one."""
    held: bool = False
    """Whether the worker that left it undone has drawn its data."""

    @property
    def rows(self) -> int:
        return len(self.needs) * max(0, self.stop - self.start)


@dataclass(frozen=True)
class Task:
    items: Sequence[WorkItem]
    stored: Mapping[str, pa.Table] = field(default_factory=dict)
    """The rows of the items' stored fits, by their id."""
    exclusions: Mapping[tuple[int, int], Exclusions] = field(default_factory=dict)
    """By cell and estimator."""
    timeout: float | None = None
    patience: Mapping[int, float] = field(default_factory=dict)
    """For some estimators, the seconds after which a fit is stopped, to be made later."""
    afresh: bool = False
    """Whether data sets that the worker holds must be drawn again."""


@dataclass(frozen=True)
class TaskResult:
    tables: list[pa.Table]
    unfinished: list[WorkItem]
    seconds: float
