"""Redraw the paper's figures 1 to 6, as PNG and PDF with their captions, from a results folder."""

import argparse
import sys
from pathlib import Path

import simstudy
from simstudy.report.write import write_figures
from simstudy.roc.exhibits.paper_figures import paper_figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default="results/paper", help="default: %(default)s")
    parser.add_argument("--output", type=Path, help="default: the folder's figures/")
    arguments = parser.parse_args()
    try:
        drawings = paper_figures(simstudy.load(arguments.folder))
    except simstudy.SimstudyError as error:
        sys.exit(str(error))
    if not drawings:
        sys.exit(
            f"{arguments.folder} has none of the paper's cells. The figures need the metric levy "
            "and the binormal scenario with mu = 0, 1 or 2, sigma = 1 and m = n, at two sizes or more."
        )
    _, paths = write_figures(drawings, arguments.output or arguments.folder / "figures")
    print(*paths, sep="\n")


if __name__ == "__main__":
    main()
