"""Reading the target's measure from stored rows, as a study's summary would."""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from simstudy.errors import ConfigError, RunError, SimstudyError, suggest
from simstudy.plan.build import Plan
from simstudy.solving.search import Measurement
from simstudy.store.assembly import Assembly
from simstudy.store.rows import CellRows, cell_rows
from simstudy.summarise.custom import custom_measures
from simstudy.summarise.measures import measures
from simstudy.summarise.outcomes import contests

MISSING = Measurement(math.nan, math.nan, 0)


class MeasureReader:
    """`name` is a measure, after its estimand or metric or both if need be; or a metric, for its mean."""

    def __init__(self, name: str, plan: Plan) -> None:
        self._name = name
        self._own = {each.name: each.function for each in plan.measures if name.split(".")[-1] == each.name}
        self._others = dict.fromkeys(each.name for each in plan.measures)
        self._any_success = self.found = False
        self.errors: dict[str, str] = {}
        """By estimator, the reason for its first failure."""

    def read(self, assembly: Assembly) -> list[Measurement]:
        """One for each cell of an assembly that has one estimator."""
        manifest, tables = assembly.manifest, list(assembly.tables())
        (estimator,) = manifest.estimators
        table = pa.concat_tables(tables)
        if errors := table["error"].drop_null():
            self.errors.setdefault(estimator, errors[0].as_py())
        self._any_success |= len(errors) < len(table)
        if self._own:
            return self._read_own(table, assembly)
        cells = cell_rows(
            map(len, tables), lambda name, index: tables[index][name], manifest, range(len(manifest.cells))
        )
        with np.errstate(all="ignore"):
            return [self._only(dict(self._matches(rows, assembly))) for rows in cells]

    def why_not_found(self) -> SimstudyError:
        if self.errors and (self._own or not self._any_success):
            estimator, reason = next(iter(self.errors.items()))
            return RunError(f"No estimator gave {self._name}. {estimator} failed with: {reason}")
        return ConfigError(f"The study does not measure {self._name!r}. {suggest(self._name, self._others)}")

    def _matches(self, rows: CellRows, assembly: Assembly) -> Iterator[tuple[str, Measurement]]:
        """Each measure that has the name, under its full name."""
        estimands = list(assembly.manifest.cells[rows.cell].quantity.estimands)
        for estimand, metric, outcomes in contests(rows, assembly.manifest):
            ((estimator, outcome),) = outcomes.items()
            full = metric if estimand is None else f"{estimand}.{metric}"
            owners = {metric, full, estimand or metric}
            for measure, statistic in measures(outcome, is_loss=False):
                names = {measure, *(f"{owner}.{measure}" for owner in owners)}
                if self._name in names | ({metric, full} if measure == "mean" else set()):
                    values = rows.estimands[estimands.index(estimand) if estimand in estimands else 0][
                        estimator
                    ].values
                    is_test = measure.startswith("rejection") and "p_value" in values
                    tooth = _tooth(values["p_value"][:], statistic.value) if is_test else 0.0
                    yield f"{full}.{measure}", Measurement(*statistic, tooth)
                self._others |= dict.fromkeys([measure, metric])

    def _read_own(self, table: pa.Table, assembly: Assembly) -> list[Measurement]:
        manifest = assembly.manifest
        values, notes = custom_measures(table.to_pandas(), manifest, self._own)
        for note in notes:
            self.errors.setdefault(note.estimator, note.reason)
        matches: list[dict[str, Measurement]] = [{} for _ in manifest.cells]
        for row in values.itertuples():
            if self._name in (row.measure, full := f"{row.estimand}.{row.measure}"):
                matches[row.cell][full] = Measurement(row.value, row.mcse, row.used)
        return list(map(self._only, matches))

    def _only(self, matches: dict[str, Measurement]) -> Measurement:
        if len(matches) > 1:
            raise ConfigError(f"The target {self._name!r} could be several measures. {suggest('', matches)}")
        self.found |= any(not math.isnan(each.value) for each in matches.values())
        return next(iter(matches.values()), MISSING)


def _tooth(p_values: np.ndarray, power: float) -> float:
    """The share of replications that have the last p-value to reject, or the first not to: their mean."""
    ordered = np.sort(p_values[~np.isnan(p_values)])
    if not 0 < power < 1:
        return 0.0
    rejections = round(power * len(ordered))
    last, first = ordered[rejections - 1], ordered[rejections]
    # A permutation test's p-values are evenly spaced. They stay put as the size grows, and so make no teeth.
    if last > 0 and math.isclose(steps := last / (first - last), round(steps)):
        return 0.0
    return float(np.isin(ordered, (last, first)).sum() - 2) / (2 * len(ordered))
