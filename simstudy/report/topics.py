"""What a study is about: the few groups of measures that its tables, terminal and findings show."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakKeyDictionary

import pandas as pd

from simstudy.report.selection import TEST_ROLES, Pair, available, marked
from simstudy.store.manifest import Manifest
from simstudy.summarise.measures import family
from simstudy.summarise.outcomes import BAND, ESTIMATE
from simstudy.summarise.results import Results

# With more estimators than this, each metric has a table of its own, of ratios to the best.
MANY_ESTIMATORS = 8
_FEW_ESTIMANDS = 3
Made = TypeVar("Made")


@dataclass(frozen=True)
class Topic:
    name: str
    pairs: list[Pair]
    figures: pd.DataFrame
    """As `selection.marked` gives them."""
    is_incidental: bool = False
    """Whether it holds tests that nobody asked for, which any interval gives. They get one sentence."""


def once_for_each_results(make: Callable[[Results], Made]) -> Callable[[Results], Made]:
    """The files, the terminal and the report all ask for the same things."""
    made: WeakKeyDictionary[Results, Made] = WeakKeyDictionary()

    @functools.wraps(make)
    def remembered(results: Results) -> Made:
        if results not in made:
            made[results] = make(results)
        return made[results]

    return remembered


@once_for_each_results
def topics(results: Results) -> list[Topic]:
    """In reading order. Metrics that have the same measures share a topic."""
    manifest = results.run.manifest
    by_metric: dict[str, list[str]] = {metric: [] for metric in manifest.metrics}
    for metric, measure in available(results):
        by_metric.setdefault(metric, []).append(measure)
    grouped: dict[tuple, list[str]] = {}
    for metric in sorted(by_metric, key=lambda name: name in manifest.extras):
        kind = metric if len(manifest.estimators) > MANY_ESTIMATORS else metric in manifest.extras
        for wanted in _groups(results, metric, by_metric[metric]):
            if measures := tuple(measure for measure in wanted if measure in by_metric[metric]):
                grouped.setdefault((measures, kind), []).append(metric)
    found = []
    for (measures, _), metrics in (grouped or {(("failure_rate",), False): list(by_metric)}).items():
        pairs = [(metric, measure) for metric in metrics for measure in measures]
        is_test = measures[0] in (*TEST_ROLES, "rejection") and measures[0] not in manifest.measures
        is_one_measure = len(measures) == 1 or is_test or measures[0] in manifest.measures
        name = "_".join([*metrics, measures[0]] if is_one_measure else metrics).removeprefix(f"{ESTIMATE}_")
        is_incidental = is_test and not any(_has_tests(manifest, by_metric[metric]) for metric in metrics)
        topic = Topic(name, pairs, marked(results, pairs), is_incidental)
        found += _by_estimand(topic, results) if "bias" in measures else [topic]
    # Whoever writes a measure wants to see it first.
    found.sort(key=lambda topic: (topic.is_incidental, topic.pairs[0][1] not in manifest.measures))
    return [topic for topic in found if not topic.figures.empty]


def main_topics(results: Results) -> list[Topic]:
    return [topic for topic in topics(results) if not topic.is_incidental]


def _has_tests(manifest: Manifest, measures: list[str]) -> bool:
    """Whether the study asks for tests, or has both cells where the null holds and cells where it fails."""
    is_asked = "p_value" in manifest.fields or manifest.null_when or manifest.null_value or manifest.alpha
    return bool(is_asked) or set(TEST_ROLES) <= set(measures)


def _by_estimand(topic: Topic, results: Results) -> list[Topic]:
    """A topic for each of a few estimands. Of many, the first stands alone unless they are mere positions."""
    quantity, figures = results.run.manifest.cells[0].quantity, topic.figures
    if "estimand" not in figures or figures["estimand"].nunique() < 2:
        return [topic]
    alone = list(figures["estimand"].dropna().unique())
    if len(alone) > _FEW_ESTIMANDS:
        alone = alone[:1] if quantity.kind == "dict" or quantity.labelled else []
    parts = {f"{topic.name}_{name}": figures["estimand"] == name for name in alone}
    parts[topic.name] = ~figures["estimand"].isin(alone)
    return [Topic(name, topic.pairs, figures[rows]) for name, rows in parts.items() if rows.any()]


def _groups(results: Results, metric: str, measures: list[str]) -> Iterator[list[str]]:
    """One metric's measures that belong side by side. Those that it lacks are dropped afterwards."""
    manifest = results.run.manifest
    yield list(manifest.measures)
    if metric == BAND:
        yield ["joint_coverage", "coverage", "width"]
        return
    if "bias" in measures:
        accuracy = ["bias", "rmse"]
    else:
        accuracy = ["mean", "empirical_se"] if metric == ESTIMATE else ["mean"]
    is_unknown = results.tests.loc[results.tests["metric"] == metric, "null_holds"].isna().any()
    power = ["rejection"] if is_unknown else ["power", "size_adjusted_power"]
    tests = [[measure for measure in measures if family(measure) == "size"], power]
    estimates = [*accuracy, "coverage", "width"]
    are_tests_first = manifest.null_when or ("p_value" in manifest.fields and "bias" not in measures)
    yield from [*tests, estimates] if are_tests_first else [estimates, *tests]
    yield ["joint_coverage"]
