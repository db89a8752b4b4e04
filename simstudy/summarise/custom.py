"""Users' own measures, with Monte Carlo SEs from resampling replications."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simstudy.errors import describe
from simstudy.store.files import replacing
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest, Note
from simstudy.store.reader import StoredRun
from simstudy.summarise.frames import CUSTOM_MEASURES
from simstudy.summarise.outcomes import ESTIMATE

Measure = Callable[[pd.DataFrame], Any]
Values = dict[str | None, float]
"""By estimand, or under None for all of them together."""

# An MCSE from this many is itself good to about 5%.
RESAMPLES = 200
_ROWS_AT_ONCE = 200_000
COLUMNS = ["cell", "estimand", "estimator", "metric", "measure", "value", "mcse", "used", "attempted"]


def write_custom_measures(folder: Folder, measures: Mapping[str, Measure]) -> list[Path]:
    """Store the values, so that the results open without the user's code. Returns the file written."""
    run = StoredRun(folder.path)
    values, notes = custom_measures(run.frame(), run.manifest, measures)
    with replacing(folder.path / CUSTOM_MEASURES) as temporary:
        temporary.write_bytes(values.to_parquet(index=False))
    others = [note for note in folder.index.notes if note["kind"] != "measure"]
    folder.index.notes = [*others, *map(vars, notes)]
    return [folder.path / CUSTOM_MEASURES]


def custom_measures(
    rows: pd.DataFrame, manifest: Manifest, measures: Mapping[str, Measure]
) -> tuple[pd.DataFrame, list[Note]]:
    """Rows for the summary, with each cell as its position; and the reasons for values that are missing."""
    records = []
    counts: Counter[tuple[str, str]] = Counter()
    first_cells: dict[tuple[str, str], int] = {}
    for cell, estimator, own in _samples(rows, manifest):
        for name, measure in measures.items():
            values, mcses, reason = _estimate(measure, own, manifest.seed)
            for estimand, value in values.items():
                figures = (value, mcses.get(estimand, math.nan), own.used, manifest.cells[cell].replications)
                records.append((cell, estimand, estimator, ESTIMATE, name, *figures))
            if reason:
                key = (estimator, f"measure {name}: {reason}")
                counts[key] += 1
                first_cells.setdefault(key, cell)
    notes = [
        Note("measure", *key, count, f"in the cell {manifest.cells[first_cells[key]].labels}")
        for key, count in counts.most_common()
    ]
    return pd.DataFrame(records, columns=COLUMNS), notes


class _Sample:
    """One cell's and estimator's rows that succeeded, which can be resampled by replication."""

    def __init__(self, rows: pd.DataFrame, positions: np.ndarray, succeeded: np.ndarray) -> None:
        """`positions` are those of its rows, with a row an estimand and a column a replication."""
        kept = succeeded[positions]
        self._rows = rows.take(positions[kept]).reset_index(drop=True)
        self._positions = np.where(kept, np.cumsum(kept).reshape(kept.shape) - 1, -1)[:, kept.any(axis=0)]
        self.used = self._positions.shape[1]
        self.estimands = set(self._rows["estimand"].unique()) if "estimand" in rows else set()

    def whole(self) -> pd.DataFrame:
        return self._rows.copy()

    def resamples(self, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
        """A replication that is drawn twice gets two numbers, so that grouping by replication works."""
        # pandas is slow to make a small frame and quick to slice one, so many are made as one.
        together = max(1, _ROWS_AT_ONCE // len(self._rows))
        for done in range(0, RESAMPLES, together):
            drawn = rng.integers(self.used, size=(min(together, RESAMPLES - done), self.used))
            positions = self._positions[:, drawn].swapaxes(0, 1)
            present = positions >= 0
            frame = self._rows.take(positions[present])
            frame["replication"] = np.nonzero(present)[2]
            edges = [0, *np.cumsum(present.sum(axis=(1, 2)))]
            for start, stop in itertools.pairwise(edges):
                yield frame.iloc[start:stop].reset_index(drop=True)


def _samples(rows: pd.DataFrame, manifest: Manifest) -> Iterator[tuple[int, str, _Sample]]:
    """The rows are in order of cell, estimand, estimator and replication."""
    succeeded, start = rows["error"].isna().to_numpy(), 0
    for cell, record in enumerate(manifest.cells):
        shape = (len(record.quantity.estimands), len(manifest.estimators), record.replications)
        positions = np.arange(start, start + math.prod(shape)).reshape(shape)
        start += positions.size
        for index, estimator in enumerate(manifest.estimators):
            yield cell, estimator, _Sample(rows, positions[:, index], succeeded)


def _estimate(measure: Measure, sample: _Sample, seed: int) -> tuple[Values, Values, str | None]:
    """The values, their MCSEs, and why either is missing."""
    if not sample.used:
        return {None: math.nan}, {}, None
    try:
        values = _values(measure(sample.whole()), sample.estimands)
    except (Exception, SystemExit) as error:
        return {None: math.nan}, {}, describe(error)
    if sample.used < 2 or all(map(math.isnan, values.values())):
        return values, {}, None
    rng = np.random.default_rng(seed)
    try:
        resampled = [_values(measure(rows), sample.estimands) for rows in sample.resamples(rng)]
    except (Exception, SystemExit) as error:
        return values, {}, f"no MCSE, since on resampled replications it raised {describe(error)}"
    with np.errstate(all="ignore"):
        mcses = {
            key: float(np.std([each.get(key, math.nan) for each in resampled], ddof=1)) for key in values
        }
    lost = any(math.isnan(mcses[key]) and math.isfinite(value) for key, value in values.items())
    return (
        values,
        mcses,
        "no MCSE, since it has no finite value on some resampled replications" if lost else None,
    )


def _values(returned: Any, estimands: set[str]) -> Values:
    if not isinstance(returned, Mapping | pd.Series):
        return {None: _number(returned)}
    values: Values = {str(key): _number(value) for key, value in returned.items()}
    if unknown := [key for key in values if key not in estimands]:
        raise TypeError(f"it returned a value for {unknown[0]!r}, which is no estimand. Return one number.")
    return values


def _number(value: Any) -> float:
    if value is None or value is pd.NA:
        return math.nan
    if not isinstance(value, Real | np.bool_):
        raise TypeError(f"it returned a {type(value).__name__}. Return one number, or one for each estimand.")
    return float(value)
