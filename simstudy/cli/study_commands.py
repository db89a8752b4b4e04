"""`run`, `report` and `replay`."""

import argparse
import contextlib
import faulthandler
import sys
import traceback
from pathlib import Path
from typing import Any

from simstudy.config.study import Study
from simstudy.errors import ConfigError, RunError, shell_command

RUN_HELP = """\
examples:
  simstudy run                      the paper's study, into results/paper
  simstudy run replications=10000 jobs=2
  simstudy run name=sweep scenario.mu=0.5,1.5 'sizes=[20,[20,60]]' estimators=EE1,mine.smooth
  simstudy run my_study.yaml precision=0.001 backend=dask
  simstudy run my_study.yaml timeout=60 shard=3/50

the design:
  scenario, scenario.NAME      what draws the data, and its parameters; lists are crossed
  sizes                        20,60 is two cells, and [[20,60]] is one with m=20, n=60
  design, exclude              rows of values in place of a grid; queries for cells to leave out
  estimators, metrics          built-in names or module.function; +estimators= appends
  replications, seed           how many data sets a cell, and the seed of them all
  precision, max_replications  go on until every Monte Carlo SE is below precision

the summary:
  level, alpha                 of intervals and tests; further levels of tests
  null_value, null_when        the value that is tested; the cells in which the null holds
  reference                    the estimator against which relative precision is measured
  measures, claims             your own measures of a cell's rows; statements to be judged
  labels, aims                 names to print; the aims for the report
  exhibits, curves             a built-in study's own tables; the module that handles curves

the run:
  name, output, report         the folder is results/NAME; report=false skips figures and HTML
  jobs, backend                processes (default: all cores); joblib or dask
  timeout                      seconds for one fit, after which its row fails
  shard                        3/50 runs one part of fifty; `simstudy merge` joins them
  reuse                        keep stored rows of these estimators, though their code has changed
"""


def add_commands(commands: Any) -> None:
    run = commands.add_parser(
        "run",
        help="run a study, computing only what is missing",
        usage="simstudy run [STUDY] [KEY=VALUE ...]",
        description="Run a built-in study or a YAML file. Running again computes only what is missing.",
        epilog=RUN_HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    run.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    run.set_defaults(handler=_run)

    report = commands.add_parser("report", help="make the tables, figures and HTML again from stored rows")
    report.add_argument("folder", type=Path, help="a results folder")
    report.set_defaults(handler=_report)

    replay = commands.add_parser("replay", help="compute one row again, with its data and a full traceback")
    replay.add_argument("folder", type=Path, help="a results folder")
    replay.add_argument(
        "cell", nargs="*", metavar="KEY=VALUE", help="enough to pick one cell, such as mu=2 n=15"
    )
    replay.add_argument("--estimator", required=True, metavar="NAME", help="its name in the results")
    replay.add_argument("--replication", required=True, type=int, metavar="NUMBER", help="counted from 0")
    replay.add_argument("--save", type=Path, metavar="FILE", help="write the data to a new .csv or .npz file")
    replay.set_defaults(handler=_replay)


def study_of(words: list[str]) -> Study:
    """The study that a command's words name, with their overrides."""
    from simstudy.config.build import build_study
    from simstudy.config.overrides import parse_override

    source = next((word for word in words if _names_study(word)), None)
    return build_study(source or "paper", [parse_override(word) for word in words if word is not source])


def _run(arguments: argparse.Namespace) -> int:
    words: list[str] = arguments.words
    study = study_of(words)

    from simstudy.runner.final_summary import final_summary
    from simstudy.runner.run import run_study

    finished = run_study(study, shell_command(["simstudy", "run", *words]), isolate=True)
    if finished is None:
        return 0
    print(final_summary(finished.results, finished.files))
    if finished.problems:
        raise RunError("\n".join(finished.problems))
    return 0


def _names_study(word: str) -> bool:
    if word.endswith((".yaml", ".yml")) and Path(word).expanduser().is_file():
        return True
    return "=" not in word and not word.startswith("~")


def _report(arguments: argparse.Namespace) -> int:
    from simstudy.runner.final_summary import final_summary
    from simstudy.runner.outputs import rewrite_files

    print(final_summary(*rewrite_files(arguments.folder)))
    return 0


def _replay(arguments: argparse.Namespace) -> int:
    from simstudy.cli.data_sets import show_data
    from simstudy.runner.replay import replay_row

    with contextlib.suppress(OSError, ValueError):  # standard error may be no real file
        faulthandler.enable()  # a row that crashes its process then shows where
    for word in arguments.cell:
        if "=" not in word:
            raise ConfigError(f"{word!r} does not pick a cell. Write key=value, such as n=15.")
    labels = dict(word.split("=", 1) for word in arguments.cell)
    replay = replay_row(
        arguments.folder,
        labels,
        arguments.estimator,
        arguments.replication,
        on_data=lambda data: show_data(data, arguments.save),
    )
    if replay.code_changed:
        print("The code has changed since the run, so this may differ from the stored row.")
    for name, value in replay.values.items():
        print(f"{name} = {value!r}")
    if replay.warning:
        print(f"Warning: {replay.warning}")
    sys.stdout.flush()
    if replay.exception:
        traceback.print_exception(replay.exception)
    if replay.error:
        print(f"Failed: {replay.error}")
    return 0
