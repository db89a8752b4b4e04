"""The few sentences that stand over a topic's table. Each holds beyond Monte Carlo noise."""

from collections.abc import Iterator, Sequence

import pandas as pd
from scipy.special import bdtr, stdtrit

from simstudy.errors import counted
from simstudy.plan.analysis import split_level
from simstudy.report.entries import SHARES
from simstudy.report.marks import family
from simstudy.report.names import Names
from simstudy.report.text import listing, percent, telling_columns, with_mcse
from simstudy.report.topics import Topic
from simstudy.summarise.frames import key_columns
from simstudy.summarise.outcomes import BAND, ESTIMATE, ZERO
from simstudy.summarise.results import Results

_MOST_NAMED = 3


def sentences(topic: Topic, results: Results) -> Iterator[str]:
    manifest = results.run.manifest
    names = Names(manifest)
    for (metric, measure), all_rows in topic.figures.groupby(["metric", "measure"], sort=False):
        rows = all_rows[all_rows["used"] > 1]
        if rows.empty:
            continue
        tail = 0.025 / len(rows)  # Bonferroni's rule, for a two-sided 5% over all the figures
        what = "" if metric in (ESTIMATE, BAND) else f" for {names.value('metric', metric)}"
        if measure == "bias":
            size = rows["value"].abs()
            is_biased = (size > stdtrit(rows["used"] - 1, 1 - tail) * rows["mcse"]) & (size > ZERO)
            yield from _faults(rows, size.where(is_biased), f"is biased{what}", results)
        elif measure == ("joint_coverage" if metric == BAND else "coverage"):
            is_low = bdtr((rows["value"] * rows["used"]).round(), rows["used"], manifest.level) < tail
            fault = f"covers less than {100 * manifest.level:g}%{what}"
            yield from _faults(rows, -rows["value"].where(is_low), fault, results)
        elif family(measure) == "size":
            fault = f"exceeds its {100 * (split_level(measure)[1] or 1 - manifest.level):g}% level{what}"
            yield from _faults(rows, rows["value"].where(rows["standing"] == "oversized"), fault, results)
        elif measure == "power":
            oversized = results.tests.loc[results.tests["exceeds_level"], "estimator"].unique()
            yield from _leaders(rows, f"the highest power{what}", results, barred=list(oversized))
            if len(oversized):
                named = listing([names.value("estimator", name) for name in oversized])
                yield f"A test that exceeds its level gains power by it, and is not compared: {named}."
        elif measure == "rejection":
            yield "These may be sizes or powers: give the study `null_when` to say where the null holds."
        elif measure in ("mean", "rmse"):
            end = "highest" if manifest.better.get(metric) == "higher" else "lowest"
            yield from _leaders(rows, f"the {end} {names.value('measure', measure)}{what}", results)


def _faults(rows: pd.DataFrame, extent: pd.Series, fault: str, results: Results) -> Iterator[str]:
    """Names those whose `extent` is not NaN somewhere, the worst first."""
    manifest = results.run.manifest
    names = Names(manifest)
    faulty = rows.loc[extent.dropna().sort_values(ascending=False, kind="stable").index]
    worst = faulty.drop_duplicates("estimator")
    if worst.empty:
        yield f"No estimator {fault} beyond Monte Carlo noise."
    columns = [name for name in telling_columns(manifest) if rows[name].nunique(dropna=False) > 1]
    for row in worst.head(_MOST_NAMED).to_dict("records"):
        name = row["estimator"]
        extent_text = _share_of_cells(
            (faulty["estimator"] == name).sum(), rows[rows["estimator"] == name], results
        )
        figure = (
            f"{row['value']:.1%}"
            if family(row["measure"]) in SHARES
            else with_mcse(row["value"], row["mcse"])
        )
        place = f" at {names.cell(row, columns)}" if columns else ""
        yield f"{names.value('estimator', name)} {fault}{extent_text}, reaching {figure}{place}."
    if rest := [names.value("estimator", name) for name in worst["estimator"].iloc[_MOST_NAMED:]]:
        yield f"The same holds, by less, for {listing(rest)}."


def _leaders(rows: pd.DataFrame, lead: str, results: Results, barred: Sequence[str] = ()) -> Iterator[str]:
    """Names those that are ahead of every rival beyond noise, the most often first."""
    names = Names(results.run.manifest)
    contest = rows.groupby(key_columns(results.run.manifest), dropna=False).ngroup()
    contenders = rows["standing"].isin(["best", "tied"])
    is_alone = (rows["standing"] == "best") & (contenders.groupby(contest).transform("sum") == 1)
    wins = rows.loc[is_alone & ~rows["estimator"].isin(barred), "estimator"].value_counts()
    for name, count in wins.head(_MOST_NAMED).items():
        yield f"{names.value('estimator', name)} has {lead}{_share_of_cells(count, rows, results)}."
    if wins.empty and contenders.any() and not barred:
        yield f"No one estimator has {lead} beyond Monte Carlo noise."


def _share_of_cells(count: int, rows: pd.DataFrame, results: Results) -> str:
    total = len(rows.drop_duplicates(key_columns(results.run.manifest)))
    unit = "pairs of cell and estimand" if "estimand" in rows and rows["estimand"].nunique() > 1 else "cells"
    return f" in {count:,} of {total:,} {unit}" if total > 1 else ""


def cautions(results: Results) -> Iterator[str]:
    """What a reader must know before the findings."""
    manifest, summary = results.run.manifest, results.summary
    yield from manifest.cautions
    names = Names(manifest)
    if failures := list(_failures(summary[summary["measure"] == "failure_rate"], names)):
        yield f"{listing(failures)}. Figures leave out failed fits, which may flatter an estimator."
    if capped := [cell for cell in manifest.cells if cell.capped]:
        named = listing([f"({names.cell(cell.labels, telling_columns(manifest))})" for cell in capped])
        yield (
            f"{counted(len(capped), 'cell')} stopped at the cap of {capped[0].replications:,} replications, "
            f"short of the target precision: {named}. Raise max_replications to go on."
        )


def _failures(rates: pd.DataFrame, names: Names) -> Iterator[str]:
    for _, own in rates.sort_values("value", ascending=False).groupby("estimator", sort=False):
        worst = own.iloc[0]
        name = names.value("estimator", worst["estimator"])
        if "estimand" in own and own.groupby("estimand")["value"].max().nunique() > 1:
            own = own[own["estimand"].isin([worst["estimand"]])]
            name += f", for {names.value('estimand', worst['estimand']) or 'some estimands'},"
        if own["value"].min() == 1:
            yield f"{name} failed on every replication"
        elif worst["value"] > 0:
            yield f"{name} failed on up to {percent(worst['value'])} of a cell's replications"
