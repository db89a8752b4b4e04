"""The run's results in plain sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from simstudy.errors import counted
from simstudy.report.exhibits import exhibit_tables
from simstudy.report.html.measures import sentences
from simstudy.report.html.wording import MOST_NAMED, at, in_cells, listing
from simstudy.report.plots.factors import describe, factors
from simstudy.report.plots.view import View, select
from simstudy.report.text import percent
from simstudy.summarise.results import Results


@dataclass(frozen=True)
class Finding:
    heading: str
    sentences: list[str]
    is_caution: bool = False


def findings(results: Results, views: Sequence[View]) -> list[Finding]:
    found = [Finding(view.title, list(sentences(view))) for view in views if view.measure != "width"]
    found.append(Finding("Failures", list(_failures(results)), is_caution=True))
    found.append(Finding("Claims", list(_verdicts(results))))
    found.append(Finding("Precision", list(_precision(results)), is_caution=True))
    return [finding for finding in found if finding.sentences]


def _failures(results: Results) -> Iterator[str]:
    summary = results.summary
    rates = summary[(summary["measure"] == "failure_rate") & (summary["value"] > 0)]
    worst = rates.sort_values("value", ascending=False, kind="stable").drop_duplicates("estimator")
    for first in worst.head(MOST_NAMED).to_dict("records"):
        name = first["estimator"]
        estimand = first["estimand"] if isinstance(first.get("estimand"), str) else None
        options = {"metric": first["metric"], "estimand": estimand, "estimators": [name]}
        own = summary[(summary["measure"] == "failure_rate") & (summary["estimator"] == name)]
        if estimand is not None and own.groupby("estimand")["value"].max().nunique() > 1:
            name = f"{name}, for {estimand},"
        view = select(results, measure="failure_rate", **options)
        rate = np.nan_to_num(view.value[:, 0])
        if (rate == 1).all():
            yield f"{name} failed on every replication."
            continue
        row = int(rate.argmax())
        share = f"on {percent(rate[row])} of replications{at(view, row)}"
        worst_of = f"{in_cells(view, rate > 0)}, at worst" if (rate > 0).sum() > 1 else ""
        yield f"{name} failed{worst_of} {share}."
    if len(worst) > MOST_NAMED:
        yield f"Also failed at times: {listing(worst['estimator'].tolist()[MOST_NAMED:])}."
    if (rates["value"] < 1).any():
        yield "An estimator's figures leave out its failures, so they may flatter it."


def _verdicts(results: Results) -> Iterator[str]:
    for table in exhibit_tables(results):
        if table.name == "claims":
            by_verdict = table.data.groupby("verdict", sort=False)["id"]
            parts = [
                f"{verdict.capitalize()}: {listing(ids.tolist(), most=20)}." for verdict, ids in by_verdict
            ]
            yield " ".join(parts)


def _precision(results: Results) -> Iterator[str]:
    manifest = results.run.manifest
    among = factors(manifest, range(len(manifest.cells)))
    capped = [row for row, cell in enumerate(manifest.cells) if cell.capped]
    if capped:
        cap = counted(manifest.cells[capped[0]].replications, "replication")
        names = "; ".join(describe(among, row) for row in capped[:8]) + "; …" * (len(capped) > 8)
        yield (
            f"{counted(len(capped), 'cell')} stopped at the cap of {cap}, short of the target precision"
            f"{f' ({names})' if names else ''}. Raise max_replications to go on."
        )
