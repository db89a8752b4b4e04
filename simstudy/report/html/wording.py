"""Lists, counts and sets of cells in words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simstudy.report.plots.axes import SHARES
from simstudy.report.plots.factors import ABSENT, Factor, describe
from simstudy.report.plots.view import View
from simstudy.report.text import percent, with_mcse

Mask = NDArray[np.bool_]
MOST_NAMED = 5


def listing(items: Sequence[str], *, most: int = 6, last: str = "and") -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else list(items)
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def figure(view: View, row: int, column: int) -> str:
    """One value with its Monte Carlo SE."""
    value, mcse = view.value[row, column], view.mcse[row, column]
    if view.measure in SHARES:
        return f"{with_mcse(100 * value, 100 * mcse).replace(' (', '% (')}" if mcse > 0 else percent(value)
    return with_mcse(value, mcse)


def at(view: View, row: int) -> str:
    """As in " at mu = 2, n = 15"; nothing if there is no other cell."""
    return f" at {describe(view.factors, row)}" if view.factors else ""


def in_cells(view: View, chosen: Mask, *, among: Mask | None = None) -> str:
    """As in " in 6 of 18 cells (those with mu = 2)"; nothing if there is no other cell."""
    among = np.ones(len(chosen), dtype=bool) if among is None else among
    count, total = int(chosen.sum()), int(among.sum())
    if total == 1:
        return ""
    if count == total:
        return " in both cells" if total == 2 else f" in all {total:,} cells"
    region = _region(view.factors, chosen, among)
    return f" in {count:,} of {total:,} cells" + (f" ({region})" if region else "")


def _region(factors: Sequence[Factor], chosen: Mask, among: Mask) -> str:
    """The conditions that all the chosen cells meet, or the cells themselves if they are few."""
    inside, conditions = among.copy(), []
    for factor in factors:
        codes = np.unique(factor.codes[chosen]).tolist()
        meets = np.isin(factor.codes, codes)
        if (inside & ~meets).any() and (condition := _condition(factor, codes)):
            conditions.append(condition)
            inside &= meets
    exact = bool((inside == chosen).all())
    if chosen.sum() == 1 or (chosen.sum() == 2 and not exact):
        return "; ".join(describe(factors, int(row)) for row in np.flatnonzero(chosen))
    return f"{'those' if exact else 'all'} with {' and '.join(conditions)}" if conditions else ""


def _condition(factor: Factor, codes: list[int]) -> str:
    if ABSENT in codes:
        return ""
    if factor.numbers and len(codes) > 1 and codes[-1] - codes[0] == len(codes) - 1:
        first, last = factor.levels[codes[0]], factor.levels[codes[-1]]
        if codes[0] == 0:
            return f"{factor.name} ≤ {last}"
        if codes[-1] == len(factor.levels) - 1:
            return f"{factor.name} ≥ {first}"
        return f"{factor.name} from {first} to {last}"
    levels = listing([factor.levels[code] for code in codes], last="or")
    return f"{factor.name} = {levels}" if len(codes) <= 3 else ""
