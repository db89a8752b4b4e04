"""From a table of scores and labels to their curves, cut-offs and comparisons."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from estimators import band
from estimators.auc.delong import INTERVALS
from simstudy.datafile.labels import Groups, groups
from simstudy.datafile.numbers import numbers
from simstudy.datafile.source import Source, path_of, read_table
from simstudy.datafile.table import DataColumn, ReadOptions
from simstudy.errors import DataError, suggest
from simstudy.roc.fitting.comparisons import comparisons
from simstudy.roc.fitting.curves import fit_curves
from simstudy.roc.fitting.cutoffs import cutoff_table
from simstudy.roc.fitting.empirical import Sample
from simstudy.roc.fitting.methods import Estimator, chosen
from simstudy.roc.fitting.result import Fit

SIGNS = {"higher": 1, "lower": -1}


def fit(
    data: Source,
    *,
    score: str | Sequence[str],
    label: str,
    positive: object | None = None,
    direction: str | Sequence[str] = "higher",
    estimators: str | Estimator | Sequence[str | Estimator] | None = None,
    specificity: float | Sequence[float] | None = None,
    sensitivity: float | Sequence[float] | None = None,
    interval: str = "delong_adjusted",
    level: float = 0.95,
    max_fpr: float = 0.1,
    output: str | PathLike[str] | None = None,
    order: str | Sequence[str] | None = None,
    count: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> Fit:
    """Fit ROC curves to the scores of controls and cases in a file or a data frame.

    A row that lacks the label or any of the scores is dropped.

    Parameters
    ----------
    data : path or DataFrame
        A row for each subject.
    score : str or list of str
        The columns of scores. Several are also compared in pairs.
    label : str
        The column that tells cases from controls.
    positive : optional
        The cases' label. It is needed unless the labels are 0/1 or true/false.
    direction : {"higher", "lower"} or list of them
        Which scores point to cases, once or for each score.
    estimators : str, callable or list of them, optional
        The fits to make beside the empirical curve: built-in names, "all", "module.function", or functions
        of the controls and the cases that return a curve. The default is "auto".
    specificity, sensitivity : float or list of float, optional
        Required rates. Each gets a cut-off, and the other rate with an interval.
    interval : {"delong_adjusted", "delong_logit", "delong"}
        The interval for the AUC and for differences of AUCs. "delong" is the plain, symmetric one.
    level : float
        The confidence level of the intervals and the band.
    max_fpr : float
        The false positive rate at which the partial area ends.
    output : path, optional
        A folder for the tables and figures. Without it nothing is written.
    order : str or list of str, optional
        The categories of a rating, from the lowest up.
    count : str, optional
        A column that says how many subjects each row stands for.
    sheet, header_row, delimiter, decimal, encoding : optional
        How to read a file that leaves it open. `header_row` counts from 1.

    Returns
    -------
    Fit
        The data frames `table`, `cutoffs`, `curves`, `bands` and `comparisons`, and their figures.

    Examples
    --------
    >>> frame = pd.DataFrame({"marker": [1, 3, 2, 4], "ill": [0, 0, 1, 1]})
    >>> result = fit(frame, score="marker", label="ill", specificity=0.9)
    >>> float(result.table["auc"][0])
    0.75
    """
    names = _listed(score)
    signs = _signs(_listed(direction), len(names))
    smooth = chosen(["auto"] if estimators is None else _listed(estimators))
    specificities, sensitivities = _listed(specificity), _listed(sensitivity)
    _check_options(interval, max_fpr, level=[level], specificity=specificities, sensitivity=sensitivities)
    reading = ReadOptions(
        order=order,
        count=count,
        sheet=sheet,
        header_row=header_row,
        delimiter=delimiter,
        decimal=decimal,
        encoding=encoding,
    )
    table = read_table(data, [*names, label], reading, others=False)
    columns = [table[name] for name in names]
    _require_distinct([*columns, table[label]])
    values = [numbers(column) for column in columns]
    split = groups(table[label], positive)
    controls, cases = _complete(split, columns, values)
    samples = {
        column.name: Sample(scores[controls], scores[cases], sign)
        for column, scores, sign in zip(columns, values, signs, strict=True)
    }

    fits, curves, bands, cutoffs = {}, {}, {}, {}
    for name, sample in samples.items():
        rows, curves[name] = fit_curves(sample, smooth, interval=interval, level=level, max_fpr=max_fpr)
        fits[name] = rows.assign(
            direction="higher" if sample.sign > 0 else "lower",
            interval=interval,
            level=level,
            max_fpr=max_fpr,
            controls=sample.m,
            cases=sample.n,
            dropped=len(table) - sample.m - sample.n,
        )
        bands[name] = pd.DataFrame(band(sample.x, sample.y, level=level))
        cutoffs[name] = cutoff_table(sample, specificities, sensitivities, level)
    result = Fit(
        source=table.source,
        path=path_of(data),
        notes=table.notes,
        labels=(split.control, split.case),
        table=_stacked(fits),
        cutoffs=_stacked(cutoffs),
        curves=_stacked(curves),
        bands=_stacked(bands),
        comparisons=comparisons(samples, interval, level),
    )
    if output is not None:
        result.write(output)
    return result


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _stacked(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The scores' frames as one, with the score's name as its first column."""
    return pd.concat(frames, names=["score"]).reset_index("score").reset_index(drop=True)


def _check_options(interval: str, max_fpr: float, **shares: list[float]) -> None:
    if interval not in INTERVALS:
        raise DataError(f"There is no --interval {interval!r}. {suggest(interval, INTERVALS)}")
    if not 0 < max_fpr <= 1:
        raise DataError(f"--max-fpr must be above 0 and at most 1, got {max_fpr}")
    for name, values in shares.items():
        for value in values:
            if not (isinstance(value, Real) and 0 < value < 1):
                raise DataError(f"--{name} must be above 0 and below 1, such as 0.95, got {value!r}")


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
