"""Calls that hang or end their process: which rows fail for it, and when an estimator is given up."""

import enum
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from simstudy.runner.position import Place
from simstudy.store.segments import OUT_OF_MEMORY

CRASHED = "crashed its process"
TIMED_OUT = "timed out"
# An estimator that has returned nothing in a cell is given up there once so many rows in a row are lost:
# in the first such cell, and in later ones.
FIRST_STREAK, LATER_STREAK = 5, 2


class Cause(enum.Enum):
    CRASH = enum.auto()
    MEMORY = enum.auto()
    TIMEOUT = enum.auto()
    SLOW = enum.auto()
    """There is no timeout, but the fit is keeping other estimators waiting."""


@dataclass(frozen=True)
class Incident:
    """What a worker gives in place of a task's result."""

    cause: Cause
    place: Place | None
    """None if it was outside users' code, or a cluster lost the whole worker."""


@dataclass(frozen=True)
class GivenUp:
    """The first row of the streak for which an estimator was given up in a cell."""

    cell: int
    replication: int
    reason: str

    def explain(self, estimator: str, cell: str) -> str:
        return f"{estimator} {self.reason} every time at {cell}, from replication {self.replication}"


@dataclass
class Exclusions:
    """What a worker must know of earlier incidents of one estimator, or the scenario, in one cell."""

    failed: dict[int, str] = field(default_factory=dict)
    """The reason of each replication that is not to be tried again."""
    singly: set[int] = field(default_factory=set)
    """A block-wise call that would hold one of these replications is made row by row."""


class Incidents:
    def __init__(self, timeout: float | None, has_returned: Callable[[int, int], bool]) -> None:
        """`has_returned` says whether a cell has stored fits of an estimator that met no incident."""
        self._timeout, self._has_returned = timeout, has_returned
        self._deaths: Counter[Place] = Counter()
        self._exclusions: dict[int, dict[int, Exclusions]] = defaultdict(dict)
        self.given_up: dict[int, dict[int, GivenUp]] = defaultdict(dict)
        """By estimator, and then by cell."""

    def exclusions(self, cells: Iterable[int]) -> dict[tuple[int, int], Exclusions]:
        """A copy, by cell and estimator."""
        return {
            (cell, estimator): Exclusions(dict(each.failed), set(each.singly))
            for cell in self._exclusions.keys() & cells
            for estimator, each in self._exclusions[cell].items()
        }

    def record(self, cause: Cause, place: Place, estimators: Iterable[int]) -> None:
        """`estimators` are those whose rows depend on the call."""
        own = self._exclusions[place.cell].setdefault(place.estimator, Exclusions())
        self._deaths[place] += 1
        # A process may be killed from outside, so one death proves nothing, unless it continues a streak.
        if cause != Cause.TIMEOUT and self._deaths[place] < 2 and place.replication - 1 not in own.failed:
            return
        if place.together:
            own.singly.add(place.replication)
            return
        own.failed[place.replication] = self._reason(cause)
        first = place.replication
        while first - 1 in own.failed:
            first -= 1
        for estimator in estimators:
            streak = LATER_STREAK if self.given_up[estimator] else FIRST_STREAK
            if place.replication - first + 1 >= streak and not self._has_returned(place.cell, estimator):
                self.given_up[estimator].setdefault(place.cell, GivenUp(place.cell, first, own.failed[first]))

    def _reason(self, cause: Cause) -> str:
        if cause == Cause.TIMEOUT:
            return f"{TIMED_OUT} after {self._timeout:g} s"
        return OUT_OF_MEMORY if cause == Cause.MEMORY else CRASHED
