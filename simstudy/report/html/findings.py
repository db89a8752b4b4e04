"""The run's results in plain sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from simstudy.report.exhibits import exhibit_tables
from simstudy.report.html.winners import winners
from simstudy.report.html.wording import Mask, at, counted, figure, in_cells, listing
from simstudy.report.plots import marks
from simstudy.report.plots.factors import describe, factors
from simstudy.report.plots.view import View, select
from simstudy.report.text import percent
from simstudy.summarise.results import Results

_MOST_NAMED = 5


@dataclass(frozen=True)
class Finding:
    heading: str
    sentences: list[str]
    is_caution: bool = False


def findings(results: Results, views: Sequence[View]) -> list[Finding]:
    found = [Finding(view.title, list(_sentences(view))) for view in views if view.measure != "failure_rate"]
    found.append(Finding("Failures", list(_failures(results)), is_caution=True))
    found.append(Finding("Claims", list(_verdicts(results))))
    found.append(Finding("Precision", list(_precision(results)), is_caution=True))
    return [finding for finding in found if finding.sentences]


def _sentences(view: View) -> Iterator[str]:
    everywhere = np.ones(len(view.cells), dtype=bool)
    if view.measure == "coverage":
        level = f"{100 * view.manifest.level:.6g}%"
        yield from _departures(
            view, everywhere, f"covers less than {level}", f"covers more than {level}", level
        )
    elif view.measure == "bias":
        yield from _departures(view, everywhere, "is too low on average", "is too high on average", "no bias")
    elif view.measure == "rejection":
        yield from _tests(view)
    elif view.is_ranked:
        yield from winners(view)
    else:
        yield from _ranges(view, everywhere)


def _departures(view: View, among: Mask, below: str, above: str, ideal: str) -> Iterator[str]:
    """Who misses the measure's target beyond noise, allowing for the number of figures looked at."""
    target = marks.target(view) or 0.0
    judged = among[:, None] & ~np.isnan(view.value) & (view.used > 1)
    lower, upper = marks.bounds(view, comparisons=max(1, int(judged.sum())))
    # An exact estimator's bias is a rounding error with an even smaller MCSE.
    rounding = 1e-12 * np.nan_to_num(np.abs(view.truths))[:, None] * (view.measure == "bias")
    sides = {below: judged & (upper < target - rounding), above: judged & (lower > target + rounding)}
    misses = np.where(sides[below] | sides[above], np.abs(view.value - target), 0)
    labels = marks.estimator_labels(view)
    straying = [j for j in np.argsort(-misses.max(axis=0), kind="stable") if misses[:, j].any()]
    for j in straying[:_MOST_NAMED]:
        clauses = []
        for verb, cells in sides.items():
            if cells[:, j].any():
                row = int(np.argmax(misses[:, j] * cells[:, j]))
                worst = f", reaching {figure(view, row, j)}{at(view, row)}"
                extent = worst if cells[:, j].sum() > 1 else f", at {figure(view, row, j)}"
                clauses.append(f"{verb}{in_cells(view, cells[:, j], among=among)}{extent}")
        yield f"{labels[j]} {'. It '.join(clauses)}."
    if rest := straying[_MOST_NAMED:]:
        yield f"Also off, by less: {listing([labels[j] for j in rest])}."
    if sound := [labels[j] for j in np.flatnonzero(judged.any(axis=0)) if j not in straying]:
        yield f"Within Monte Carlo noise of {ideal}{' throughout' * bool(among.sum() > 1)}: {listing(sound)}."


def _tests(view: View) -> Iterator[str]:
    null = view.truths == view.manifest.null_value
    if null.any():
        size = f"{100 * (1 - view.manifest.level):.6g}%"
        verbs = [f"rejects a true null {side} than {size} of the time" for side in ("less", "more")]
        yield from _departures(view, null, verbs[0], verbs[1], f"a size of {size}")
    if not null.all():
        yield from _ranges(view, ~null, opening="Where the null is false, " * bool(null.any()))


def _ranges(view: View, among: Mask, *, opening: str = "") -> Iterator[str]:
    values = np.where(among[:, None], view.value, np.nan)
    labels = marks.estimator_labels(view)
    known = np.flatnonzero(~np.isnan(values).all(axis=0))
    for j in known[:_MOST_NAMED]:
        low, high = int(np.nanargmin(values[:, j])), int(np.nanargmax(values[:, j]))
        extent = f"{figure(view, low, j)}"
        if low != high:
            extent = f"from {extent}{at(view, low)} to {figure(view, high, j)}{at(view, high)}"
        yield f"{opening}{labels[j]} gives {extent}."
    if len(known) > _MOST_NAMED:
        yield f"The tables have the other {counted(len(known) - _MOST_NAMED, 'estimator')}."


def _failures(results: Results) -> Iterator[str]:
    summary = results.summary
    rates = summary[(summary["measure"] == "failure_rate") & (summary["value"] > 0)]
    worst = rates.sort_values("value", ascending=False, kind="stable").drop_duplicates("estimator")
    for first in worst.head(_MOST_NAMED).to_dict("records"):
        name = first["estimator"]
        options = {"metric": first["metric"], "estimand": first.get("estimand"), "estimators": [name]}
        view = select(results, measure="failure_rate", **options)
        rate = np.nan_to_num(view.value[:, 0])
        if (rate == 1).all():
            yield f"{name} failed on every replication."
            continue
        row = int(rate.argmax())
        extent = "on" if (rate > 0).sum() == 1 else "at worst on"
        place = at(view, row) if (rate > 0).sum() > 1 else ""
        share = percent(rate[row])
        yield f"{name} failed{in_cells(view, rate > 0)}, {extent} {share} of replications{place}."
    if len(worst) > _MOST_NAMED:
        yield f"Also failed at times: {listing(worst['estimator'].tolist()[_MOST_NAMED:])}."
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
