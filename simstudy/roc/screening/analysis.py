"""Ranking a table's numeric features by the bridge test."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from typing import Any

import joblib
import numpy as np
import pandas as pd

from estimators import EstimationError, regression
from simstudy.datafile.numbers import NotNumbers, numbers
from simstudy.datafile.source import Source, path_of, read_table
from simstudy.datafile.table import DataColumn, DataTable, ReadOptions
from simstudy.errors import DataError
from simstudy.roc.drawing import Vertices, thinned
from simstudy.roc.p_values import p_columns
from simstudy.roc.screening.prediction import assess
from simstudy.roc.screening.result import Screening

MOST_THREADS = 8  # each holds a dozen arrays as long as the table
COLUMNS = ["feature", "roc_r", "roc_q", "cpa", "height", "p_value", "p_holm", "log10_p", "log10_p_holm"]


def screen(
    data: Source,
    *,
    target: str,
    prediction: str | None = None,
    top: int = 6,
    output: str | PathLike[str] | None = None,
    **reading: Any,
) -> Screening:
    """Rank every numeric column of a file or a data frame by the evidence that `target` depends on it.

    A row is dropped for a feature where that or the target is missing. The `top` features are plotted.
    `reading` takes the fields of `ReadOptions`. Files are written only if `output` names a folder.
    """
    if top < 1:
        raise DataError(f"--top must be at least 1, got {top}")
    wanted = [target] if prediction is None else [target, prediction]
    table = read_table(data, wanted, ReadOptions(**reading), others=True)
    column = table[target]
    y = numbers(column)
    known = ~np.isnan(y)
    if not known.any() or np.nanmin(y) == np.nanmax(y):
        raise DataError(f"Column {column.name!r} needs at least two different values to be a target.")
    errors = None if prediction is None else assess(column, y, table[prediction])
    ranked = regression.Target(y[known])

    features, skipped = _features(table, column)
    with ThreadPoolExecutor(min(joblib.cpu_count(), MOST_THREADS)) as pool:
        outcomes = list(pool.map(lambda feature: _measure(feature, ranked, known), features))
    rows, curves = [], {}
    for feature, outcome in zip(features, outcomes, strict=True):
        if isinstance(outcome, str):
            skipped[feature.name] = outcome
        else:
            rows.append(outcome[0])
            curves[feature.name] = outcome[1]
    if not rows:
        reasons = "".join(f" Column {name!r}: {reason}." for name, reason in list(skipped.items())[:5])
        raise DataError(f"{table.source} has no numeric feature beside the target.{reasons}")

    ranking = _ranking(pd.DataFrame(rows), len(table))
    best = {name: curves[name] for name in ranking["feature"].head(top)}
    dropped = int(np.count_nonzero(~known))
    result = Screening(
        table.source, path_of(data), column.name, len(table), dropped, ranking, skipped, best, errors
    )
    if output is not None:
        result.write(output)
    return result


def _features(table: DataTable, target: DataColumn) -> tuple[list[DataColumn], dict[str, str]]:
    """The named columns, and those without a name, which are row labels as a rule."""
    for name, count in Counter(column.name for column in table.columns).items():
        if name and count > 1:
            table[name]  # refuses a repeated name
    unnamed = {
        f"column {place}": "it has no name"
        for place, column in enumerate(table.columns, 1)
        if not column.name and column.cells.null_count < len(table)
    }
    return [column for column in table.columns if column.name and column is not target], unnamed


def _measure(
    feature: DataColumn, target: regression.Target, known: np.ndarray
) -> tuple[dict[str, Any], dict[str, Vertices]] | str:
    """A feature's row of the table and its curves, or the reason why it has none."""
    try:
        score = numbers(feature)
    except NotNumbers as error:
        return error.reason
    score = score if known.all() else score[known]
    present = ~np.isnan(score)
    if not present.any():
        return "it has no values"
    if np.nanmin(score) == np.nanmax(score):
        return "it is constant"
    if not present.all():
        try:
            target, score = target.where(present), score[present]
        except EstimationError:
            return "the target is constant wherever it has a value"
    found = target.against(score)
    row = {
        "feature": feature.name,
        "roc_r": found.roc_r.area,
        "roc_q": found.roc_q.area,
        "cpa": found.cpa,
        "height": found.test.statistic,
        "log_p": found.test.log_p,
        "used": len(score),
    }
    traces = {"roc_r": found.roc_r, "roc_q": found.roc_q, "bridge": found.bridge}
    return row, {name: thinned(trace.x, trace.y, found.bridge.x) for name, trace in traces.items()}


def _ranking(frame: pd.DataFrame, rows: int) -> pd.DataFrame:
    frame = frame.sort_values(["log_p", "feature"], ignore_index=True)
    frame = frame.assign(**p_columns(frame["log_p"].to_numpy()), dropped=rows - frame["used"])
    return frame[[*COLUMNS, "used", "dropped"]]
