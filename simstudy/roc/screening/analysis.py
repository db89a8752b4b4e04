"""Ranking a table's numeric features by the bridge test."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike

import joblib
import numpy as np
import pandas as pd

from estimators import regression
from simstudy.datafile.labels import groups, has_two_labels
from simstudy.datafile.numbers import NotNumbers, numbers
from simstudy.datafile.source import Source, path_of, read_table
from simstudy.datafile.table import DataColumn, DataTable, ReadOptions
from simstudy.errors import DataError
from simstudy.roc.p_values import p_columns
from simstudy.roc.screening.features import Feature, measure_feature, null_law
from simstudy.roc.screening.prediction import prediction_errors
from simstudy.roc.screening.result import Screening

MOST_THREADS = 8  # each holds a dozen arrays as long as the table
COLUMNS = ["feature", "roc_r", "roc_q", "cpa", "height", "p_value", "p_holm", "log10_p", "log10_p_holm"]


def screen(
    data: Source,
    *,
    target: str,
    positive: object | None = None,
    prediction: str | None = None,
    top: int = 6,
    output: str | PathLike[str] | None = None,
    order: str | Sequence[str] | None = None,
    count: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> Screening:
    """Rank every numeric column by the evidence that the target depends on it.

    Each feature uses the rows that have both it and the target.

    Parameters
    ----------
    data : str, path or pandas.DataFrame
        A CSV, TSV, workbook, Parquet or Stata file, or a data frame.
    target : str
        The column to explain: numbers, ratings or two labels.
    positive : optional
        For a target of two labels, the one that counts as 1.
    prediction : str, optional
        A column that predicts the target. Its errors are described, and it is not ranked.
    top : int, default 6
        How many features to plot.
    output : str or path, optional
        A folder for the tables and figures. Without it, nothing is written.
    order : str or sequence of str, optional
        The categories of any columns of ratings, from the lowest up.
    count : str, optional
        A column that says how many subjects each row stands for.
    sheet : str, optional
        The workbook's sheet, if several have the columns.
    header_row : int, optional
        The header's row, counted from 1, if several rows could be the header.
    delimiter : str, optional
        The character between cells, if it is not a comma, semicolon, tab or bar.
    decimal : {".", ","}, optional
        The decimal mark, if the file leaves it open.
    encoding : str, default "utf-8"
        The encoding of a text file.

    Returns
    -------
    Screening
        `table` has a row for each feature, strongest evidence first, and `skipped` gives the reason for
        each other column. It prints as the command does, and has `figures()` and `write(folder)`.

    Examples
    --------
    >>> frame = pd.DataFrame({"dose": [1, 2, 3, 4], "batch": [1, 2, 2, 1], "response": [2, 3, 5, 9]})
    >>> screen(frame, target="response").table["feature"].tolist()
    ['dose', 'batch']
    """
    if top < 1:
        raise DataError(f"--top must be at least 1, got {top}")
    options = ReadOptions(
        order=order,
        count=count,
        sheet=sheet,
        header_row=header_row,
        delimiter=delimiter,
        decimal=decimal,
        encoding=encoding,
    )
    wanted = [target] if prediction is None else [target, prediction]
    table = read_table(data, wanted, options, others=True)
    table.require_distinct_names()
    y, notes = _target_values(table[target], positive)
    errors = None if prediction is None else prediction_errors(table[target], y, table[prediction])

    known = ~np.isnan(y)
    ranked = regression.Target(y[known])
    features, skipped = _measure_features(table, wanted, ranked, known)
    ranking = _ranking(list(features.values()), len(table))
    best = ranking["feature"].head(top)
    result = Screening(
        source=table.source,
        path=path_of(data),
        notes=(*table.notes, *notes),
        target=table[target].name,
        rows=len(table),
        dropped=int(np.count_nonzero(~known)),
        table=ranking,
        skipped=skipped,
        curves={name: features[name].curves for name in best},
        null_laws={name: null_law(features[name], table[name], ranked, known) for name in best},
        prediction=errors,
    )
    if output is not None:
        result.write(output)
    return result


def _target_values(column: DataColumn, positive: object | None) -> tuple[np.ndarray, list[str]]:
    """The target as numbers, and a note if two labels were coded as 0 and 1."""
    if positive is not None:
        return _binary_target(column, positive)
    try:
        y = numbers(column)
    except NotNumbers:
        if has_two_labels(column):
            return _binary_target(column, positive)
        raise
    if np.isnan(y).all() or np.nanmin(y) == np.nanmax(y):
        raise DataError(f"Column {column.name!r} needs at least two different values to be a target.")
    return y, []


def _binary_target(column: DataColumn, positive: object | None) -> tuple[np.ndarray, list[str]]:
    split = groups(column, positive)
    y = np.select([split.is_control, split.is_case], [0.0, 1.0], np.nan)
    return y, [f"Labels in {column.name}: 0 = {split.control}, 1 = {split.case}."]


def _measure_features(
    table: DataTable, left_out: list[str], target: regression.Target, known: np.ndarray
) -> tuple[dict[str, Feature], dict[str, str]]:
    """The features by name, and the reason why each other column is skipped."""
    # A column without a name nearly always holds row labels.
    skipped = {
        f"column {place}": "it has no name"
        for place, column in enumerate(table.columns, 1)
        if not column.name and column.cells.notna().any()
    }
    not_features = {"", *(table[name].name for name in left_out)}
    columns = [column for column in table.columns if column.name not in not_features]
    with ThreadPoolExecutor(min(joblib.cpu_count(), MOST_THREADS)) as pool:
        measured = list(pool.map(lambda column: measure_feature(column, target, known), columns))
    features = {}
    for column, feature in zip(columns, measured, strict=True):
        if isinstance(feature, str):
            skipped[column.name] = feature
        else:
            features[column.name] = feature
    if not features and len(left_out) == 1:
        reasons = "".join(f" Column {name!r}: {reason}." for name, reason in list(skipped.items())[:5])
        raise DataError(f"{table.source} has no numeric feature beside the target.{reasons}")
    return features, skipped


def _ranking(features: list[Feature], rows: int) -> pd.DataFrame:
    fields = ["name", "roc_r", "roc_q", "cpa", "height", "log_p", "used"]
    frame = pd.DataFrame({field: [getattr(feature, field) for feature in features] for field in fields})
    frame = frame.rename(columns={"name": "feature"}).sort_values(["log_p", "feature"], ignore_index=True)
    frame = frame.assign(**p_columns(frame["log_p"].to_numpy(float)), dropped=rows - frame["used"])
    return frame[[*COLUMNS, "used", "dropped"]]
