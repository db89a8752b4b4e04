"""Errors that are the user's to mend, and the wording of messages. The command line prints no traceback."""

import difflib
import itertools
import re
import shlex
import sys
from collections.abc import Iterable, Sequence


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


def listed_numbers(numbers: Sequence[int]) -> str:
    """Ascending numbers as `3,7-9`, which is how a job array is given."""
    groups = itertools.groupby(enumerate(numbers), lambda each: each[1] - each[0])
    runs = ([number for _, number in group] for _, group in groups)
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def shell_command(words: Iterable[str]) -> str:
    """A command to paste into this system's shell. cmd.exe takes only double quotes."""
    if sys.platform != "win32":
        return shlex.join(words)
    doubled = (word.replace('"', '""') for word in words)
    return " ".join(word if re.fullmatch(r"[\w+=:./\\-]+", word) else f'"{word}"' for word in doubled)


def describe(error: BaseException) -> str:
    """An exception as one short line."""
    return one_line(f"{type(error).__name__}: {error}".removesuffix(": "))


def one_line(text: str) -> str:
    line = " ".join(text.split()).encode(errors="replace").decode()
    return line if len(line) <= 300 else f"{line[:299]}…"
