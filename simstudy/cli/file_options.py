"""What `fit` and `screen` share on the command line: the data file, how to read it, and the output."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

READING = ("order", "count", "sheet", "header_row", "delimiter", "decimal", "encoding")


def add_file_command(
    subparsers: Any, name: str, summary: str, handler: Callable[..., int]
) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.add_argument("file", type=Path, help="CSV, TSV, xlsx, Parquet or Stata")
    parser.set_defaults(handler=handler)
    return parser


def add_file_options(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--output", type=Path, metavar="DIR", help=f"default: results/{name}-<file's name>")
    group = parser.add_argument_group("how to read the file")
    group.add_argument("--order", metavar="A,B,C", help="the categories of a rating, from the lowest up")
    group.add_argument("--count", metavar="COL", help="how many subjects each row stands for")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook")
    group.add_argument("--header-row", type=int, metavar="N", help="counted from 1")
    group.add_argument("--delimiter", metavar="CHAR", help="between cells; 'tab' for a tab")
    group.add_argument("--decimal", metavar="MARK", help="'.' or ','")
    group.add_argument("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 (default: utf-8)")


def keywords(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options `names`, and those that say how to read the file."""
    return {name: getattr(arguments, name) for name in (*names, *READING)}


def print_and_write(result: Any, arguments: argparse.Namespace, name: str) -> int:
    print(result, flush=True)
    paths = result.write(arguments.output or Path("results", f"{name}-{arguments.file.stem}"))
    print(f"\nWrote {', '.join(path.name for path in paths)} in {paths[0].parent}")
    return 0
