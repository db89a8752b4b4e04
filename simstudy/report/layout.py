"""Lays out marked figures as a table. Each has a place of its own, so nothing is ever averaged."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simstudy.errors import DataError
from simstudy.report.entries import Digits, entries, legend
from simstudy.report.selection import RATIO, check_name
from simstudy.report.table_model import Table, TableEntry
from simstudy.store.manifest import Manifest
from simstudy.summarise.frames import key_columns
from simstudy.summarise.measures import family
from simstudy.summarise.names import Names, has_equal_sizes, listing, telling_columns

Side = str | Sequence[str] | None
_MOST_ENTRIES = 5_000_000
_MOST_LISTED = 3


def lay_out(
    figures: pd.DataFrame,
    manifest: Manifest,
    rows: Side = None,
    columns: Side = None,
    *,
    orders: Mapping[str, list[Any]] | None = None,
    labels: Mapping[Any, str] | None = None,
    digits: Digits = None,
    ratio: bool = False,
    mcse: bool = True,
    title: str | None = None,
) -> Table:
    """`orders` gives some columns' values in order. The other arguments are those of `Results.table`."""
    names, orders = Names(manifest, labels), {"estimator": manifest.estimators, **(orders or {})}
    codes, levels = pd.DataFrame(), {}
    for name in [*key_columns(manifest), "metric", "measure", "estimator"]:
        codes[name], levels[name] = _factor(figures[name], orders.get(name))
    down, across = _sides(codes, manifest, rows, columns)
    row_keys, row_of = np.unique(codes[down], axis=0, return_inverse=True)
    column_keys, column_of = np.unique(codes[across], axis=0, return_inverse=True)
    if len(row_keys) * len(column_keys) > _MOST_ENTRIES:
        raise DataError(f"That is {len(row_keys):,} rows by {len(column_keys):,} columns. Use `where`.")

    shown = entries(figures, digits, ratio=ratio, mcse=mcse)
    texts = {name: [TableEntry(names.value(name, value)) for value in levels[name]] for name in down}
    blanks = [TableEntry("")] * len(column_keys)
    body = [[texts[name][code] for name, code in zip(down, key, strict=True)] + blanks for key in row_keys]
    # Where a row is one estimator's in one cell, its failure rate stands once, beside its name.
    notes_by_name = down[-1] == "estimator" and set(across) <= {"metric", "measure"} and len(blanks) > 1
    for row, column, entry in zip(row_of.ravel().tolist(), column_of.ravel().tolist(), shown, strict=True):
        if entry.note and notes_by_name:
            body[row][len(down) - 1] = body[row][len(down) - 1]._replace(note=entry.note)
            entry = entry._replace(note="")
        body[row][len(down) + column] = entry

    values = np.full((len(row_keys), len(column_keys)), np.nan)
    values[row_of.ravel(), column_of.ravel()] = figures[RATIO if ratio else "value"]
    frame = pd.DataFrame(values, _index(down, row_keys, levels), _index(across, column_keys, levels))
    *groups, header = [
        [names.over(name, key) for key in frame.columns.get_level_values(name)] for name in across
    ]
    return Table(
        name="table",
        title=title or describe(figures, manifest, names, down + across),
        header=[*map(names.column, down), *header],
        rows=body,
        label_columns=len(down),
        caption=legend(shown, figures, manifest, ratio=ratio),
        data=figures,
        groups=[[""] * len(down) + line for line in groups],
        frame=frame,
    )


def describe(figures: pd.DataFrame, manifest: Manifest, names: Names, shown: Sequence[str]) -> str:
    """What the figures are, and the settings that are not `shown`: "Bias and RMSE of AUC, for μ = 1"."""
    measures = figures["measure"].unique().tolist()
    if len(measures) > 1:
        measures = list(dict.fromkeys(map(family, measures)))
    title = names.title(figures["metric"].unique().tolist(), measures)
    settings = []
    for name in [*telling_columns(manifest), "estimator"]:
        values = figures[name].unique().tolist()
        if len(values) == 1 or (name not in shown and len(values) <= _MOST_LISTED):
            settings.append(listing([names.over(name, value) for value in values]))
    settings.append(" = ".join(manifest.sizes) if has_equal_sizes(manifest) else "")
    return f"{title}, for {', '.join(filter(None, settings))}" if any(settings) else title


def _factor(column: pd.Series, order: list[Any] | None) -> tuple[np.ndarray, list[Any]]:
    """Each value's position among the distinct ones: in the given order, by size, or else as they come."""
    codes, found = pd.factorize(column, sort=pd.api.types.is_numeric_dtype(column), use_na_sentinel=False)
    if order is None:
        return codes, found.tolist()
    levels = list(dict.fromkeys(order))
    return pd.Index(levels).get_indexer(found)[codes], levels


def _sides(codes: pd.DataFrame, manifest: Manifest, rows: Side, columns: Side) -> tuple[list[str], list[str]]:
    """What runs down and across: that which was asked for, and whatever else tells two figures apart."""
    down, across = ([side] if isinstance(side, str) else list(side or []) for side in (rows, columns))
    for name in down + across:
        check_name("column", name, codes.columns)
        if (down + across).count(name) > 1:
            raise DataError(f"{name!r} is named twice in rows and columns. Leave one out.")
    free = [name for name in codes if codes[name].nunique() > 1 and name not in down + across]
    cells = [name for name in ("estimand", *manifest.cell_columns) if name in free]
    inner = [name for name in ("metric", "measure", "estimator") if name in free]
    if rows is None:
        down = [name for name in telling_columns(manifest) if name in free]
        if {"metric", "measure"} <= set(inner):
            down.append("metric")
        if "estimator" in inner and (across or not down or len(inner) > 1):
            down.append("estimator")
    # A column that follows from the others, as m does where it equals n, needs no place.
    needed = [name for name in cells if name not in down]
    for name in sorted(needed, key=lambda name: name == "scenario"):
        others = [other for other in needed if other != name]
        if _count(codes, [*down, *across, *inner, *others]) == len(codes):
            needed = others
    inner = [name for name in inner if name not in down]
    if columns is None:
        across = needed + inner
    else:
        down = needed + down + [name for name in inner if name == "estimator"]
        across += [name for name in inner if name != "estimator"]
    # One figure in each column or row still needs a heading.
    spare = (name for name in ("measure", "estimator", "scenario") if name not in down + across)
    across = across or [next(spare, "metric")]
    return down or [next(spare, "metric")], across


def _count(codes: pd.DataFrame, columns: list[str]) -> int:
    return len(codes.drop_duplicates(columns)) if columns else 1


def _index(side: list[str], keys: np.ndarray, levels: dict[str, list[Any]]) -> pd.Index:
    columns = {name: [levels[name][code] for code in codes] for name, codes in zip(side, keys.T, strict=True)}
    return pd.DataFrame(columns).set_index(side).index
