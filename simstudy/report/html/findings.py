"""The few sentences that stand over a topic's table. Each holds beyond Monte Carlo noise."""

from collections.abc import Iterator

import pandas as pd
from scipy.special import bdtr, bdtrc, stdtrit

from simstudy.report.topics import Topic
from simstudy.store.manifest import Manifest
from simstudy.summarise.digits import percent
from simstudy.summarise.frames import key_columns
from simstudy.summarise.names import Names, listing, telling_columns
from simstudy.summarise.outcomes import BAND, ESTIMATE, ZERO
from simstudy.summarise.results import Results


def sentences(topic: Topic, manifest: Manifest) -> Iterator[str]:
    names, figures = Names(manifest), topic.figures[topic.figures["used"] > 1]
    for (metric, measure), rows in figures.groupby(["metric", "measure"], sort=False):
        value, used, oversized = rows["value"], rows["used"], rows["standing"] == "oversized"
        tail = 0.025 / len(rows)  # Bonferroni's rule, for a two-sided 5% over all the figures
        what = "" if metric in (ESTIMATE, BAND) else f" for {names.value('metric', metric)}"
        if measure == "bias":
            is_biased = value.abs() > (stdtrit(used - 1, 1 - tail) * rows["mcse"]).clip(lower=ZERO)
            worst = _worst(rows, value.abs()[is_biased], ".3g", manifest)
            yield f"Biased{what}: {worst}."
        elif measure == ("joint_coverage" if metric == BAND else "coverage"):
            is_low = bdtr((value * used).round(), used, manifest.level) < tail
            worst = _worst(rows, -value[is_low], ".1%", manifest)
            yield f"Covers less than {100 * manifest.level:g}%{what}: {worst}."
        elif measure == "size":
            is_high = bdtrc((value * used).round() - 1, used, 1 - manifest.level) < 2 * tail
            worst = _worst(rows, value[oversized & is_high], ".1%", manifest)
            yield f"Exceeds its {100 * (1 - manifest.level):g}% level{what}: {worst}."
        elif measure == "rejection":
            yield "These may be sizes or powers: give the study `null_when` to say where the null holds."
        elif measure == "power" and rows.loc[~oversized, "estimator"].nunique() < 2:
            if oversized.any():
                yield f"The powers{what} are not compared: fewer than two tests always keep their level."
        elif measure == "power":
            leaders = _leaders(rows[~oversized], manifest)
            yield f"Clearly the most powerful{what}, of the tests that always keep their level: {leaders}."
        elif measure == "size_adjusted_power" and rows["estimator"].nunique() > 1:
            yield f"Clearly the highest size-adjusted power{what}: {_leaders(rows, manifest)}."
        elif measure in ("mean", "rmse") and (rows["standing"] != "").any():
            end = "highest" if manifest.better.get(metric) == "higher" else "lowest"
            leaders = _leaders(rows, manifest)
            figure = f"mean {names.value('metric', metric)}" if measure == "mean" else f"RMSE{what}"
            yield f"Clearly the {end} {figure}: {leaders}."


def _worst(rows: pd.DataFrame, faults: pd.Series, form: str, manifest: Manifest) -> str:
    """The estimators that have a fault, each with the figure and the cell of its largest."""
    names, found = Names(manifest), []
    columns = [name for name in telling_columns(manifest) if rows[name].nunique(dropna=False) > 1]
    worst = rows.loc[faults.sort_values(ascending=False).index].drop_duplicates("estimator")
    for row in worst.to_dict("records"):
        place = f" at worst, at {names.cell(row, columns)}" if columns else ""
        found.append(f"{names.value('estimator', row['estimator'])} ({row['value']:{form}}{place})")
    return listing(found, most=4) or "none"


def _leaders(rows: pd.DataFrame, manifest: Manifest) -> str:
    """Those that are ahead of every rival beyond noise, each with how often, and how often none is."""
    contest = rows.groupby(key_columns(manifest), dropna=False).ngroup()
    is_alone = rows["standing"].isin(["best", "tied"]).groupby(contest).transform("sum") == 1
    winners = rows.loc[is_alone & (rows["standing"] == "best"), "estimator"]
    names, total = Names(manifest), contest.nunique()
    wins = winners.value_counts().items()
    text = listing([f"{names.value('estimator', name)} ({n:,} of {total:,})" for name, n in wins]) or "none"
    has_rivals = rows["value"].groupby(contest).transform("count") > 1
    if undecided := contest[has_rivals & ~contest.isin(contest[winners.index])].nunique():
        text += f". In {undecided:,} of {total:,}, the lead may be Monte Carlo noise"
    return text


def cautions(results: Results) -> Iterator[str]:
    """What a reader must know before the findings."""
    manifest, summary, names = results.run.manifest, results.summary, Names(results.run.manifest)
    yield from manifest.cautions
    if failures := list(_failures(summary[summary["measure"] == "failure_rate"], names)):
        yield f"{listing(failures)}. Figures leave out failed fits, which may flatter an estimator."
    if capped := [cell for cell in manifest.cells if cell.capped]:
        named = listing([f"({names.cell(cell.labels, telling_columns(manifest))})" for cell in capped])
        yield f"Short of the target precision: {named}. Raise max_replications to go on."


def _failures(rates: pd.DataFrame, names: Names) -> Iterator[str]:
    for estimator, own in rates.sort_values("value", ascending=False).groupby("estimator", sort=False):
        name, worst = names.value("estimator", estimator), own.iloc[0]
        if "estimand" in own and own.groupby("estimand")["value"].max().nunique() > 1:
            own = own[own["estimand"].isin([worst["estimand"]])]
            name += f", for {names.value('estimand', worst['estimand']) or 'some estimands'},"
        if own["value"].min() == 1:
            yield f"{name} failed on every replication"
        elif worst["value"] > 0:
            yield f"{name} failed on up to {percent(worst['value'])} of a cell's replications"
