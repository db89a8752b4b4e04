"""Runs made of given arrays, so that a test knows the right answer."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from simstudy.config.study import FIELDS
from simstudy.errors import FolderError
from simstudy.store.manifest import CellRecord, Manifest
from simstudy.store.rows import CellRows, EstimatorRows
from simstudy.summarise.results import Results


@dataclass
class MemoryRun:
    folder: Path
    manifest: Manifest
    rows: list[CellRows]

    def cells(self):
        return iter(self.rows)

    def table(self, name):
        raise FolderError(f"{name} is not stored")


class MemoryResults(Results):
    def __init__(self, run):
        self.run = run


def rows_of(given):
    """An array is the metric `loss`, and a dict holds columns by name. NaN marks a failure."""
    columns = given if isinstance(given, dict) else {"loss": given}
    columns = {name: np.asarray(values, dtype=float) for name, values in columns.items()}
    failed = np.isnan(next(iter(columns.values())))
    return EstimatorRows({} if failed.all() else columns, failed)


def results_of(*cells, truths=None, labels=None, folder=Path("nowhere"), **settings):
    """Each cell is a dict from an estimator's name to what `rows_of` takes."""
    truths = {"loss": 0.0} if truths is None else truths
    labels = labels or [{"scenario": "made_up", "n": 10 * (cell + 1)} for cell in range(len(cells))]
    rows = [
        CellRows(position, [{name: rows_of(given) for name, given in cell.items()}])
        for position, cell in enumerate(cells)
    ]
    filled = dict.fromkeys(name for cell in rows for own in cell.estimands[0].values() for name in own.values)
    columns = dict.fromkeys(name for cell in labels for name in cell)
    manifest = Manifest(
        name="study",
        cells=[
            CellRecord(own, len(next(iter(cell.estimands[0].values())).failed), {None: truths})
            for own, cell in zip(labels, rows, strict=True)
        ],
        parameters=[name for name in columns if name not in ("scenario", "m", "n")],
        sizes=[name for name in columns if name in ("m", "n")],
        estimators=list(cells[0]),
        metrics=[name for name in filled if name not in FIELDS],
        fields=[name for name in FIELDS if name in filled],
        **settings,
    )
    return MemoryResults(MemoryRun(folder, manifest, rows))


def figures(summary, estimator):
    """One estimator's rows of a one-cell, one-metric summary, by measure."""
    return summary[summary["estimator"] == estimator].set_index("measure")
