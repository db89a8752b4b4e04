"""What a study estimates: the form of a truth, and the estimands that follow from it."""

import functools
import importlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

Kind = Literal["unknown", "number", "vector", "curve", "dict"]

NOT_A_TRUTH = "its truth must be a finite number, a vector, a function, or a dict of them"


@dataclass(frozen=True)
class Quantity:
    """A truth without its values. Each number of it, or curve, is an estimand."""

    kind: Kind = "unknown"
    name: str | None = None
    """Its key in a dict."""
    start: int = 0
    """The position of its first estimand among the whole truth's."""
    labels: tuple[str, ...] = ()
    """Of a vector's elements."""
    labelled: bool = False
    """Whether a vector is a Series, whose labels are more than positions."""
    grid: tuple[float, ...] | None = None
    """The points at which functions become this vector."""
    entries: tuple["Quantity", ...] = ()
    """Of a dict."""

    @functools.cached_property
    def parts(self) -> tuple["Quantity", ...]:
        """What a metric is applied to: a dict's entries, or else the whole."""
        return self.entries or (self,)

    @functools.cached_property
    def estimands(self) -> tuple[str | None, ...]:
        """A lone number or curve is one estimand with no name."""
        if self.kind == "dict":
            return tuple(estimand for entry in self.entries for estimand in entry.estimands)
        if self.kind == "vector":
            return tuple(label if self.name is None else f"{self.name}[{label}]" for label in self.labels)
        return (self.name,)

    @functools.cached_property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.estimands))

    @functools.cached_property
    def members(self) -> dict[str, "Quantity"]:
        """A dict's entries or a vector's elements, by the key under which an estimator may return each."""
        if self.kind != "vector":
            return {str(entry.name): entry for entry in self.entries}
        return {
            label: Quantity("number", self.estimands[position], self.start + position)
            for position, label in enumerate(self.labels)
        }

    def position(self, part: "Quantity") -> int:
        """Of one of its parts among the others."""
        return self._positions[part.start]

    @functools.cached_property
    def _positions(self) -> dict[int, int]:
        return {part.start: position for position, part in enumerate(self.parts)}

    def as_given(self, values: Any, *, blockwise: bool = False) -> Any:
        """A copy of a part's values, in the form of the scenario's truth. Block-wise code gets no Series."""
        if self.kind != "vector":
            return values
        if blockwise or not self.labelled:
            return values.copy()
        import pandas as pd

        return pd.Series(values, index=self.labels, copy=True)

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        fields["entries"] = [entry.to_json() for entry in self.entries]
        return {name: value for name, value in fields.items() if value}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Quantity":
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
        fields["entries"] = tuple(map(cls.from_json, fields.get("entries", ())))
        return cls(**fields)


NUMBER = Quantity("number")


@functools.cache
def curve_module(path: str) -> Any:
    """The module that the study's `curves` key names. docs/architecture.md lists what it offers."""
    return importlib.import_module(path)


def read_grid(grid: Any) -> tuple[float, ...] | None:
    if grid is None:
        return None
    points = np.asarray(grid)
    if points.ndim != 1 or points.dtype.kind not in "fiu" or not 0 < len(set(points.tolist())) == len(points):
        raise ValueError("its grid must be a list of distinct numbers. Rename it if it is something else.")
    return tuple(points.astype(float).tolist())


def read_truth(truth: Any, grid: tuple[float, ...] | None, curves: str) -> tuple[Quantity, tuple[Any, ...]]:
    """The truth's form, and the value of each of its parts. Raises ValueError if it is no truth."""
    if isinstance(truth, float) and math.isfinite(truth):
        return NUMBER, (float(truth),)
    if not isinstance(truth, Mapping) or not truth:
        part, value = _read_part(None if isinstance(truth, Mapping) else truth, grid, curves)
        return part, (value,)
    entries, values, start = [], [], 0
    for name, entry in truth.items():
        part, value = _read_part(entry, grid, curves)
        entries.append(replace(part, name=str(name), start=start))
        values.append(value)
        start += len(part.estimands)
    whole = Quantity("dict", entries=tuple(entries))
    if len(set(whole.estimands)) < start:
        raise ValueError("two estimands of its truth have one name. Rename one.")
    return whole, tuple(values)


def on_grid(function: Callable[[Any], Any], grid: tuple[float, ...]) -> np.ndarray:
    """The values of a function that takes either an array of points or only one point."""
    try:
        values = np.asarray(function(np.array(grid)))
    except Exception:
        values = np.empty(0)  # a real fault recurs below
    if values.shape[-1:] != (len(grid),):
        values = np.array([function(point) for point in grid]).T
    return values


def _read_part(truth: Any, grid: tuple[float, ...] | None, curves: str) -> tuple[Quantity, Any]:
    if truth is None:
        return Quantity(), None
    if callable(truth) and grid is None:
        return Quantity("curve"), curve_module(curves).true_curve(truth)
    values = on_grid(truth, grid) if callable(truth) and grid else np.asarray(truth)
    if values.ndim > 1:
        raise ValueError(f"its truth has the shape {values.shape}. Flatten it, as with .ravel().")
    if not values.size or values.dtype.kind not in "fiub" or not np.isfinite(values).all():
        raise ValueError(f"{NOT_A_TRUTH}; got {truth!r:.200}.")
    if values.ndim == 0:
        return NUMBER, float(values)
    if hasattr(truth, "keys"):
        return _labelled_vector(tuple(map(str, truth.keys()))), values.astype(float)
    return _vector(len(values), grid if callable(truth) else None), values.astype(float)


@functools.lru_cache(maxsize=64)
def _vector(length: int, grid: tuple[float, ...] | None) -> Quantity:
    labels = map(str, range(length)) if grid is None else (f"{point:.12g}" for point in grid)
    return Quantity("vector", labels=tuple(labels), grid=grid)


@functools.lru_cache(maxsize=64)
def _labelled_vector(labels: tuple[str, ...]) -> Quantity:
    if len(set(labels)) < len(labels):
        raise ValueError("its truth has a label twice. Give each element its own.")
    return Quantity("vector", labels=labels, labelled=True)
