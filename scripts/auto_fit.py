"""Fit the coefficients of `auto`'s weights on the development families, and print them.

python scripts/auto_fit.py

A cell's ratio is `auto`'s mean Levy distance over that of the best other estimator. The fit minimises a
high power mean of the ratios, which counts the worst cells most.
"""

import numpy as np
from auto_evaluate import OTHERS, mean_errors
from auto_families import cells
from scipy.optimize import minimize

from estimators.adaptive.average import weights
from estimators.adaptive.candidates import fit_candidates
from estimators.adaptive.diagonal import interpolate

REPLICATIONS = 150
POWER = 24
RIDGE = 1e-5
LEAST_PENALTY = 0.5  # of misfit, so that every biased candidate loses its weight in a large sample
GRID = np.linspace(0, 2, 98)[1:-1]


def development_data() -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The candidates' names, their evidence, and their errors on the grid in units of the cell's best."""
    evidence, errors = [], []
    for _, truth, x, y in cells("development", REPLICATIONS):
        candidates = fit_candidates(np.sort(x), np.sort(y))
        grid = np.tile(GRID, (REPLICATIONS, 1))
        lifts = np.stack([interpolate(grid, candidates.positions, lift) for lift in candidates.lifts])
        true_lift = np.interp(GRID, truth.fpr + truth.tpr, truth.tpr - truth.fpr)
        best = mean_errors(OTHERS, truth, x, y).min()
        errors.append(((lifts - true_lift) / (np.sqrt(2) * best)).astype(np.float32))
        evidence.append(candidates.evidence)
    return candidates.names, np.hstack(evidence), np.hstack(errors)


def loss(flat: np.ndarray, evidence: np.ndarray, errors: np.ndarray) -> tuple[float, np.ndarray]:
    """The log of the power mean of the cells' ratios, plus the ridge penalty; and its gradient."""
    shares = weights(evidence, flat.reshape(len(evidence), -1))
    gaps = np.einsum("cr,crg->rg", shares.astype(np.float32), errors)
    at_widest = errors[:, np.arange(len(gaps)), np.abs(gaps).argmax(axis=1)]
    widest = (shares * at_widest).sum(axis=0)
    ratios = np.abs(widest).reshape(-1, REPLICATIONS).mean(axis=1)
    total = (ratios**POWER).sum()

    by_row = np.repeat(ratios ** (POWER - 1) / total, REPLICATIONS) / REPLICATIONS * np.sign(widest)
    gradient = np.einsum("cr,crk->ck", by_row * shares * (at_widest - widest), np.nan_to_num(evidence))
    return np.log(total / len(ratios)) / POWER + RIDGE * flat @ flat, gradient.ravel() + 2 * RIDGE * flat


def bounds(name: str) -> list[tuple[float | None, float | None]]:
    """The Bayesian bootstrap is the baseline, and only the normal fit answers for non-normality."""
    free, zero = (None, None), (0, 0)
    if name == "bayes_bootstrap":
        return [zero] * 5
    return [free, free, free, (None, -LEAST_PENALTY), (None, 0) if name == "normal" else zero]


def main() -> None:
    names, evidence, errors = development_data()
    limits = [limit for name in names for limit in bounds(name)]
    start, options = np.zeros(len(limits)), {"ftol": 1e-9, "maxiter": 1000}
    found = minimize(loss, start, (evidence, errors), "SLSQP", jac=True, bounds=limits, options=options)
    for name, row in zip(names, found.x.reshape(len(names), -1).round(2), strict=True):
        print(f'"{name}": {tuple(row.tolist())},')
    print(f"loss {found.fun:.4f}: {found.message}")


if __name__ == "__main__":
    main()
