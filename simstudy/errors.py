"""Errors that are the user's to mend, and the wording of messages. The command line prints no traceback."""

import difflib
from collections.abc import Iterable


class SimstudyError(Exception):
    """A problem whose message names its cause and its remedy."""


class ConfigError(SimstudyError, ValueError):
    """A mistake in a study's definition, found before any work."""


class DataError(SimstudyError, ValueError):
    """A table or data file that cannot be used as it is."""


class FolderError(SimstudyError):
    """A results folder that cannot be read or written."""


class RunError(SimstudyError):
    """A run that saved what it could, but in which an estimator gave nothing usable."""


class CheckError(SimstudyError, AssertionError):
    """What `simstudy.check` found wrong with an estimator."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The sentence that follows an unknown name: the nearest choice, or else the choices."""
    by_lowered = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower(), by_lowered, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean {by_lowered[nearest[0]]!r}?"
    names = list(by_lowered.values())
    if not names:
        return "There are none to choose from."
    return f"Choose from {', '.join(names[:20])}{', …' if len(names) > 20 else '.'}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe(error: BaseException) -> str:
    """An exception as one short line."""
    return one_line(f"{type(error).__name__}: {error}".removesuffix(": "))


def one_line(text: str) -> str:
    line = " ".join(text.split()).encode(errors="replace").decode()
    return line if len(line) <= 300 else f"{line[:299]}…"
