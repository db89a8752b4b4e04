"""Data like those of a user's pilot study."""

import hashlib
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from estimators import Polyline, blockwise
from simstudy.errors import DataError, counted
from simstudy.scenarios.marker_law import MarkerLaw

SIGNS = {"higher": 1, "lower": -1}
READ_OPTIONS = ("order", "count", "sheet", "header_row", "delimiter", "decimal", "encoding")


@dataclass(frozen=True, eq=False)
class Pilot:
    """Controls and cases with the shape, the ties and the AUC of a pilot study's scores.

    Parameters
    ----------
    file : path or DataFrame
        A row for each subject, as `simstudy.fit` takes them. An incomplete row is dropped.
    score : str or pair of str
        The column of scores. Two give paired markers, whose truth is the first's AUC minus the second's.
    label : str
        The column that tells cases from controls.
    positive : optional
        The cases' label. It is needed unless the labels are 0/1 or true/false.
    direction : {"higher", "lower"} or pair of them
        Which scores point to cases. Scores for which it is "lower" are negated.
    smooth : bool
        Whether to smooth the pilot's curve. If not, its subjects are resampled.
    checksum : str, optional
        Of the scores and labels. It is filled in, so that edited data make another cell. If it is given,
        other data are refused.
    order, count, sheet, header_row, delimiter, decimal, encoding : optional
        How to read the file, as in `simstudy.fit`.

    Examples
    --------
    >>> frame = pd.DataFrame({"marker": [1, 3, 2, 4], "ill": [0, 0, 1, 1]})
    >>> round(Pilot(frame, score="marker", label="ill").truth.auc, 6)
    0.75
    """

    file: Any = None
    score: str | tuple[str, ...] | None = None
    label: str | None = None
    positive: Any = None
    direction: str | tuple[str, ...] = "higher"
    smooth: bool = True
    checksum: str | None = None
    order: str | tuple[str, ...] | None = None
    count: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        groups = self._groups
        content = repr([each.shape for each in groups]).encode() + np.concatenate(groups).tobytes()
        checksum = f"sha-{hashlib.sha256(content).hexdigest()[:12]}"
        if self.checksum not in (None, checksum):
            raise ValueError(f"the data have changed: their checksum is now {checksum}")
        object.__setattr__(self, "checksum", checksum)

    @property
    def truth(self) -> Polyline | float:
        first, *second = self._laws
        return first.auc - second[0].auc if second else first.curve

    @blockwise
    def draw(
        self, rng: np.random.Generator, replications: int, m: int, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        return self._draw_group(rng, 0, (replications, m)), self._draw_group(rng, 1, (replications, n))

    def _draw_group(self, rng: np.random.Generator, group: int, shape: tuple[int, int]) -> np.ndarray:
        if len(self._laws) == 1:
            return self._laws[0].quantiles(group, rng.random(shape))
        # A subject of the pilot lends its two ranks, so the markers keep their dependence.
        subjects = rng.integers(len(self._groups[group]), size=shape)
        markers = []
        for law, scores in zip(self._laws, self._groups[group].T, strict=True):
            ordered = np.sort(scores)
            below, through = (ordered.searchsorted(scores, side) / len(scores) for side in ("left", "right"))
            levels = below[subjects] + (through - below)[subjects] * rng.random(shape)
            markers.append(law.quantiles(group, levels))
        return np.stack(markers, axis=-1)

    @cached_property
    def _laws(self) -> list[MarkerLaw]:
        controls, cases = self._groups
        return [MarkerLaw.of(x, y, smooth=self.smooth) for x, y in zip(controls.T, cases.T, strict=True)]

    @cached_property
    def _groups(self) -> list[np.ndarray]:
        """The controls and the cases, with a column a marker. Workers get these, and never open the file."""
        names, directions = _listed(self.score), _listed(self.direction)
        if self.file is None or self.label is None or len(names) not in (1, 2):
            raise ValueError(
                "it needs a file, a label, and one score or two, such as scenario.file=pilot.csv"
            )
        if not set(directions) <= SIGNS.keys() or len(directions) not in (1, len(names)):
            raise ValueError("direction must be higher or lower, given once or once for each score")
        try:
            groups = self._read(names)
        except DataError as error:
            # The reader names its options as `fit` takes them on the command line.
            message = re.sub(r"--([a-z-]+)", lambda flag: f"scenario.{flag[1].replace('-', '_')}", str(error))
            raise DataError(message) from None
        signed = (each * [SIGNS[direction] for direction in directions] for each in groups)
        return [each[np.lexsort(each.T)] for each in signed]

    def _read(self, names: list[str]) -> list[np.ndarray]:
        from simstudy.datafile.labels import groups
        from simstudy.datafile.numbers import numbers
        from simstudy.datafile.source import read_table
        from simstudy.datafile.table import ReadOptions

        options = {name: value for name in READ_OPTIONS if (value := getattr(self, name)) is not None}
        wanted = [*names, str(self.label)]
        table = read_table(self.file, wanted, ReadOptions(**options), others=False)
        if len({table[name].name for name in wanted}) < len(wanted):
            raise DataError("a column is named twice among score and label")
        scores = np.column_stack([numbers(table[name]) for name in names])
        if np.isinf(scores).any():
            raise DataError(f"{table.source} has an infinite score. Replace it with a number, or remove it.")
        split, complete = groups(table[wanted[-1]], self.positive), ~np.isnan(scores).any(axis=1)
        controls, cases = scores[split.is_control & complete], scores[split.is_case & complete]
        if min(len(controls), len(cases)) < 2:
            found = f"{counted(len(controls), 'control')} and {counted(len(cases), 'case')}"
            raise DataError(f"{table.source} has scores for {found}, and needs at least 2 of each.")
        notes = list(table.notes)
        if dropped := len(table) - len(controls) - len(cases):
            notes.append(f"Dropped {counted(dropped, 'row')} without a score or a label.")
        for note in notes:
            warnings.warn(f"{table.source}: {note}", stacklevel=1)
        return [controls, cases]


def _listed(value: Any) -> list[str]:
    if value is None:
        return []
    return list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]
