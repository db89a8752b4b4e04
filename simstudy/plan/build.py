"""Builds the `Plan` of a `Study`."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from simstudy.config.entries import read_entries
from simstudy.config.study import BAND_FIELDS, FIELDS, Entry, Study
from simstudy.errors import ConfigError, suggest
from simstudy.module_shadowing import require_our_estimators
from simstudy.plan.analysis import MEASURES, check_measure_names, measures_of_tests, null_partners
from simstudy.plan.cells import Cell, make_cells
from simstudy.plan.claims import check_claims
from simstudy.plan.code_versions import is_ours
from simstudy.plan.design import Design, make_rows
from simstudy.plan.fingerprint import DependencyHasher, Fingerprint, RunChanges
from simstudy.plan.loading import homes, resolved, users_code
from simstudy.plan.methods import Method, make_methods, mark
from simstudy.plan.options import parameters_of
from simstudy.plan.quantities import curve_module
from simstudy.plan.sizes import PREVALENCE, TOTAL
from simstudy.plan.text_parameters import with_texts_decided

RESERVED_COLUMNS = (
    *("scenario", "estimand", "estimator", "replication", "truth", *FIELDS, *BAND_FIELDS),
    *("error", "metric_error", "warning", "metric", "measure", "value", "mcse", "used", "attempted"),
    *("failure_rate", "rank", "standing", "versus", "versus_failure_rate", "difference"),
)
# These give way to a parameter of the same name: see `Manifest.column`.
MOVABLE_COLUMNS = ("truth", "df")
PRECISION_MEASURES = ("mean", "bias", "coverage", "joint_coverage", "rejection")


@dataclass(frozen=True)
class Plan:
    cells: tuple[Cell, ...]
    estimators: tuple[Method, ...]
    metrics: tuple[Method, ...]
    estimands: tuple[Method, ...]
    """The metrics that estimators name as their estimand."""
    measures: tuple[Method, ...] = ()

    @property
    def parameters(self) -> list[str]:
        return _unique(name for cell in self.cells for name in cell.parameters)

    @property
    def row_labels(self) -> list[str]:
        """The parameters that no scenario has, and that only label a design's rows."""
        fields = {
            name for kind in {type(cell.scenario) for cell in self.cells} for name in parameters_of(kind)
        }
        return [name for name in self.parameters if name not in fields]

    @property
    def sizes(self) -> list[str]:
        return _unique(name for cell in self.cells for name in cell.sizes)

    @property
    def code(self) -> list[tuple[str, Fingerprint]]:
        """Each scenario's, estimator's and metric's name with its fingerprint."""
        parts: list[Cell | Method] = [*self.cells, *self.estimators, *self.metrics, *self.estimands]
        return list(dict.fromkeys((part.name, part.code) for part in parts))

    def estimand_of(self, estimator: Method) -> Method | None:
        return next((metric for metric in self.estimands if metric.name == estimator.estimand), None)

    def reach(self) -> DependencyHasher:
        """All of the user's code that the plan uses."""
        scenarios = {cell.code: (type(cell.scenario), cell.options) for cell in self.cells}
        return DependencyHasher(
            [
                *scenarios.values(),
                *(each.function for each in (*self.estimators, *self.metrics, *self.estimands)),
            ]
        )


@contextlib.contextmanager
def planned(study: Study, design: Design = make_rows) -> Iterator[Plan]:
    """The study's plan, whose code stays importable until the block ends."""
    entries = (*study.scenarios, *study.estimators, *(study.metrics or ()), *study.measures)
    paths = [entry.target for entry in entries if isinstance(entry.target, str) and "." in entry.target]
    with users_code([*study.code_folders, *homes(paths)], reread=bool(paths)):
        require_our_estimators()
        _empty_caches(entries, study)
        changes = RunChanges()
        with changes.following():
            study = with_texts_decided(study)
            plan = _make_plan(study, design)
        _check_names(plan, study)
        _check_row_labels(plan)
        _check_analysis(plan, study)
        try:
            yield plan
        finally:
            changes.forgive()


def _empty_caches(entries: Iterable[Entry], study: Study) -> None:
    """In a notebook, an `lru_cache` may hold results from before an edit to what its function uses."""
    own = (entry for entry in entries if not isinstance(entry.target, str) or "." in entry.target)
    for cache in DependencyHasher(
        [(resolved("", each, study.code_folders).target, each.options) for each in own]
    ).caches:
        cache.cache_clear()


def _make_plan(study: Study, design: Design) -> Plan:
    cells = make_cells(study, design)
    estimators = make_methods("estimator", study.estimators, study)
    entries = study.metrics
    if entries is None:
        all_curves = all(part.kind == "curve" for cell in cells for part in cell.quantity.parts)
        entries = (Entry(curve_module(study.curves).DEFAULT_METRIC),) if all_curves else ()
    metrics = make_methods("metric", entries, study)
    measured = {metric.name: metric for metric in metrics}
    named = {each.estimand: each.estimand_entry for each in estimators if each.estimand_entry}
    estimands = (measured.get(entry.label) or _estimand_metric(entry, study) for entry in named.values())
    return Plan(cells, estimators, metrics, tuple(estimands), make_methods("measure", study.measures, study))


def _estimand_metric(entry: Entry, study: Study) -> Method:
    written = {"name": entry.label, "_target_": entry.target, **entry.options}
    return make_methods("metric", read_entries("metrics", [written]), study)[0]


def _check_names(plan: Plan, study: Study) -> None:
    taken = dict.fromkeys(RESERVED_COLUMNS, "a results column")
    metrics = [metric.name for metric in plan.metrics]
    for kind, names in (("metric", metrics), ("size argument", plan.sizes), ("parameter", plan.parameters)):
        for name in names:
            if name in taken and (name not in MOVABLE_COLUMNS or kind == "metric"):
                raise ConfigError(
                    f"The {kind} {name!r} is named like {taken[name]}. Rename it, say to {name}_."
                )
            taken[name] = f"a {kind}, and both are results columns"
    estimators = [estimator.name for estimator in plan.estimators]
    if study.reference is not None and study.reference not in estimators:
        hint = suggest(study.reference, estimators)
        raise ConfigError(f"The reference {study.reference!r} is not one of the estimators. {hint}")
    # A user's estimator may return extras, whose names are known only once it has run.
    if all(is_ours(str(mark(each.function, "__module__"))) for each in plan.estimators):
        check_precision(study, [*metrics, *(metric.name for metric in plan.estimands)])


def _check_row_labels(plan: Plan) -> None:
    """A column named like an estimator's option would seem to have set it."""
    labels = set(plan.row_labels) - {TOTAL, PREVALENCE}
    for estimator in plan.estimators if labels else ():
        for name, parameter in parameters_of(estimator.function).items():
            if name in labels and parameter.default is not parameter.empty:
                raise ConfigError(
                    f"The design's column {name!r} cannot set that option of {estimator.name}. List its "
                    "values under the estimator, or rename the column if it only labels the rows."
                )


def _check_analysis(plan: Plan, study: Study) -> None:
    own, tests = [each.name for each in plan.measures], measures_of_tests(study.alpha, study.null_when)
    check_measure_names(own)
    if study.null_when:
        null_partners([cell.labels for cell in plan.cells], study.null_when, plan.row_labels)
    check_claims(
        study.claims, [*MEASURES, *tests, *own], [*plan.parameters, *plan.sizes, "scenario", "sizes"]
    )


def check_precision(study: Study, metrics: list[str]) -> None:
    known = [*metrics, "estimate", *PRECISION_MEASURES, "relative_bias"]
    known += measures_of_tests(study.alpha, study.null_when)
    for name in study.precision if isinstance(study.precision, dict) else ():
        if name not in known:
            raise ConfigError(
                f"precision names {name!r}, which the study does not measure. {suggest(name, known)}"
            )


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
