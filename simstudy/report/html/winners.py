"""Which estimator is best, where, by how much, and whether that is more than noise."""

from collections.abc import Iterator

import numpy as np

from simstudy.errors import counted
from simstudy.report.html.wording import Mask, at, figure, in_cells, listing
from simstudy.report.plots.axes import estimator_labels
from simstudy.report.plots.gaps import Gaps, gaps
from simstudy.report.plots.view import View
from simstudy.report.text import percent, with_mcse

_MOST_WINNERS = 4


def winners(view: View) -> Iterator[str]:
    """Sentences on a measure that the estimators are ranked by."""
    (standing,) = view.arrays(view.results.ranking, "standing")
    best, tied = standing == "best", standing == "tied"
    labels, paired = estimator_labels(view), gaps(view)
    if paired.all_alike:
        yield "The estimators do not differ in this, on the replications where they succeed."
        return
    teams = _teams(best)
    for team in teams[:_MOST_WINNERS]:
        yield " ".join(_win(view, paired, team, best, best | tied))
    if others := [j for team in teams[_MOST_WINNERS:] for j in team]:
        wins = [f"{labels[j]} in {counted(best[:, j].sum(), 'cell')}" for j in others]
        yield f"Leading elsewhere: {listing(wins)}."
    undecided = tied.any(axis=1) & ~best.any(axis=1)
    if undecided.any():
        yield (
            f"No estimator is best{in_cells(view, undecided)}: the one that leads when failures count as "
            "the worst loss is behind another where both succeed."
        )
    beaten = np.flatnonzero(~(best | tied).any(axis=0) & ~np.isnan(view.value).all(axis=0))
    if len(beaten) and len(labels) > 2:
        names = listing([labels[j] for j in beaten])
        yield f"Beaten beyond noise{' throughout' * (len(view.cells) > 1)}: {names}."
    yield from _distances(view, paired, labels)


def _teams(best: Mask) -> list[list[int]]:
    """Those that are best somewhere, most often first. Those best in the same cells go together."""
    teams: dict[bytes, list[int]] = {}
    for j in np.argsort(-best.sum(axis=0), kind="stable"):
        if best[:, j].any():
            teams.setdefault(best[:, j].tobytes(), []).append(int(j))
    return list(teams.values())


def _win(view: View, paired: Gaps, team: list[int], best: Mask, contending: Mask) -> Iterator[str]:
    rows = np.flatnonzero(best[:, team[0]])
    rivals = contending[rows]
    rivals[:, team] = False
    clear = int((~rivals.any(axis=1)).sum())
    often = [view.estimators[j] for j in np.argsort(-rivals.sum(axis=0), kind="stable") if rivals[:, j].any()]
    names = listing(often, most=4, last="or" if len(rows) > 1 else "and")
    labels = estimator_labels(view, rows.tolist())
    verbs, it = (
        (("is best", "leads"), "it") if len(team) == 1 else (("are jointly best", "share the lead"), "them")
    )
    value = f", at {figure(view, 0, team[0])}" if len(view.cells) == 1 else ""
    opening = (
        f"{listing([labels[j] for j in team])} {verbs[not clear]}{in_cells(view, best[:, team[0]])}{value}"
    )
    if clear == len(rows):
        yield f"{opening}, beyond Monte Carlo noise."
    elif clear:
        yield f"{opening}."
        yield f"In {clear:,} the lead is beyond noise; in the rest {names} cannot be told from {it}."
    else:
        yield f"{opening}, but that may be Monte Carlo noise: {names} cannot be told from {it}."
    if clear or len(rows) == 1:
        yield from _lead(view, paired, team, rows)


def _lead(view: View, paired: Gaps, team: list[int], rows: np.ndarray) -> Iterator[str]:
    """The paired difference to the nearest rival, in the cell where that is the largest share."""
    shares = np.where(np.isnan(paired.shares[rows]), np.inf, paired.shares[rows])
    shares[:, team] = np.inf
    nearest = shares.min(axis=1)
    nearest[np.isinf(nearest)] = np.nan
    if not (nearest > 0).any():
        return
    widest = int(np.nanargmax(nearest))
    row, rival = rows[widest], shares[widest].argmin()
    name, share = view.estimators[rival], _share(nearest[widest])
    direction = "lower" if view.higher_is_better else "higher"
    share += f" {direction}"
    gap = with_mcse(paired.difference[row, rival], paired.mcse[row, rival])
    if len(rows) == 1:
        yield f"The nearest rival, {name}, is {share}: a paired difference of {gap}."
    else:
        yield (
            f"The nearest rival is typically {_share(np.nanmedian(nearest))} {direction}. The lead is widest"
            f"{at(view, row)}, where {name} is {share}: a paired difference of {gap}."
        )


def _distances(view: View, paired: Gaps, labels: list[str]) -> Iterator[str]:
    ratios = paired.typical_ratios
    order = [j for j in np.argsort(ratios) if np.isfinite(ratios[j])]
    if len(order) > 2 and not view.higher_is_better:
        basis = "leader's" if len(view.cells) == 1 else "leader's, on average over the cells"
        items = [f"{labels[j]} {ratios[j]:.3f}" for j in order]
        shown = items if len(items) <= 14 else [*items[:10], "…", *items[-2:]]
        yield f"As a multiple of the {basis}: {', '.join(shown)}."


def _share(share: float) -> str:
    return percent(share) if share < 0.99 else f"{share:,.0%}"
