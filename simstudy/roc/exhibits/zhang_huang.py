"""Our figures beside Table 2 of Zhang and Huang (2012), J. Biometrics and Biostatistics 3:137."""

import math

import pandas as pd

from simstudy.report.selection import keep, wanted_values
from simstudy.report.table_model import Table, TableEntry
from simstudy.store.manifest import Manifest
from simstudy.summarise.digits import percent, with_mcse
from simstudy.summarise.names import Names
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
_COLUMNS = ["estimator", "metric", "published_mean", "mean", "mcse", "difference_in_mcses", "agrees"]
_COLUMNS += ["published_sd", "sd", "sd_mcse", "failure_rate"]
_CAPTION = (
    "Means, with Monte Carlo SEs in parentheses. MCSEs is our mean minus theirs, over the Monte Carlo SE of "
    "that difference. A mean agrees if it is within 3 of those, plus 0.0005 for their rounding."
)


def tables(results: Results) -> list[Table]:
    """A row for each published figure whose cell, estimator and metric the run has."""
    labels = _their_cell(results.run.manifest)
    if labels is None:
        return []
    summary = keep(results.summary, wanted_values(results.summary, labels, results.run.manifest))
    names, records, rows = Names(results.run.manifest), [], []
    for estimator, metric, mean, sd in PUBLISHED:
        ours = summary[(summary["estimator"] == estimator) & (summary["metric"] == metric)]
        value, mcse = (dict(zip(ours["measure"], ours[name], strict=True)) for name in ("value", "mcse"))
        if "mean" not in value:
            continue
        error = math.hypot(mcse["mean"], sd / math.sqrt(_THEIR_REPLICATIONS))
        gap, rate = value["mean"] - mean, value["failure_rate"]
        agrees = abs(gap) <= 3 * error + _ROUNDING
        means = (mean, value["mean"], mcse["mean"], gap / error, agrees)
        records.append((estimator, metric, *means, sd, value["sd"], mcse["sd"], rate))
        texts = [names.value("metric", metric), f"{mean:.3f}", with_mcse(value["mean"], mcse["mean"])]
        texts += [
            f"{gap / error:+.1f}",
            "yes" if agrees else "no",
            f"{sd:.3f}",
            with_mcse(value["sd"], mcse["sd"]),
        ]
        rows.append([TableEntry(estimator, note=percent(rate) if rate else ""), *map(TableEntry, texts)])
    title, frame = "Zhang and Huang's Table 2 beside ours", pd.DataFrame(records, columns=_COLUMNS)
    return [Table("published", title, _HEADER, rows, 2, _CAPTION, frame, tuple(_HEADER[-2:]))] if rows else []


def _their_cell(manifest: Manifest) -> dict | None:
    for cell in manifest.cells:
        if cell.labels["scenario"] == "binormal" and all(
            math.isclose(float(cell.labels.get(name, math.nan)), value, rel_tol=1e-4)
            for name, value in _THEIR_CELL.items()
        ):
            return cell.labels
    return None
