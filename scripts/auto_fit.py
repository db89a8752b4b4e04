"""Fit the coefficients of `auto`'s weights on the development families, and cross-validate them.

python scripts/auto_fit.py

A cell's ratio is `auto`'s mean Levy distance over that of the best other estimator. The fit minimises a
high power mean of the ratios, which counts the worst cells most.
"""

import itertools
from dataclasses import dataclass

import auto_families
import auto_random_families
import numpy as np
import pandas as pd
from auto_evaluate import OTHERS, distances
from scipy.optimize import minimize

from estimators.adaptive.average import weights
from estimators.adaptive.candidates import fit_candidates
from estimators.adaptive.diagonal import interpolate

REPLICATIONS = 200
POWER = 32
RIDGE = 1e-5
LEAST_PENALTY = 1.0  # of misfit, so that every biased candidate loses its weight in a large sample
FIRST_PENALTY = 4.0  # from a smaller one, the search may shut out a useful candidate for good
MISFIT = 3  # its place in the evidence
FOLDS = 3
GRID = np.linspace(0, 2, 66)[1:-1]


@dataclass(frozen=True)
class Trials:
    """The candidates in many cells, each with REPLICATIONS rows."""

    evidence: np.ndarray
    """[candidate, row, kind]"""
    errors: np.ndarray
    """[row, candidate, grid point], in units of the mean distance of the cell's best other estimator."""

    def of(self, cells: np.ndarray) -> "Trials":
        rows = np.repeat(cells, REPLICATIONS)
        return Trials(self.evidence[:, rows], self.errors[rows])


def development_trials() -> tuple[tuple[str, ...], pd.MultiIndex, Trials]:
    """The candidates' names, the cells' labels, and the trials."""
    labels, evidence, errors = [], [], []
    grid = np.tile(GRID, (REPLICATIONS, 1))
    design = itertools.chain(auto_families.settings(), auto_random_families.settings())
    for label, truth, x, y in auto_families.cells(design, REPLICATIONS, seed=1):
        candidates = fit_candidates(np.sort(x), np.sort(y))
        lifts = np.stack([interpolate(grid, candidates.positions, lift) for lift in candidates.lifts], axis=1)
        true_lift = np.interp(GRID, truth.fpr + truth.tpr, truth.tpr - truth.fpr)
        best = distances(OTHERS, truth, x, y).mean().min()
        errors.append(((lifts - true_lift) / (np.sqrt(2) * best)).astype(np.float32))
        evidence.append(candidates.evidence)
        labels.append(label)
    return candidates.names, pd.MultiIndex.from_tuples(labels), Trials(np.hstack(evidence), np.vstack(errors))


def cell_ratios(coefficients: np.ndarray, trials: Trials) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's ratio; and [candidate, row], the slope of a row's distance in a candidate's log weight."""
    shares = weights(trials.evidence, coefficients)
    gaps = np.einsum("cr,rcg->rg", shares.astype(np.float32), trials.errors)
    at_widest = trials.errors[np.arange(len(gaps)), :, np.abs(gaps).argmax(axis=1)].T
    widest = (shares * at_widest).sum(axis=0)
    ratios = np.abs(widest).reshape(-1, REPLICATIONS).mean(axis=1)
    return ratios, np.sign(widest) * shares * (at_widest - widest)


def fit(trials: Trials) -> np.ndarray:
    """[candidate, kind]: the coefficients. The first candidate is the baseline, with none."""
    known = np.nan_to_num(trials.evidence)
    shape = known.shape[::2]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        ratios, slopes = cell_ratios(flat.reshape(shape), trials)
        total = (ratios**POWER).sum()
        by_row = np.repeat(ratios ** (POWER - 1) / total, REPLICATIONS) / REPLICATIONS
        gradient = np.einsum("cr,crk->ck", by_row * slopes, known).ravel() + 2 * RIDGE * flat
        # In per cent, so that the search's first steps are not tiny.
        return 100 * (np.log(total / len(ratios)) / POWER + RIDGE * flat @ flat), 100 * gradient

    lower, upper = np.full(shape, -np.inf), np.full(shape, np.inf)
    upper[:, MISFIT] = -LEAST_PENALTY
    lower[0] = upper[0] = 0.0
    bounds = list(zip(lower.flat, upper.flat, strict=True))
    start = np.zeros(shape)
    start[1:, MISFIT] = -FIRST_PENALTY
    options = {"ftol": 1e-5, "maxiter": 500}
    found = minimize(loss, start.ravel(), method="SLSQP", jac=True, bounds=bounds, options=options)
    if not found.success:
        raise RuntimeError(found.message)
    return found.x.reshape(shape)


def cross_validate(labels: pd.MultiIndex, trials: Trials) -> pd.Series:
    """Each cell's ratio under coefficients that were fitted without its family."""
    ratios = pd.Series(np.nan, index=labels)
    folds = pd.factorize(labels.get_level_values(0))[0] % FOLDS
    for fold in range(FOLDS):
        left_out = folds == fold
        ratios[left_out] = cell_ratios(fit(trials.of(~left_out)), trials.of(left_out))[0]
    return ratios


def main() -> None:
    names, labels, trials = development_trials()
    for name, row in zip(names, fit(trials).round(2), strict=True):
        print(f'"{name}": {tuple(row.tolist())},', flush=True)
    ratios = cross_validate(labels, trials)
    print("\nCross-validated ratios", ratios.describe([0.5, 0.9, 0.99]).round(3).to_string(), sep="\n")
    print(ratios.nlargest(10).round(3).to_string())


if __name__ == "__main__":
    main()
