"""From a table of scores and labels to every estimator's curve."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from simstudy.datafile.labels import Groups, groups
from simstudy.datafile.numbers import numbers
from simstudy.datafile.source import Source, path_of, read_table
from simstudy.datafile.table import DataColumn, ReadOptions
from simstudy.errors import DataError
from simstudy.roc.fitting.curves import chosen, fit_curves
from simstudy.roc.fitting.empirical import Sample, comparisons
from simstudy.roc.fitting.result import Fit

SIGNS = {"higher": 1, "lower": -1}
COLUMNS = [
    *("score", "estimator", "auc", "lower", "upper", "se", "partial_area"),
    *("distance", "tolerance", "poor_fit", "error", "note"),
]


def fit(
    data: Source,
    *,
    score: str | Sequence[str],
    label: str,
    positive: object | None = None,
    direction: str | Sequence[str] = "higher",
    estimators: str | Sequence[str] | None = None,
    level: float = 0.95,
    max_fpr: float = 0.1,
    output: str | PathLike[str] | None = None,
    **reading: Any,
) -> Fit:
    """Fit ROC curves to one or more `score` columns of a file or a data frame.

    Rows whose `label` is `positive` are the cases, and `direction` says which scores point to them:
    "higher" or "lower", once or for each score. A row that lacks the label or any score is dropped.
    `reading` takes the fields of `ReadOptions`. Files are written only if `output` names a folder.
    """
    names = _listed(score)
    signs = _signs(_listed(direction), len(names))
    smooth = chosen(None if estimators is None else _listed(estimators))
    if not 0 < level < 1:
        raise DataError(f"--level must be above 0 and below 1, such as 0.95, got {level}")
    if not 0 < max_fpr <= 1:
        raise DataError(f"--max-fpr must be above 0 and at most 1, got {max_fpr}")
    table = read_table(data, [*names, label], ReadOptions(**reading), others=False)
    columns = [table[name] for name in names]
    _require_distinct([*columns, table[label]])
    values = [numbers(column) for column in columns]
    split = groups(table[label], positive)
    controls, cases = _complete(split, columns, values)
    samples = {
        column.name: Sample(scores[controls], scores[cases], sign)
        for column, scores, sign in zip(columns, values, signs, strict=True)
    }

    rows, curves = [], {}
    for name, sample in samples.items():
        own, curves[name] = fit_curves(sample, smooth, level=level, max_fpr=max_fpr)
        rows += [{"score": name, **row} for row in own]
    m, n = int(controls.sum()), int(cases.sum())
    frame = pd.DataFrame(rows, columns=COLUMNS).astype(
        {"poor_fit": "boolean", "error": object, "note": object}
    )
    frame["direction"] = [("higher" if samples[name].sign > 0 else "lower") for name in frame["score"]]
    cutoffs = pd.concat({name: sample.cutoffs() for name, sample in samples.items()}, names=["score"])
    result = Fit(
        source=table.source,
        path=path_of(data),
        notes=table.notes,
        labels=(split.control, split.case),
        table=frame.assign(level=level, max_fpr=max_fpr, controls=m, cases=n, dropped=len(table) - m - n),
        cutoffs=cutoffs.reset_index("score").reset_index(drop=True),
        comparisons=comparisons(samples, level),
        curves=curves,
    )
    if output is not None:
        result.write(output)
    return result


def _listed(value: str | Sequence[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _signs(directions: list[str], scores: int) -> list[int]:
    if not scores:
        raise DataError("Name at least one --score.")
    for direction in directions:
        if direction not in SIGNS:
            raise DataError(f"--direction must be higher or lower, got {direction!r}")
    if len(directions) not in (1, scores):
        raise DataError(
            f"Give --direction once, or once for each --score; got {len(directions)} for {scores}."
        )
    return [SIGNS[direction] for direction in directions] * (scores // len(directions))


def _require_distinct(columns: list[DataColumn]) -> None:
    names = [column.name for column in columns]
    for name in names:
        if names.count(name) > 1:
            raise DataError(f"Column {name!r} is named twice among --score and --label.")


def _complete(split: Groups, columns: list[DataColumn], values: list[np.ndarray]) -> list[np.ndarray]:
    """The masks of the controls and of the cases that have every score."""
    masks = []
    for group, label, mask in (
        ("controls", split.control, split.is_control),
        ("cases", split.case, split.is_case),
    ):
        for column, scores in zip(columns, values, strict=True):
            mask = mask & ~np.isnan(scores)
            if not mask.any():
                raise DataError(
                    f"There are no {group}: no row labelled {label!r} is left with a {column.name!r}."
                )
        masks.append(mask)
    return masks
