"""What tells a study's cells apart, in the form that axes, panels and sentences need."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simstudy.config.study import Label
from simstudy.report.text import label_text
from simstudy.store.manifest import Manifest

ABSENT = -1


@dataclass(frozen=True)
class Factor:
    """The scenario, one parameter, or all the sizes together."""

    name: str
    levels: list[str]
    codes: NDArray[np.intp]
    """Each cell's position in `levels`, or ABSENT."""
    numbers: list[float] | None = None
    """The levels' places, if they lie on one numeric scale."""
    is_size: bool = False

    def phrase(self, code: int) -> str:
        level = self.levels[code]
        return level if self.name == "scenario" else f"{self.name} = {level}"


def factors(manifest: Manifest, cells: Sequence[int]) -> list[Factor]:
    """Those that vary over `cells`, sizes last. A parameter that its scenario fixes is left out."""
    labels = [manifest.cells[cell].labels for cell in cells]
    scenarios = len({label["scenario"] for label in labels})
    swept = [
        name
        for name in manifest.parameters
        if len({(label["scenario"], label.get(name)) for label in labels}) > scenarios
    ]
    found = [_column(name, [label.get(name) for label in labels]) for name in ["scenario", *swept]]
    found.append(size_factor(manifest, cells))
    return [factor for factor in found if len(np.unique(factor.codes)) > 1]


def size_factor(manifest: Manifest, cells: Sequence[int]) -> Factor:
    """Sizes that are always equal share a name, as in "m = n". Others are ordered by their total."""
    labels = [manifest.cells[cell].labels for cell in cells]
    names = [name for name in manifest.sizes if any(name in label for label in labels)]
    sizes = [tuple(int(label[name]) for name in names if name in label) for label in labels]
    if all(len(set(size)) <= 1 for size in sizes):
        single = _column(" = ".join(names), [size[0] if size else None for size in sizes])
        return Factor(single.name, single.levels, single.codes, single.numbers, is_size=True)
    levels = sorted(set(sizes) - {()}, key=lambda size: (sum(size), size))
    texts = [f"({', '.join(map(str, size))})" for size in levels]
    return Factor(f"({', '.join(names)})", texts, _codes(sizes, levels), is_size=True)


def describe(among: Iterable[Factor], row: int) -> str:
    """One cell's levels, as in "mu = 2, n = 15"."""
    return ", ".join(factor.phrase(factor.codes[row]) for factor in among if factor.codes[row] != ABSENT)


def nested_order(among: Sequence[Factor]) -> NDArray[np.intp]:
    """The cells in the order of nested loops, the first factor outermost."""
    return np.lexsort([factor.codes for factor in reversed(among)]) if among else np.zeros(1, dtype=np.intp)


def _column(name: str, values: Sequence[Label | None]) -> Factor:
    levels = [value for value in dict.fromkeys(values) if value is not None]
    numbers = None
    if all(type(value) in (int, float) for value in levels):
        levels.sort()
        numbers = [float(value) for value in levels] if np.isfinite(np.array(levels, float)).all() else None
    return Factor(name, [label_text(value) for value in levels], _codes(values, levels), numbers)


def _codes(values: Sequence, levels: Sequence) -> NDArray[np.intp]:
    position = {level: code for code, level in enumerate(levels)}
    return np.array([position.get(value, ABSENT) for value in values], dtype=np.intp)
