"""The Python interface."""

import re
import reprlib
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy.errors import RunError

if TYPE_CHECKING:
    from simstudy.runner.replay import Replay
    from simstudy.summarise.results import Results


def run(
    study: str | Path | Mapping[str, Any] | None = None, /, *, quiet: bool = False, **settings: Any
) -> "Results":
    """Run a study, computing only what its folder lacks, and return its results.

    `study` is a built-in study's name, a YAML file, or a dict of the same keys. `settings` override its keys,
    and may hold functions and dataclasses. With no `study`, they describe a whole one if they name a
    scenario, and otherwise change the paper's.

    Raises `RunError`, once all else is saved, if an estimator failed on every replication.
    """
    from simstudy.config.build import build_study
    from simstudy.config.composition import plain
    from simstudy.config.draft import names_no_target
    from simstudy.config.overrides import Override
    from simstudy.runner.final_summary import failure_summary
    from simstudy.runner.run import run_study

    command = _as_code(study, settings)
    if isinstance(study, Mapping):
        settings = {**plain(study), **settings}
        study = None
    elif study is None and names_no_target(settings.get("scenario", {})):
        study = "paper"
    overrides = [Override(key, value) for key, value in settings.items()]
    finished = run_study(build_study(study, overrides), command, quiet=quiet)
    if not quiet and (text := failure_summary(finished.results)):
        print(text, file=sys.stderr)
    if finished.problems:
        raise RunError(
            "\n".join([*finished.problems, f"The rest is saved in {finished.results.run.folder}."])
        )
    return finished.results


def load(folder: str | Path) -> "Results":
    """Open a results folder. No user code is imported, and nothing is unpickled."""
    from simstudy.summarise.results import Results

    return Results(folder)


def replay(
    folder: str | Path,
    cell: Mapping[str, Any] | None = None,
    *,
    estimator: str,
    replication: int,
    code: Iterable[Any] = (),
) -> "Replay":
    """Compute one stored row again, and return its data with its result or exception.

    `cell` has enough of the cell's columns to tell it from the others. Functions and classes from a script
    or notebook are looked up there by name; pass in `code` any that are not.
    """
    import __main__
    from simstudy.runner.replay import replay_row

    in_main = [value for value in vars(__main__).values() if callable(value)]
    return replay_row(folder, cell or {}, estimator, replication, [*in_main, *code])


def _as_code(study: Any, settings: Mapping[str, Any]) -> str:
    short = reprlib.Repr()
    short.maxlist = short.maxtuple = short.maxdict = 50
    short.maxstring = short.maxother = 300
    arguments = [] if study is None else [short.repr(study)]
    arguments += [
        f"{key}={short.repr(value)}" if key.isidentifier() else f"**{short.repr({key: value})}"
        for key, value in settings.items()
    ]
    text = re.sub(
        r"<(?:function|class) '?(?:[\w<>]+\.)*([\w<>]+?)'?(?: at \w+)?>", r"\1", ", ".join(arguments)
    )
    return f"simstudy.run({re.sub(r' at 0x[0-9a-fA-F]+', '', text)})"
