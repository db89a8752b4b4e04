"""The command line's entry point: parse, dispatch, and report a user's mistake in a line."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from simstudy.cli import (
    author_commands,
    fit_command,
    folder_commands,
    screen_command,
    solve_command,
    study_commands,
)
from simstudy.errors import ConfigError, RunError, SimstudyError, suggest
from simstudy.module_shadowing import require_our_estimators


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Work is shared out by process, and starting BLAS threads is a third of NumPy's import time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searches for garbage among all the libraries' objects would take a second, most of it at the exit.
    gc.set_threshold(*gc.get_threshold()[:2], 200)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal may lack a name's letters
    parser = Parser(
        prog="simstudy", description="Monte Carlo simulation studies: generate, analyse, summarise."
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    modules = study_commands, solve_command, folder_commands, author_commands, fit_command, screen_command
    for module in modules:
        module.add_commands(commands)
    try:
        if argv and not argv[0].startswith("-") and argv[0] not in commands.choices:
            raise ConfigError(f"Unknown command {argv[0]!r}. {suggest(argv[0], commands.choices)}")
        arguments, unknown = parser.parse_known_args(argv)
        if unknown and argv[0] == "solve" and not any(word.startswith("-") for word in unknown):
            arguments.words, unknown = [*arguments.words, *unknown], []  # overrides may follow the options
        if unknown and argv[0] == "run":
            raise ConfigError(f"run takes no {unknown[0]}. Write key=value, such as replications=100.")
        if unknown:
            parser.error(f"Unknown arguments: {' '.join(unknown)}")
        if "handler" not in arguments:
            print(_version() if arguments.version else parser.format_help().rstrip())
            return 0
        require_our_estimators()
        return int(arguments.handler(arguments))
    except SimstudyError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1 if isinstance(error, RunError) else 2
    except KeyboardInterrupt as stop:
        resumes = argv[0] in ("run", "solve")
        kept = " Finished work is kept: run the same command to go on." if resumes else ""
        print(f"\nStopped.{kept}", *getattr(stop, "__notes__", ()), sep="\n", file=sys.stderr)
        return 128 + int(getattr(stop, "signal", 2))
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _version() -> str:
    from importlib import metadata

    return f"simstudy {metadata.version('simstudy')}"
