"""`simstudy fit`."""

import argparse
from typing import Any

from simstudy.cli.file_options import add_file_command, add_file_options, keywords, print_and_write


def add_commands(subparsers: Any) -> None:
    summary = "fit ROC curves to the scores and labels in a data file"
    fit = add_file_command(subparsers, "fit", summary, _fit)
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
        "--estimators",
        metavar="A,B",
        help="the smooth fits to make: built-in names, module.function, all, or EE2 for none (default: auto)",
        **repeated,
    )
    for rate in ("specificity", "sensitivity"):
        summary = f"adds the cut-off that has this {rate}, such as 0.9; may be repeated"
        fit.add_argument(f"--{rate}", type=float, metavar="RATE", help=summary, **repeated)
    fit.add_argument(
        "--interval",
        default="delong_adjusted",
        metavar="NAME",
        help="for the AUC: delong_adjusted (default), delong_logit, or delong, the plain one",
    )
    fit.add_argument(
        "--level", type=float, default=0.95, help="of the intervals and the band (default: 0.95)"
    )
    fit.add_argument(
        "--max-fpr", type=float, default=0.1, metavar="T", help="ends the partial area (default: 0.1)"
    )
    add_file_options(fit, "fit")


def _fit(arguments: argparse.Namespace) -> int:
    from simstudy.roc.fitting.analysis import fit

    names = arguments.estimators
    result = fit(
        arguments.file,
        direction=arguments.direction or "higher",
        estimators=None if names is None else " ".join(names).replace(",", " ").split(),
        **keywords(
            arguments,
            "score",
            "label",
            "positive",
            "specificity",
            "sensitivity",
            "interval",
            "level",
            "max_fpr",
        ),
    )
    return print_and_write(result, arguments, "fit")
