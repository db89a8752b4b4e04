"""How far each estimator falls behind the best, in the cell where it does worst."""

import pandas as pd

from simstudy.report.table_model import Table, TableEntry
from simstudy.report.text import MISSING, cell_label, measure_name, percent, varying_columns
from simstudy.store.manifest import Manifest
from simstudy.summarise.frames import key_columns
from simstudy.summarise.results import Results

_CAPTION = (
    "Each ratio is an estimator's figure over that of the cell's leader, each on its own successes. "
    "The failure rate in the worst cell is in square brackets. A maximum of noisy ratios errs upwards."
)


def tables(results: Results) -> list[Table]:
    """A table for each ranked metric. The terminal shows the first."""
    ranked = results.ranking.groupby(["metric", "measure"], sort=False)
    return [
        _table(metric, measure, worst_ratios(rows, results.run.manifest), in_terminal=position == 0)
        for position, ((metric, measure), rows) in enumerate(ranked)
    ]


def worst_ratios(ranking: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """One row an estimator, the most robust first, from the ranking by one metric."""
    keys = key_columns(manifest)
    leaders = ranking.loc[ranking["rank"] == 1].drop_duplicates(keys)[[*keys, "value"]]
    best = ranking[keys].merge(leaders, on=keys, how="left")["value"].to_numpy()
    ratios = (ranking["value"] / best).mask(ranking["value"] == best, 1.0)  # 0 over 0 is a draw
    columns = varying_columns(manifest)
    records = []
    for estimator, rows in ranking.groupby("estimator", sort=False):
        own = ratios[rows.index]
        worst = own.fillna(-1).idxmax()
        records.append(
            {
                "estimator": estimator,
                "worst_ratio": own[worst],
                "where": cell_label(rows.loc[worst].to_dict(), columns),
                "failure_rate_there": rows.loc[worst, "failure_rate"],
                "median_ratio": own.dropna().median(),
                "mean_failure_rate": rows["failure_rate"].mean(),
                "worst_failure_rate": rows["failure_rate"].max(),
            }
        )
    return pd.DataFrame(records).sort_values("worst_ratio", kind="stable", ignore_index=True)


def _table(metric: str, measure: str, frame: pd.DataFrame, *, in_terminal: bool) -> Table:
    rows = [
        [
            TableEntry(row.estimator),
            TableEntry(row.where),
            TableEntry(
                _ratio(row.worst_ratio), note=percent(row.failure_rate_there) * (row.failure_rate_there > 0)
            ),
            TableEntry(_ratio(row.median_ratio)),
            TableEntry(percent(row.mean_failure_rate)),
            TableEntry(percent(row.worst_failure_rate)),
        ]
        for row in frame.itertuples()
    ]
    header = ["estimator", "worst cell", "worst ratio", "median ratio", "fails", "fails at most"]
    title = f"{metric}: each estimator's {measure_name(measure)} over the best, across cells"
    details = ("median ratio", "fails") if in_terminal else tuple(header)
    return Table(f"worst_ratio_{metric}", title, header, rows, 2, _CAPTION, frame, details)


def _ratio(ratio: float) -> str:
    return MISSING if pd.isna(ratio) else f"{ratio:.2f}"
