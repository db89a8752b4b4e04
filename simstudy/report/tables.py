"""The table that a user asks for, and those that a run chooses for its files, terminal and report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from simstudy.errors import DataError, suggest
from simstudy.report.entries import decimals, rounded
from simstudy.report.exhibits import exhibit_tables
from simstudy.report.layout import describe, lay_out
from simstudy.report.marks import RATIO, Pair, available, marked
from simstudy.report.names import Names
from simstudy.report.selection import keep, wanted_values
from simstudy.report.table_model import MARKS, Table, TableEntry
from simstudy.report.text import MISSING, file_stem, percent
from simstudy.report.topics import MANY_ESTIMATORS, Topic, topics
from simstudy.store.files import replacing
from simstudy.store.manifest import Manifest
from simstudy.summarise.frames import key_columns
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
            hint = suggest(str(measure), [name for _, name in known])
            raise DataError(f"These results have no measure {measure!r}. {hint}")
        pairs += found[:1] if measure == "failure_rate" else found  # every metric has the same one
    return lay_out(keep(marked(results, pairs), values), manifest, orders=values, **layout)


def topic_table(topic: Topic, manifest: Manifest, most_rows: int = 24) -> Table:
    """Every figure if that takes at most so many rows, and otherwise each estimator's range."""
    figures, is_one_figure = topic.figures, len(topic.pairs) == 1
    cells = len(figures.drop_duplicates(key_columns(manifest)))
    rows = cells if is_one_figure else len(figures) / len(topic.pairs)
    if cells > 1 and rows > most_rows:
        return _ranges(topic, manifest)
    is_wide = is_one_figure and cells > 1 and len(manifest.estimators) > MANY_ESTIMATORS
    ratio = is_wide and bool(figures[RATIO].notna().any())
    return replace(lay_out(figures, manifest, ratio=ratio), name=topic.name)


def _ranges(topic: Topic, manifest: Manifest) -> Table:
    names, figures = Names(manifest), topic.figures
    has_metrics = figures["metric"].nunique() > 1
    columns: dict[str, pd.Series] = {}
    for (metric, measure), own in figures.groupby(["metric", "measure"], sort=False):
        heading = names.title(metric, measure) if has_metrics else names.heading(measure)
        is_ranked = measure in ("mean", "rmse") and (own["standing"] == "best").any()
        places = decimals(own, ratio=is_ranked).median()
        by_estimator = own.groupby("estimator")
        ends = by_estimator[RATIO if is_ranked else "value"].agg(["min", "max"])
        texts = ends.map(lambda value, places=places: rounded(value, float("nan"), places)[0])
        spans = texts["min"].where(texts["min"] == texts["max"], texts["min"] + " to " + texts["max"])
        oversized = (own["standing"] == "oversized").groupby(own["estimator"]).any()
        columns[f"{heading} over the best" if is_ranked else heading] = spans.mask(
            oversized, spans + MARKS["oversized"]
        )
    rates = figures.groupby("estimator")["failure_rate"].max()
    if rates.any():
        columns["Fails at most"] = rates.map(percent)
    frame = pd.DataFrame(columns).fillna(MISSING)
    rows = [
        [*map(TableEntry, [names.value("estimator", name), *frame.loc[name]])]
        for name in manifest.estimators
        if name in frame.index
    ]
    caption = "Lowest and highest over all cells. summary.csv has each figure, and results.table any of them."
    if (figures["standing"] == "oversized").any():
        caption += f" {MARKS['oversized']}The test exceeds its level in some cell."
    title = describe(figures, manifest, names)
    return Table(topic.name, title, [names.column("estimator"), *columns], rows, 1, caption)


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
            is_claims = stem == "claims" and table not in chosen
            paths.append(
                write_csv(table.data, folder / ("claims.csv" if is_claims else f"tables/{stem}.csv"))
            )
    return paths
