"""Which estimator is best, where, by how much, and whether that is more than noise."""

from collections.abc import Iterator

import numpy as np

from simstudy.report.html.wording import Mask, at, counted, figure, in_cells, listing
from simstudy.report.plots.marks import estimator_labels
from simstudy.report.plots.gaps import Gaps, gaps
from simstudy.report.plots.view import View
from simstudy.report.text import percent, with_mcse

_MOST_WINNERS = 4


def winners(view: View) -> Iterator[str]:
    """Sentences on a measure that the estimators are ranked by."""
    (standing,) = view.arrays(view.results.ranking, "standing")
    best, tied = standing == "best", standing == "tied"
    labels, paired = estimator_labels(view), gaps(view)
    leaders = [j for j in np.argsort(-best.sum(axis=0), kind="stable") if best[:, j].any()]
    for j in leaders[:_MOST_WINNERS]:
        rows = np.flatnonzero(best[:, j])
        value = f", at {figure(view, 0, j)}" if len(view.cells) == 1 else ""
        opening = f"{estimator_labels(view, rows.tolist())[j]} is best{in_cells(view, best[:, j])}{value}."
        yield " ".join([opening, _noise(view, j, rows, best | tied), *_lead(view, paired, j, rows)])
    if others := leaders[_MOST_WINNERS:]:
        wins = [f"{labels[j]} in {counted(best[:, j].sum(), 'cell')}" for j in others]
        yield f"Best elsewhere: {listing(wins)}."
    undecided = tied.any(axis=1) & ~best.any(axis=1)
    if undecided.any():
        yield (
            f"No estimator is best{in_cells(view, undecided)}: the one that leads when failures count as "
            "the worst loss is behind another where both succeed."
        )
    if len(view.cells) > 1:
        beaten = [labels[j] for j in np.flatnonzero(~(best | tied).any(axis=0))]
        if beaten:
            yield f"Behind the leader beyond noise, or without a result, in every cell: {listing(beaten)}."
    yield from _distances(view, paired, labels)


def _noise(view: View, winner: int, rows: np.ndarray, contending: Mask) -> str:
    rivals = contending[rows].copy()
    rivals[:, winner] = False
    clear = int((~rivals.any(axis=1)).sum())
    if clear == len(rows):
        return "Its lead over every other is beyond Monte Carlo noise."
    often = [j for j in np.argsort(-rivals.sum(axis=0), kind="stable") if rivals[:, j].any()]
    names = listing([view.estimators[j] for j in often], most=4, last="or" if len(rows) > 1 else "and")
    if not clear:
        return f"That may be Monte Carlo noise: {names} cannot be told from it."
    return f"In {clear:,} of them its lead is beyond noise; in the rest {names} cannot be told from it."


def _lead(view: View, paired: Gaps, winner: int, rows: np.ndarray) -> Iterator[str]:
    """The paired difference to the nearest rival, in the cell where that is the largest share."""
    shares = np.where(np.isnan(paired.shares[rows]), np.inf, paired.shares[rows])
    shares[:, winner] = np.inf
    nearest = shares.min(axis=1)
    nearest[np.isinf(nearest)] = np.nan
    if not (nearest > 0).any():
        return
    widest = int(np.nanargmax(nearest))
    row, rival = rows[widest], shares[widest].argmin()
    name, share = view.estimators[rival], _share(nearest[widest])
    gap = with_mcse(paired.difference[row, rival], paired.mcse[row, rival])
    if len(rows) == 1:
        yield f"The nearest rival, {name}, is {share} higher: a paired difference of {gap}."
    else:
        yield (
            f"The nearest rival is typically {_share(np.nanmedian(nearest))} higher. The lead is widest"
            f"{at(view, row)}, where {name} is {share} higher: a paired difference of {gap}."
        )


def _distances(view: View, paired: Gaps, labels: list[str]) -> Iterator[str]:
    ratios = paired.typical_ratios
    order = [j for j in np.argsort(ratios) if np.isfinite(ratios[j])]
    if len(order) > 2:
        basis = "leader's" if len(view.cells) == 1 else "leader's, on average over the cells"
        items = [f"{labels[j]} {ratios[j]:.3f}" for j in order]
        shown = items if len(items) <= 14 else [*items[:10], "…", *items[-2:]]
        yield f"As a multiple of the {basis}: {', '.join(shown)}."


def _share(share: float) -> str:
    return percent(share) if share < 0.99 else f"{share:,.0%}"
