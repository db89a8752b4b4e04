"""Where a test's null hypothesis holds, and whether the test keeps its level there."""

import math

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from simstudy.plan.analysis import has_value, measures_of_tests, null_partners, split_level
from simstudy.store.manifest import Manifest
from simstudy.summarise.inference import alpha_of
from simstudy.summarise.outcomes import ESTIMATE, ZERO

# A test exceeds its level if one that kept it would reject so often with at most this probability.
SIGNIFICANCE = 0.01


def null_cells(manifest: Manifest) -> list[int]:
    """The position of each cell's null partner, in a study with `null_when`."""
    return null_partners([cell.labels for cell in manifest.cells], manifest.null_when, manifest.row_labels)


def null_holds(manifest: Manifest, cell: int, estimand: str | None, metric: str) -> bool | None:
    """By `null_when`, or else by whether the truth is the null value. None if that is not known.

    Among several estimands the truth comes first, since a slope of 0 does not make the intercept 0.
    """
    record = manifest.cells[cell]
    truths = record.truths.get(estimand, {})
    truth = truths.get(metric, truths.get(ESTIMATE, math.nan))
    if manifest.null_when and (len(record.quantity.estimands) == 1 or math.isnan(truth)):
        return all(has_value(record.labels.get(name), value) for name, value in manifest.null_when.items())
    if math.isnan(truth):
        return None
    return math.isclose(truth, manifest.null_value_of(estimand), abs_tol=ZERO)


def judged_tests(summary: pd.DataFrame, positions: np.ndarray, manifest: Manifest) -> pd.DataFrame:
    """The rejection rates with `alpha`, `null_holds`, `size`, `size_mcse` and `exceeds_level`.

    `positions` has the cell of each of the summary's rows.
    """
    own_alpha = alpha_of(manifest.level)
    alphas = {name: split_level(name)[1] or own_alpha for name in measures_of_tests(manifest.alpha, {})}
    wanted = summary["measure"].isin(alphas).to_numpy()
    tests, cells = summary[wanted].reset_index(drop=True), positions[wanted]
    named = (
        tests["estimand"].to_numpy(object, na_value=None)
        if manifest.has_estimand_column
        else [None] * len(tests)
    )
    holds = [null_holds(manifest, *key) for key in zip(cells, named, tests["metric"].tolist(), strict=True)]
    alpha = tests["measure"].map(alphas).astype(float)
    null = pd.Series(pd.array(holds, dtype="boolean"))

    # A row is judged by its own cell if the null holds there, or else by its partner or by all null cells.
    partners = np.array(null_cells(manifest))[cells] if manifest.null_when else 0
    keys = [name for name in ("estimand", "metric", "estimator", "measure") if name in tests]
    test = tests[keys].assign(partner=partners).groupby([*keys, "partner"], dropna=False).ngroup()
    is_null = (null.fillna(False) & (tests["used"] > 0)).astype(bool)
    hits = (tests["value"] * tests["used"]).round()
    tail = pd.Series(bdtrc(hits - 1, tests["used"], alpha)).where(is_null)
    by_test = tail.groupby(test)
    least = by_test.transform("min") * by_test.transform("count")  # Bonferroni's rule
    largest = tests["value"][is_null].groupby(test).idxmax()
    source = tests.reindex(tests.index.where(is_null, test.map(largest)))
    added = {
        "alpha": alpha,
        "null_holds": null,
        "size": source["value"].to_numpy(),
        "size_mcse": source["mcse"].to_numpy(),
        "exceeds_level": tail.where(is_null, least) <= SIGNIFICANCE,
    }
    return tests.assign(**{manifest.column(name): values for name, values in added.items()})
