"""One estimator's numbers and notes on consecutive replications of a cell, as they come in."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

CURVES = "curves"
KEPT_CURVES = 200


class Sheet:
    """A column is a returned field's name, a metric's fingerprint, or `CURVES`."""

    def __init__(self) -> None:
        self.start = self.stop = 0
        self.notes: dict[tuple[str, str, str], dict[int, str]] = defaultdict(dict)
        """By estimand, kind ("error" or "warning") and metric ("" for the estimator); then by replication."""
        self._parts: dict[tuple[str, str], list[tuple[int, np.ndarray]]] = defaultdict(list)
        self._timings: list[tuple[float, int]] = []

    def extend(self, replications: range, seconds: float) -> None:
        if not self._timings:
            self.start = replications.start
        self.stop = replications.stop
        self._timings.append((seconds / len(replications), len(replications)))

    def put(self, estimand: str, column: str, start: int, values: np.ndarray) -> None:
        self._parts[estimand, column].append((start, values))

    def note(self, estimand: str, kind: str, source: str, start: int, texts: dict[int, str]) -> None:
        if texts:
            self.notes[estimand, kind, source].update((start + row, text) for row, text in texts.items())

    def arrays(self) -> dict[tuple[str, str], np.ndarray]:
        arrays = {}
        for (estimand, column), parts in self._parts.items():
            stop = min(self.stop, KEPT_CURVES) if column == CURVES else self.stop
            first = parts[0][1]
            array = arrays[estimand, column] = np.full(
                (stop - self.start, *first.shape[1:]), np.nan, first.dtype
            )
            for start, values in parts:
                array[start - self.start : start - self.start + len(values)] = values
        return arrays

    def seconds_per_row(self) -> float:
        return weighted_median(self._timings)


def weighted_median(timings: Iterable[tuple[float, int]]) -> float:
    """The typical time of a row. A mean would count the first call's imports and compilation."""
    ordered = sorted(timings)
    remaining = sum(rows for _, rows in ordered) / 2
    for seconds, rows in ordered:
        remaining -= rows
        if remaining <= 0:
            return seconds
    return np.nan
