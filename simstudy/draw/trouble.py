"""Catching what users' code raises or warns of, so that it can be recorded against a row."""

import contextlib
import warnings
from collections.abc import Iterator

import numpy as np

from simstudy.errors import describe

Warnings = list[warnings.WarningMessage]
FAILURES = (Exception, SystemExit)


@contextlib.contextmanager
def recording_warnings() -> Iterator[Warnings]:
    """Collect every warning, whatever filters the calling process has set."""
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="warn", under="ignore"):
        warnings.simplefilter("always")
        # These come from imports and garbage collection, on whichever row happens to be running.
        for category in (ImportWarning, ResourceWarning):
            warnings.simplefilter("ignore", category)
        yield caught


def take(caught: Warnings) -> str:
    """Empty the list into one line."""
    lines = dict.fromkeys(describe(warning.message) for warning in caught)  # type: ignore[arg-type]
    caught.clear()
    return "; ".join(list(lines)[:3])


def reason(error: BaseException) -> str:
    """Why a row failed. Running out of memory says nothing about the row, so it is never stored."""
    if isinstance(error, MemoryError):
        raise error
    return describe(error)
