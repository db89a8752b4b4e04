"""The stage's one door: a `Study` in, a `Plan` out."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from simstudy.config.entries import read_entries
from simstudy.config.study import FIELDS, Entry, Study
from simstudy.errors import ConfigError, suggest
from simstudy.plan.cells import Cell, make_cells
from simstudy.plan.fingerprint import Fingerprint, Walk
from simstudy.plan.loading import homes, users_code
from simstudy.plan.methods import Method, make_methods
from simstudy.plan.targets import resolved

ROW_COLUMNS = ("scenario", "estimand", "estimator", "replication", "error", "warning", *FIELDS)
SUMMARY_COLUMNS = ("metric", "measure", "value", "mcse", "used", "attempted")
COMPARISON_COLUMNS = ("failure_rate", "rank", "standing", "versus", "versus_failure_rate", "difference")
DEFAULT_CURVE_METRIC = Entry("levy")


@dataclass(frozen=True)
class Plan:
    cells: tuple[Cell, ...]
    estimators: tuple[Method, ...]
    metrics: tuple[Method, ...]
    estimands: tuple[Method, ...]
    """Metrics that estimators name as their estimand, but that the study does not measure."""

    @property
    def parameters(self) -> list[str]:
        return _unique(name for cell in self.cells for name in cell.parameters)

    @property
    def sizes(self) -> list[str]:
        return _unique(name for cell in self.cells for name in cell.sizes)

    @property
    def code(self) -> list[tuple[str, Fingerprint]]:
        """Each scenario's, estimator's and metric's name with its fingerprint."""
        parts: list[Cell | Method] = [*self.cells, *self.estimators, *self.metrics]
        return list(dict.fromkeys((part.name, part.code) for part in parts))

    def reach(self) -> Walk:
        """All of the user's code that the plan uses."""
        scenarios = {cell.code: (type(cell.scenario), cell.options) for cell in self.cells}
        return Walk([*scenarios.values(), *(each.function for each in (*self.estimators, *self.metrics))])


@contextlib.contextmanager
def planned(study: Study) -> Iterator[Plan]:
    """The study's plan, whose code stays importable until the block ends."""
    entries = (*study.scenarios, *study.estimators, *(study.metrics or ()))
    paths = [entry.target for entry in entries if isinstance(entry.target, str) and "." in entry.target]
    with users_code([*study.code_folders, *homes(paths)], reread=bool(paths)):
        _empty_caches(entries, study)
        plan = _make_plan(study)
        _check_names(plan, study)
        yield plan


def _empty_caches(entries: Iterable[Entry], study: Study) -> None:
    """In a notebook, an `lru_cache` may hold results from before an edit to what its function uses."""
    own = (entry for entry in entries if not isinstance(entry.target, str) or "." in entry.target)
    for cache in Walk([(resolved("", each, study.code_folders).target, each.options) for each in own]).caches:
        cache.cache_clear()


def _make_plan(study: Study) -> Plan:
    cells = make_cells(study)
    estimators = make_methods("estimator", study.estimators, study)
    entries = study.metrics
    if entries is None:
        all_curves = all(callable(truth) for cell in cells for truth in cell.truths.values())
        entries = (DEFAULT_CURVE_METRIC,) if all_curves else ()
    metrics = make_methods("metric", entries, study)
    measured = [metric.name for metric in metrics]
    others = _unique(each.estimand for each in estimators if each.estimand and each.estimand not in measured)
    named = [{"name": name, "_target_": name} for name in others]
    return Plan(cells, estimators, metrics, make_methods("metric", read_entries("metrics", named), study))


def _check_names(plan: Plan, study: Study) -> None:
    taken = dict.fromkeys((*ROW_COLUMNS, *SUMMARY_COLUMNS, *COMPARISON_COLUMNS), "a results column")
    metrics = [metric.name for metric in plan.metrics]
    for kind, names in (("metric", metrics), ("size argument", plan.sizes), ("parameter", plan.parameters)):
        for name in names:
            if name in taken:
                raise ConfigError(
                    f"The {kind} {name!r} is named like {taken[name]}. Rename it, say to {name}_."
                )
            taken[name] = f"a {kind}, and both are results columns"
    estimators = [estimator.name for estimator in plan.estimators]
    if study.reference is not None and study.reference not in estimators:
        hint = suggest(study.reference, estimators)
        raise ConfigError(f"The reference {study.reference!r} is not one of the estimators. {hint}")
    targets = [*metrics, *(metric.name for metric in plan.estimands), "estimate"]
    for name in study.precision if isinstance(study.precision, dict) else ():
        if name not in targets:
            raise ConfigError(
                f"precision names {name!r}, which the study does not measure. {suggest(name, targets)}"
            )


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
