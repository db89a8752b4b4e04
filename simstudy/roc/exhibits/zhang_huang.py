"""Our figures beside Table 2 of Zhang and Huang (2012), J. Biometrics and Biostatistics 3:137."""

import math

import pandas as pd

from simstudy.report.names import Names
from simstudy.report.table_model import Table, TableEntry
from simstudy.report.text import percent, with_mcse
from simstudy.store.manifest import Manifest
from simstudy.summarise.results import Results

# The midpoint method without ties: estimator, metric, mean and SD.
PUBLISHED = [
    ("whole_range", "height(fpr=0.2)", 0.795, 0.038),
    ("whole_range", "height(fpr=0.4)", 0.862, 0.031),
    ("whole_range", "height(fpr=0.7)", 0.924, 0.024),
    ("whole_range", "auc", 0.863, 0.027),
    ("low_range", "height(fpr=0.1)", 0.733, 0.048),
    ("low_range", "partial_area(fpr=0.2)", 0.142, 0.010),
]
_THEIR_CELL = {"mu": 1.2 / 0.45, "sigma": 1 / 0.45, "m": 100, "n": 100}
_THEIR_REPLICATIONS = 1000
_ROUNDING = 0.0005

_HEADER = ["Estimator", "Metric", "Published", "Ours", "MCSEs", "Agrees", "Published SD", "Our SD"]
_CAPTION = (
    "Means, with Monte Carlo SEs in parentheses. MCSEs is our mean minus theirs, over the Monte Carlo SE of "
    "that difference. A mean agrees if it is within 3 of those, plus 0.0005 for their rounding."
)


def tables(results: Results) -> list[Table]:
    frame = comparison(results)
    if frame.empty:
        return []
    names, rows = Names(results.run.manifest), []
    for row in frame.itertuples():
        failures = percent(row.failure_rate) * (row.failure_rate > 0)
        rows.append(
            [
                *map(
                    TableEntry,
                    (row.estimator, names.value("metric", row.metric), f"{row.published_mean:.3f}"),
                ),
                TableEntry(with_mcse(row.mean, row.mcse), note=failures),
                *map(TableEntry, (f"{row.difference_in_mcses:+.1f}", "yes" if row.agrees else "no")),
                TableEntry(f"{row.published_sd:.3f}"),
                TableEntry(with_mcse(row.sd, row.sd_mcse), note=failures),
            ]
        )
    title = "Zhang and Huang's Table 2 beside ours"
    return [Table("published", title, _HEADER, rows, 2, _CAPTION, frame, ("Published SD", "Our SD"))]


def comparison(results: Results) -> pd.DataFrame:
    """A row for each published figure whose cell, estimator and metric the run has."""
    summary = results.summary
    labels = _their_cell(results.run.manifest)
    if labels is None:
        return pd.DataFrame()
    summary = summary[(summary[list(labels)] == pd.Series(labels)).all(axis=1)]
    records = []
    for estimator, metric, mean, sd in PUBLISHED:
        ours = summary[(summary["estimator"] == estimator) & (summary["metric"] == metric)].set_index(
            "measure"
        )
        if "mean" not in ours.index:
            continue
        difference = ours["value"]["mean"] - mean
        error = math.hypot(ours["mcse"]["mean"], sd / math.sqrt(_THEIR_REPLICATIONS))
        records.append(
            {
                "estimator": estimator,
                "metric": metric,
                "published_mean": mean,
                "mean": ours["value"]["mean"],
                "mcse": ours["mcse"]["mean"],
                "difference_in_mcses": difference / error,
                "agrees": abs(difference) <= 3 * error + _ROUNDING,
                "published_sd": sd,
                "sd": ours["value"]["sd"],
                "sd_mcse": ours["mcse"]["sd"],
                "failure_rate": ours["value"]["failure_rate"],
            }
        )
    return pd.DataFrame(records)


def _their_cell(manifest: Manifest) -> dict | None:
    for cell in manifest.cells:
        if cell.labels["scenario"] == "binormal" and all(
            math.isclose(float(cell.labels.get(name, math.nan)), value, rel_tol=1e-4)
            for name, value in _THEIR_CELL.items()
        ):
            return cell.labels
    return None
