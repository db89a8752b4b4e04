"""The table that a user asks for, and those that a run chooses for its files, terminal and report."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from simstudy.report.entries import decimals, legend, rounded
from simstudy.report.exhibits import exhibit_tables
from simstudy.report.layout import describe, lay_out
from simstudy.report.selection import RATIO, Pair, available, check_name, keep, marked, wanted_values
from simstudy.report.table_model import Table, TableEntry
from simstudy.report.text import file_stem
from simstudy.report.topics import MANY_ESTIMATORS, Topic, topics
from simstudy.store.files import replacing
from simstudy.store.manifest import Manifest
from simstudy.summarise.digits import percent
from simstudy.summarise.frames import key_columns
from simstudy.summarise.names import Names
from simstudy.summarise.outcomes import ESTIMATE
from simstudy.summarise.results import Results
from simstudy.summarise.spreadsheet import write_csv

MOST_ROWS_IN_A_FILE = 300


def requested_table(
    results: Results,
    measures: str | Sequence[str | Pair] | None,
    where: Mapping[str, Any] | None,
    **layout: Any,
) -> Table:
    """What `Results.table` returns."""
    manifest = results.run.manifest
    values = wanted_values(results.summary, where, manifest)
    metrics = set(keep(results.summary, values)["metric"].unique())
    known = [pair for pair in available(results) if pair[0] in metrics]
    if measures is None:
        leading = ([pair for pair in topic.pairs if pair in known] for topic in topics(results))
        measures = next(filter(None, leading), known)
    pairs: list[Pair] = []
    for measure in [measures] if isinstance(measures, str) else measures or [""]:
        found = [pair for pair in known if measure in (pair[1], pair)]
        if not found:
            check_name("measure", str(measure), [name for _, name in known])
        pairs += found[:1] if measure == "failure_rate" else found  # every metric has the same one
    return lay_out(keep(marked(results, pairs), values), manifest, orders=values, **layout)


def topic_table(topic: Topic, manifest: Manifest, most_rows: int = 40) -> Table:
    """Every figure if they fit so many rows; otherwise each estimator's range, or the first rows."""
    figures, is_one_figure = topic.figures, len(topic.pairs) == 1
    cell = figures.groupby(key_columns(manifest), sort=False, dropna=False).ngroup()
    cells = cell.nunique()
    most_cells = most_rows if is_one_figure else max(1, most_rows * cells * len(topic.pairs) // len(figures))
    if cells <= most_cells:
        is_wide = is_one_figure and cells > 1 and len(manifest.estimators) > MANY_ESTIMATORS
        ratio = is_wide and bool(figures[RATIO].notna().any())
        return replace(lay_out(figures, manifest, ratio=ratio), name=topic.name)
    # A range of rejection rates would mix sizes with powers, or small effects with large ones.
    if topic.pairs[0][1] != "power" and all(measure != "rejection" for _, measure in topic.pairs):
        return _ranges(topic, manifest)
    table = lay_out(figures[cell < most_cells], manifest)
    caption = f"The first {most_cells} of {cells:,} cells; summary.csv has them all. {table.caption}"
    return replace(table, name=topic.name, caption=caption, data=pd.DataFrame())


def _ranges(topic: Topic, manifest: Manifest) -> Table:
    names, figures = Names(manifest), topic.figures
    columns = {
        "Estimator": {name: TableEntry(names.value("estimator", name)) for name in manifest.estimators}
    }
    for (metric, measure), own in figures.groupby(["metric", "measure"], sort=False):
        heading = names.title(metric if figures["metric"].nunique() > 1 else ESTIMATE, measure)
        is_ranked = measure in ("mean", "rmse") and (own["standing"] == "best").any()
        places = decimals(own, ratio=is_ranked).median()
        column = columns[f"{heading} over the best" if is_ranked else heading] = {}
        for name, rows in own.groupby("estimator"):
            ends = rows[RATIO if is_ranked else "value"].agg(["min", "max"])
            text = " to ".join(dict.fromkeys(rounded(end, math.nan, places)[0] for end in ends))
            column[name] = TableEntry(text, "oversized" if (rows["standing"] == "oversized").any() else "")
    rates = figures.groupby("estimator")["failure_rate"].max()
    if rates.any():
        columns["Fails at most"] = {name: TableEntry(percent(rate)) for name, rate in rates.items()}
    estimators = [name for name in manifest.estimators if name in rates.index]
    body = [[column.get(name, TableEntry("")) for column in columns.values()] for name in estimators]
    caption = "Lowest and highest over all cells; summary.csv has each figure. "
    caption += legend([entry for row in body for entry in row], figures, manifest, ratio=False)
    title = describe(figures, manifest, names, list(figures))
    return Table(topic.name, title, list(columns), body, 1, caption)


def write_tables(results: Results) -> list[Path]:
    """Write tables/, and claims.csv where the study has claims. Returns the files written."""
    folder, manifest = results.run.folder, results.run.manifest
    chosen = [topic_table(topic, manifest, MOST_ROWS_IN_A_FILE) for topic in topics(results)]
    paths: list[Path] = []
    for table in [*exhibit_tables(results), *chosen]:
        stem = file_stem(table.name)
        while folder / "tables" / f"{stem}.md" in paths:
            stem += "_"
        for suffix, text in ((".md", table.to_markdown()), (".tex", table.to_latex(f"tab:{stem}"))):
            paths.append(folder / "tables" / f"{stem}{suffix}")
            with replacing(paths[-1]) as temporary:
                temporary.write_text(text, encoding="utf-8")
        if not table.data.empty:
            name = "claims.csv" if stem == "claims" and table not in chosen else f"tables/{stem}.csv"
            paths.append(write_csv(table.data, folder / name))
    return paths
