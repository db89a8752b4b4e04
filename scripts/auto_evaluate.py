"""Compare `auto` with the best of the other curve estimators, on families that it was not fitted to.

python scripts/auto_evaluate.py [REPLICATIONS]
"""

import sys

import numpy as np
import pandas as pd
from auto_families import cells

import estimators
from estimators.metrics import levy_exact

PAPER = ["ee1", "ee2", "ee3", "ee4", "ee5", "wre", "fe", "sfe"]
OTHERS = [*PAPER, "kernel", "boxcox", "probit_ls", "min_distance", "rank_ml", "bayes_bootstrap"]


def mean_errors(names: list[str], truth: estimators.Curve, x: np.ndarray, y: np.ndarray) -> pd.Series:
    """Each estimator's mean `levy_exact`, over its successes."""
    return pd.Series({name: np.nanmean(levy_exact(getattr(estimators, name)(x, y), truth)) for name in names})


def main(replications: int = 1000) -> None:
    errors, failures = {}, 0
    for cell, truth, x, y in cells("held_out", replications):
        errors[cell] = mean_errors(["auto", *OTHERS], truth, x, y)
        failures += int(np.count_nonzero(estimators.auto(x, y).error))
    table = pd.DataFrame(errors).T.rename_axis(["family", "auc", "m", "n"])
    ratios = table.div(table[OTHERS].min(axis=1), axis=0)
    print(ratios["auto"].unstack(["auc", "m", "n"]).round(2).to_string(), end="\n\n")
    print(ratios.agg(["max", "median"]).T.sort_values("max").round(3).to_string(), end="\n\n")
    print(f"auto failed {failures} times")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
