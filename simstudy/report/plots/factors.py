"""What tells a plot's values apart: the things that go on an axis, or get a panel for each level."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simstudy.store.manifest import Manifest
from simstudy.summarise.names import Names

ABSENT = -1
_MOST_SEPARATE = 30
Codes = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Factor:
    """The scenario, a parameter, all the sizes together, or the estimand, estimator or measure."""

    title: str
    levels: list[str]
    codes: Codes
    """For each row of a view, its position in `levels`, or ABSENT."""
    numbers: list[float] | None = None
    """The levels' places, if they lie on one numeric scale."""
    is_size: bool = False
    phrases: list[str] | None = None
    """The levels as they read away from an axis, if not as "title = level"."""

    @property
    def varies(self) -> bool:
        return len(np.unique(self.codes)) > 1

    @property
    def is_axis(self) -> bool:
        """Whether its levels have an order, and every row has one."""
        return (self.is_size or self.numbers is not None) and ABSENT not in self.codes

    def follows_from(self, other: "Factor") -> bool:
        return count_settings([self, other]) == count_settings([other])

    def phrase(self, code: int) -> str:
        return self.phrases[code] if self.phrases else f"{self.title} = {self.levels[code]}"


def cell_factors(manifest: Manifest, names: Names, cells: Codes) -> dict[str, Factor]:
    """By column, with the sizes last. They all share one factor, which is `total` if that sets them."""
    distinct, rows = np.unique(cells, return_inverse=True)
    labels = [manifest.cells[cell].labels for cell in distinct]
    sizes = manifest.sizes
    has_total = all(_is_split(label, sizes) for label in labels)
    found = {
        name: column_factor(name, [label.get(name) for label in labels], names)
        for name in manifest.cell_columns
        if name not in sizes and not (has_total and name == "total")
    }
    if has_total:
        found |= dict.fromkeys(["total", *sizes], _size_factor(["total"], labels, names))
    elif sizes:
        found |= dict.fromkeys(sizes, _size_factor(sizes, labels, names))
    by_row = {factor: replace(factor, codes=factor.codes[rows]) for factor in found.values()}
    return {name: by_row[factor] for name, factor in found.items()}


def column_factor(name: str, values: Sequence[Any], names: Names) -> Factor:
    """Numbers are put in order, and other values stay in the order given."""
    levels = [value for value in dict.fromkeys(values) if value is not None]
    numbers = None
    if all(type(value) in (int, float) and np.isfinite(value) for value in levels):
        levels.sort()
        numbers = [float(value) for value in levels]
    texts = [names.value(name, value) for value in levels]
    phrases = [names.over(name, value) for value in levels]
    return Factor(names.column(name), texts, _codes(values, levels), numbers, phrases=phrases)


def estimand_factor(manifest: Manifest, names: Names, estimands: Sequence[str | None]) -> Factor:
    """The estimands of a function on a grid are numbers, and so are the positions in a long vector."""
    parts = {part for cell in manifest.cells for part in cell.quantity.parts}
    for part in (part for part in parts if part.grid):
        points = dict(zip(part.estimands, part.grid or (), strict=True))
        if points.keys() >= set(estimands):
            factor = column_factor("estimand", [points[estimand] for estimand in estimands], names)
            return replace(factor, title=names.labels.get("estimand", "Grid point"), phrases=None)
    distinct = set(estimands)
    if len(distinct) > _MOST_SEPARATE and all(str(estimand).isdigit() for estimand in distinct):
        return column_factor("estimand", [int(str(estimand)) for estimand in estimands], names)
    return column_factor("estimand", estimands, names)


def unnamed_factor(codes: Codes) -> Factor:
    """One that only splits a plot into panels."""
    blanks = [""] * (int(codes.max()) + 1)
    return Factor("", blanks, codes, phrases=blanks)


def settings(among: Sequence[Factor], rows: int) -> Codes:
    """Numbers each row's combination of levels, in the order of nested loops with the first outermost."""
    numbers = np.zeros(rows, dtype=np.intp)
    for factor in among:
        numbers = pd.factorize(numbers * (len(factor.levels) + 1) + factor.codes, sort=True)[0]
    return numbers


def count_settings(among: Sequence[Factor]) -> int:
    return int(settings(among, len(among[0].codes)).max()) + 1 if among else 1


def describe(among: Iterable[Factor], row: int) -> str:
    """One row's levels, as in "μ = 2, n = 15"."""
    return ", ".join(factor.phrase(factor.codes[row]) for factor in among if factor.codes[row] != ABSENT)


def spread(count: int, most: int) -> list[int]:
    """At most `most` positions out of `count`: the middles of equal shares."""
    shown = min(count, most)
    return [int((i + 0.5) * count / shown) for i in range(shown)]


def _size_factor(columns: list[str], labels: list[dict[str, Any]], names: Names) -> Factor:
    """Sizes that are always equal share a title, as in "m = n". Others are ordered by their total."""
    columns = [name for name in columns if any(name in label for label in labels)]
    titles = list(dict.fromkeys(map(names.column, columns)))
    sizes = [tuple(label[name] for name in columns if name in label) for label in labels]
    # A size that is itself a tuple stands in the labels as text, which has no order.
    is_size = not any(isinstance(part, str) for size in sizes for part in size)
    if all(len(set(size)) <= 1 for size in sizes):
        single = column_factor("".join(columns[:1]), [size[0] if size else None for size in sizes], names)
        phrases = single.phrases if len(titles) == 1 else None
        return replace(single, title=" = ".join(titles), is_size=is_size, phrases=phrases)
    levels = [size for size in dict.fromkeys(sizes) if size]
    if is_size:
        levels.sort(key=lambda size: (sum(size), size))
    texts = [f"({', '.join(map(str, size))})" for size in levels]
    return Factor(f"({', '.join(titles)})", texts, _codes(sizes, levels), is_size=is_size)


def _is_split(labels: dict[str, Any], sizes: list[str]) -> bool:
    """Whether a cell's sizes follow from a total and a prevalence."""
    counts = [labels[name] for name in sizes if type(labels.get(name)) is int]
    return "prevalence" in labels and len(counts) == 2 and labels.get("total") == sum(counts)


def _codes(values: Sequence, levels: Sequence) -> Codes:
    position = {level: code for code, level in enumerate(levels)}
    return np.array([position.get(value, ABSENT) for value in values], dtype=np.intp)
