"""How far each estimator falls behind the best, in the cell where it does worst."""

from collections.abc import Iterator

import pandas as pd

from simstudy.report.selection import RATIO, marked
from simstudy.report.table_model import Table, TableEntry
from simstudy.summarise.digits import MISSING, percent
from simstudy.summarise.names import Names, telling_columns
from simstudy.summarise.results import Results

_HEADER = ["Estimator", "Worst cell", "Worst ratio", "Median ratio", "Fails at most"]
_CAPTION = (
    "Each ratio is an estimator's figure over that of the cell's leader, each on its own successes. "
    "The failure rate in the worst cell is in square brackets. A maximum of noisy ratios errs upwards."
)


def tables(results: Results) -> list[Table]:
    """A table for each ranked metric, the most robust estimator first. The terminal shows the first."""
    names = Names(results.run.manifest)
    found: list[Table] = []
    for metric, measure in results.ranking[["metric", "measure"]].drop_duplicates().to_numpy().tolist():
        frame = pd.DataFrame(_worst_cells(marked(results, [(metric, measure)]), results, names))
        frame = frame.sort_values("worst_ratio", kind="stable", ignore_index=True)
        rows = [
            [
                TableEntry(names.value("estimator", row.estimator)),
                TableEntry(row.where),
                TableEntry(
                    _ratio(row.worst_ratio), note=percent(rate) if (rate := row.failure_rate_there) else ""
                ),
                TableEntry(_ratio(row.median_ratio)),
                TableEntry(percent(row.worst_failure_rate)),
            ]
            for row in frame.itertuples()
        ]
        title = f"{names.title(metric, measure)}: each estimator's ratio to the best, across cells"
        details = tuple(_HEADER) if found else ()
        found.append(Table(f"worst_ratio_{metric}", title, _HEADER, rows, 2, _CAPTION, frame, details))
    return found


def _worst_cells(figures: pd.DataFrame, results: Results, names: Names) -> Iterator[dict]:
    columns = telling_columns(results.run.manifest)
    for estimator, rows in figures.groupby("estimator", sort=False):
        worst = rows.loc[rows[RATIO].fillna(-1).idxmax()]
        yield {
            "estimator": estimator,
            "worst_ratio": worst[RATIO],
            "where": names.cell(worst.to_dict(), columns),
            "failure_rate_there": worst["failure_rate"],
            "median_ratio": rows[RATIO].dropna().median(),
            "mean_failure_rate": rows["failure_rate"].mean(),
            "worst_failure_rate": rows["failure_rate"].max(),
        }


def _ratio(ratio: float) -> str:
    return MISSING if pd.isna(ratio) else f"{ratio:.2f}"
