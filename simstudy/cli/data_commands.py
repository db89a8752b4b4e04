"""`simstudy fit` and `simstudy screen`: the commands for a user's own data file."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

READING = ("sheet", "header_row", "delimiter", "decimal", "encoding")


def add_commands(subparsers: Any) -> None:
    summary = "fit ROC curves to the scores and labels in a data file"
    fit = _command(subparsers, "fit", summary, _fit)
    repeated: dict[str, Any] = {"action": "append"}
    fit.add_argument("--score", required=True, metavar="COL", help="repeat it to compare scores", **repeated)
    fit.add_argument(
        "--label", required=True, metavar="COL", help="the column that tells cases from controls"
    )
    fit.add_argument(
        "--positive", metavar="VALUE", help="the cases' label, unless they are 0/1 or true/false"
    )
    fit.add_argument(
        "--direction",
        choices=["higher", "lower"],
        help="which scores point to cases, once or for each --score (default: higher)",
        **repeated,
    )
    fit.add_argument(
        "--estimators", metavar="A,B", help="the smooth fits to make (default: all; EE2 for none)"
    )
    fit.add_argument("--level", type=float, default=0.95, help="of the intervals (default: 0.95)")
    fit.add_argument(
        "--max-fpr", type=float, default=0.1, metavar="T", help="ends the partial area (default: 0.1)"
    )
    _file_options(fit, "fit")

    summary = "rank the numeric columns of a data file by what they tell of a target"
    screen = _command(subparsers, "screen", summary, _screen)
    screen.add_argument("--target", required=True, metavar="COL", help="a numeric column")
    screen.add_argument("--prediction", metavar="COL", help="adds REC, RROC and the bridge of its residuals")
    screen.add_argument("--top", type=int, default=6, metavar="K", help="features to plot (default: 6)")
    _file_options(screen, "screen")


def _command(
    subparsers: Any, name: str, summary: str, handler: Callable[..., int]
) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.add_argument("file", type=Path, help="CSV, TSV, xlsx or Parquet")
    parser.set_defaults(handler=handler)
    return parser


def _file_options(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--output", type=Path, metavar="DIR", help=f"default: results/{name}-<file's name>")
    group = parser.add_argument_group("where the file leaves it open")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook")
    group.add_argument("--header-row", type=int, metavar="N", help="counted from 1")
    group.add_argument("--delimiter", metavar="CHAR", help="between cells; 'tab' for a tab")
    group.add_argument("--decimal", metavar="MARK", help="'.' or ','")
    group.add_argument("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 (default: utf-8)")


def _fit(arguments: argparse.Namespace) -> int:
    from simstudy.datafile import fit

    names = arguments.estimators
    result = fit(
        arguments.file,
        direction=arguments.direction or "higher",
        estimators=None if names is None else names.replace(",", " ").split(),
        **_options(arguments, "score", "label", "positive", "level", "max_fpr"),
    )
    return _finish(result, arguments, "fit")


def _screen(arguments: argparse.Namespace) -> int:
    from simstudy.datafile import screen

    return _finish(
        screen(arguments.file, **_options(arguments, "target", "prediction", "top")), arguments, "screen"
    )


def _options(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in (*names, *READING)}


def _finish(result: Any, arguments: argparse.Namespace, name: str) -> int:
    print(result, flush=True)
    paths = result.write(arguments.output or Path("results", f"{name}-{arguments.file.stem}"))
    print(f"\nWrote {', '.join(path.name for path in paths)} in {paths[0].parent}")
    return 0
