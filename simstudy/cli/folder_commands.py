"""`status`, `merge` and `prune`. None imports a study's code."""

import argparse
import sys
from pathlib import Path
from typing import Any

from simstudy.errors import RunError, counted


def add_commands(commands: Any) -> None:
    status = commands.add_parser("status", help="show how far a study has come, and its failures so far")
    status.add_argument("folder", type=_folder, help="a results folder")
    status.set_defaults(handler=_status)

    merge = commands.add_parser("merge", help="join the shards of a study into its results")
    merge.add_argument("parts", nargs="+", type=_folder, metavar="PART", help="a folder that shards wrote to")
    merge.add_argument("--output", type=_folder, metavar="FOLDER", help="by default, the one PART itself")
    merge.set_defaults(handler=_merge)

    prune = commands.add_parser("prune", help="list, or delete, stored work that the last study does not use")
    prune.add_argument("folder", type=_folder, help="a results folder")
    prune.add_argument("--yes", action="store_true", help="delete it")
    prune.set_defaults(handler=_prune)


def _folder(text: str) -> Path:
    return Path(text).expanduser()


def _status(arguments: argparse.Namespace) -> int:
    from simstudy.runner.status import status

    print(status(arguments.folder))
    return 0


def _merge(arguments: argparse.Namespace) -> int:
    from simstudy.runner.final_summary import final_summary
    from simstudy.runner.merge import merge

    finished = merge(arguments.parts, arguments.output)
    print(final_summary(finished.results, finished.files))
    if measures := finished.results.run.manifest.measures:
        print(
            f"The measures {', '.join(measures)} need the study's code. To add them, run the study into this "
            "folder without shard=. It will use the merged fits.",
            file=sys.stderr,
        )
    if finished.problems:
        raise RunError("\n".join(finished.problems))
    return 0


def _prune(arguments: argparse.Namespace) -> int:
    from simstudy.store.prune import prune

    unused = prune(arguments.folder, delete=arguments.yes)
    if not unused.size:
        print("Nothing to prune: the last study uses all the stored work.")
        return 0
    print("Work of other designs, or of earlier code:")
    for (kind, name), count in sorted(unused.rows.items()):
        print(f"  {counted(count, 'fit' if kind == 'estimator' else 'value')} of the {kind} {name}")
    size = f"{unused.size / 1e6:,.1f} MB" if unused.size > 1e6 else f"{unused.size / 1e3:,.0f} kB"
    print(f"Deleted: about {size}." if arguments.yes else f"Add --yes to delete it, and free about {size}.")
    return 0
