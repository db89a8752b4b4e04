"""Redraw the paper's figures 1 to 6, as PNG and PDF, from a results folder."""

import argparse
import sys
from pathlib import Path

import simstudy
from simstudy.report.write import write_numbered
from simstudy.roc.exhibits.paper_figures import paper_figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default="results/paper", help="default: %(default)s")
    parser.add_argument("--output", type=Path, help="default: the folder's figures/")
    arguments = parser.parse_args()
    try:
        pictures = list(paper_figures(simstudy.load(arguments.folder)))
    except simstudy.SimstudyError as error:
        sys.exit(str(error))
    if not pictures:
        sys.exit(
            f"{arguments.folder} has none of the paper's cells. The figures need the metric levy "
            "and the binormal scenario with mu = 0, 1 or 2, sigma = 1 and m = n."
        )
    print(*write_numbered(pictures, arguments.output or arguments.folder / "figures"), sep="\n")


if __name__ == "__main__":
    main()
