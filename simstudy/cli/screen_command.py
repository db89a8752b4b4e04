"""`simstudy screen`."""

import argparse
from typing import Any

from simstudy.cli.file_options import add_file_command, add_file_options, keywords, print_and_write


def add_commands(subparsers: Any) -> None:
    summary = "rank the numeric columns of a data file by what they tell of a target"
    screen = add_file_command(subparsers, "screen", summary, _screen)
    screen.add_argument("--target", required=True, metavar="COL", help="numbers, ratings or two labels")
    screen.add_argument(
        "--positive", metavar="VALUE", help="of a target's two labels, the one that counts as 1"
    )
    screen.add_argument("--prediction", metavar="COL", help="adds REC, RROC and the bridge of its residuals")
    screen.add_argument("--top", type=int, default=6, metavar="K", help="features to plot (default: 6)")
    add_file_options(screen, "screen")


def _screen(arguments: argparse.Namespace) -> int:
    from simstudy.roc.screening.analysis import screen

    result = screen(arguments.file, **keywords(arguments, "target", "positive", "prediction", "top"))
    return print_and_write(result, arguments, "screen")
