"""Compare `auto` with the best of the other curve estimators, on families that it was not fitted to.

python scripts/auto_evaluate.py [REPLICATIONS]
"""

import sys

import auto_held_out
import numpy as np
import pandas as pd
from auto_families import cells

import estimators
from estimators.metrics import levy_exact

PAPER = ["ee1", "ee2", "ee3", "ee4", "ee5", "wre", "fe", "sfe"]
OTHERS = [*PAPER, "kernel", "boxcox", "probit_ls", "min_distance", "rank_ml", "bayes_bootstrap"]


def distances(names: list[str], truth: estimators.Curve, x: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    """Each estimator's `levy_exact` in each replication, or NaN for a failure."""
    return pd.DataFrame({name: levy_exact(getattr(estimators, name)(x, y), truth) for name in names})


def against_best(errors: pd.DataFrame) -> dict[str, object]:
    """`auto`'s mean error over the best other's, with the delta method's Monte Carlo SE."""
    means = errors.mean()
    best = means[OTHERS].idxmin()
    ratio = means["auto"] / means[best]
    influence = ((errors / means - 1) / errors.notna().mean()).fillna(0)
    mcse = ratio * (influence["auto"] - influence[best]).sem()
    return {"ratio": ratio, "mcse": mcse, "best": best, "failures": errors["auto"].isna().sum()}


def report(errors: dict[tuple, pd.DataFrame]) -> None:
    """Print `auto`'s ratio in each cell, and every estimator's worst and median ratio."""
    table = pd.DataFrame(map(against_best, errors.values()), index=pd.MultiIndex.from_tuples(errors))
    means = pd.DataFrame(each.mean() for each in errors.values())
    ratios = means.div(means[OTHERS].min(axis=1), axis=0)
    print(table.sort_values("ratio").round(3).to_string(sparsify=False), end="\n\n")
    print(ratios.agg(["max", "median"]).T.sort_values("max").round(3).to_string(), end="\n\n")
    print(f"auto failed {table['failures'].sum()} times; the largest MCSE is {table['mcse'].max():.3f}")


def main(replications: int = 4000) -> None:
    design = cells(auto_held_out.settings(), replications, seed=3)
    report({label: distances(["auto", *OTHERS], truth, x, y) for label, truth, x, y in design})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
