"""The summary as tables, with a row for each cell and a column for each estimator."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from simstudy.report.table_model import TIED_MARK, Table, TableEntry, once_for_each_results
from simstudy.report.text import label_text, measure_name, percent, varying_columns, with_mcse
from simstudy.store.manifest import Manifest
from simstudy.summarise.frames import key_columns
from simstudy.summarise.results import Results


@once_for_each_results
def measure_tables(results: Results) -> list[Table]:
    """A table for each metric and measure, then the paired differences, then the failure rates."""
    manifest = results.run.manifest
    rows = marked_summary(results)
    is_rate = rows["measure"] == "failure_rate"
    tables = []
    for metric, of_metric in rows[~is_rate].groupby("metric", sort=False):
        measures = set(of_metric["measure"].unique())
        for measure, figures in of_metric.groupby("measure", sort=False):
            if measure != "sd" or "empirical_se" not in measures:  # they are the same figure
                title = f"{metric}: {measure_name(measure)}"
                tables.append(by_estimator(f"{metric}_{measure}", title, figures, manifest))
    tables += _difference_tables(results, rows[is_rate])
    rates = rows[is_rate].drop_duplicates([*key_columns(manifest), "estimator"])
    rates = rates.drop(columns=["metric", "failure_rate", "standing"])
    return [*tables, by_estimator("failure_rate", "Failure rate", rates, manifest)]


def marked_summary(results: Results) -> pd.DataFrame:
    """The summary, with each figure's `failure_rate`, and its `standing` where it was ranked."""
    keys = [*key_columns(results.run.manifest), "metric"]
    on = [*keys, "measure", "estimator"]
    ranking = results.ranking
    contested = ranking.loc[ranking.duplicated(keys, keep=False), [*on, "standing"]]
    return with_failure_rates(results.summary, keys).merge(contested, on=on, how="left")


def label_columns(manifest: Manifest) -> list[str]:
    return varying_columns(manifest) + ["estimand"] * manifest.has_estimand_column


def by_estimator(
    name: str, title: str, rows: pd.DataFrame, manifest: Manifest, *, labels: list[str] | None = None
) -> Table:
    """Spread `rows` over the estimators. `labels` are the columns that tell the table's rows apart."""
    labels = label_columns(manifest) if labels is None else labels
    entries = figure_entries(rows)
    grid: dict[tuple, dict[str, TableEntry]] = {}
    # Cells are told apart by all their columns, as two labels may read alike.
    columns = [*labels, *(key for key in key_columns(manifest) if key not in labels)]
    keys = label_rows(rows, columns)
    for key, estimator, entry in zip(keys, rows["estimator"].tolist(), entries, strict=True):
        grid.setdefault(key, {})[estimator] = entry
    present = set(rows["estimator"].unique())
    estimators = [estimator for estimator in manifest.estimators if estimator in present]
    blank = TableEntry("")
    body = [
        [TableEntry(label_text(label)) for label in key[: len(labels)]]
        + [found.get(estimator, blank) for estimator in estimators]
        for key, found in grid.items()
    ]
    return Table(name, title, [*labels, *estimators], body, len(labels), legend(entries), rows)


def figure_entries(rows: pd.DataFrame) -> list[TableEntry]:
    """Each row's `value` and `mcse`, with its `standing` and `failure_rate` where it has those columns."""
    standings = rows["standing"].fillna("").tolist() if "standing" in rows else [""] * len(rows)
    rates = rows["failure_rate"].tolist() if "failure_rate" in rows else [0] * len(rows)
    figures = zip(rows["value"].tolist(), rows["mcse"].tolist(), standings, rates, strict=True)
    return [
        TableEntry(with_mcse(value, mcse), standing, percent(rate) if rate > 0 else "")
        for value, mcse, standing, rate in figures
    ]


def legend(entries: list[TableEntry]) -> str:
    """What the marks among these entries mean."""
    standings = {entry.standing for entry in entries}
    sentences = [
        "Monte Carlo SEs are in parentheses.",
        "The best is in bold." * ("best" in standings),
        f"{TIED_MARK} Cannot be told from the best." * ("tied" in standings),
        "Failure rates are in square brackets." * any(entry.note for entry in entries),
    ]
    return " ".join(filter(None, sentences))


def _difference_tables(results: Results, rates: pd.DataFrame) -> list[Table]:
    manifest = results.run.manifest
    on = [*key_columns(manifest), "metric", "estimator"]
    rates = rates[[*on, "failure_rate"]]
    leaders_rates = rates.rename(columns={"estimator": "versus", "failure_rate": "versus_failure_rate"})
    rows = results.differences.merge(rates, on=on).merge(leaders_rates, on=[*on[:-1], "versus"])
    tables = []
    for (metric, measure), gaps in rows.groupby(["metric", "measure"], sort=False):
        leaders = zip(gaps["versus"].tolist(), gaps["versus_failure_rate"].tolist(), strict=True)
        shown = gaps.assign(
            value=gaps["difference"],
            versus=[f"{name} [{percent(rate)}]" if rate else name for name, rate in leaders],
        )
        title = f"{metric}: {measure_name(measure)} minus that of the cell's leader, paired"
        labels = [*label_columns(manifest), "versus"]
        table = by_estimator(f"{metric}_differences", title, shown, manifest, labels=labels)
        tables.append(replace(table, data=gaps))
    return tables


def label_rows(rows: pd.DataFrame, columns: list[str]) -> Iterator[tuple]:
    """The columns' values row by row, with "" where a cell has no such parameter."""
    return zip(*(rows[column].to_numpy(object, na_value="").tolist() for column in columns), strict=True)


def with_failure_rates(summary: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The summary with each estimator's failure rate beside its figures. `keys` end with "metric"."""
    on = [*keys, "estimator"]
    rates = summary.loc[summary["measure"] == "failure_rate", [*on, "value"]]
    return summary.merge(rates.rename(columns={"value": "failure_rate"}), on=on, how="left")


def headline_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Of a summary's rows, those of the measures that a reader wants first."""
    leading = [
        (metric, measure)
        for metric, measures in rows.groupby("metric", sort=False)["measure"]
        for measure in leading_measures(set(measures.unique()))
    ]
    return rows[pd.MultiIndex.from_frame(rows[["metric", "measure"]]).isin(leading)]


def leading_measures(available: set[str]) -> list[str]:
    """Of one metric's measures, those that sum it up."""
    accuracy = ["bias", "rmse"] if "rmse" in available else ["mean"]
    inference = ["coverage"] if "coverage" in available else ["rejection"]
    return [measure for measure in [*accuracy, *inference, "joint_coverage"] if measure in available] or [
        "failure_rate"
    ]
