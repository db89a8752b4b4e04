"""`solve`."""

import argparse
from typing import Any

from simstudy.cli.study_commands import study_of
from simstudy.errors import ConfigError

HELP = """\
examples:
  simstudy solve study.yaml --vary n --between 10 1000 --target rejection=0.8
  simstudy solve auc_coverage --vary sizes --between 20 2000 --target width=0.1 estimators=delong

STUDY and KEY=VALUE are as for `simstudy run`. Running again, or with a larger budget,
computes only what is missing.
"""


def add_commands(commands: Any) -> None:
    solve = commands.add_parser(
        "solve",
        help="find the sample size or parameter at which a measure reaches a target",
        usage="simstudy solve [STUDY] [KEY=VALUE ...] --vary NAME --between LOW HIGH --target MEASURE=VALUE",
        description="Find where a measure reaches a target, for each estimator and each cell.",
        epilog=HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    solve.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    solve.add_argument(
        "--vary",
        required=True,
        metavar="NAME",
        help="a size, a scenario's parameter, or `sizes` for their total",
    )
    solve.add_argument(
        "--between", required=True, nargs=2, type=float, metavar=("LOW", "HIGH"), help="the range to search"
    )
    solve.add_argument(
        "--target",
        required=True,
        action="append",
        metavar="MEASURE=VALUE",
        help="such as width=0.1 or levy.mean=0.05",
    )
    solve.add_argument(
        "--budget",
        type=int,
        default=20_000,
        metavar="NUMBER",
        help="replications for each answer (default: 20000)",
    )
    solve.set_defaults(handler=_solve)


def _solve(arguments: argparse.Namespace) -> int:
    from simstudy.solving.question import Question

    target = dict(map(_target, arguments.target))
    question = Question.checked(arguments.vary, arguments.between, target, arguments.budget)
    study = study_of(arguments.words)

    from simstudy.solving.run import solve_study

    solution = solve_study(study, question, isolate=True)
    print(f"{solution.text}\n\nSaved in {solution.files[0].parent}:")
    print(*(f"  {path.name}" for path in solution.files), sep="\n")
    return 0


def _target(text: str) -> tuple[str, float]:
    measure, _, value = text.rpartition("=")
    try:
        return measure or "=", float(value if measure else "")
    except ValueError:
        raise ConfigError(
            f"--target must be a measure and a number, such as rejection=0.8; got {text!r}."
        ) from None
