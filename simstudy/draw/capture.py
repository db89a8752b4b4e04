"""Catching what users' code raises or warns of, so that it can be recorded against a row."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simstudy.draw.global_rngs import GlobalRngs
from simstudy.errors import describe

FAILURES = (Exception, SystemExit)


class Unusable(Exception):
    """A returned value that cannot be used. Its message is the row's reason."""


@dataclass
class Capture:
    """What surrounds every call of users' code."""

    warnings: list[warnings.WarningMessage]
    rngs: GlobalRngs
    exceptions: dict[int, BaseException] | None = None
    """The first of each replication, if they are kept, as for a replay."""
    position: Any = field(default_factory=lambda: [0] * 6)
    """The replication that users' code is at, and 1 while it is being drawn: see `runner.position`."""
    block: Sequence[int] | None = None
    """The replications of the block-wise call that is running, if one is."""
    excluded: dict[int, str] = field(default_factory=dict)
    """Replications that the next estimator is not called on, each with the reason why it fails there."""
    undrawable: dict[int, str] = field(default_factory=dict)
    """Replications that are not drawn, likewise."""
    singly: bool = False
    """Whether the next block-wise estimator gets one row at a time."""

    def take_warnings(self) -> str:
        """Empty the list of warnings into one line."""
        lines = dict.fromkeys(describe(each.message) for each in self.warnings)  # type: ignore[arg-type]
        self.warnings.clear()
        return "; ".join(list(lines)[:3])

    def reason(self, error: BaseException, replication: int | None = None) -> str:
        """Why a row failed. Running out of memory says nothing about the row, so it is never stored."""
        if isinstance(error, MemoryError):
            raise error
        if isinstance(error, Unusable):
            return str(error)
        if self.exceptions is not None and replication is not None:
            self.exceptions.setdefault(replication, error)
        return describe(error)


@contextlib.contextmanager
def capturing(rngs: GlobalRngs) -> Iterator[Capture]:
    """Collect every warning, whatever filters the calling process has set."""
    with (
        warnings.catch_warnings(record=True) as caught,
        np.errstate(all="warn", under="ignore"),
        rngs.restored(),
    ):
        warnings.simplefilter("always")
        # These come from imports and garbage collection, on whichever row happens to be running.
        for category in (ImportWarning, ResourceWarning):
            warnings.simplefilter("ignore", category)
        yield Capture(caught, rngs)
