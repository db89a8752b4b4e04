"""A panel for each estimator in a few cells, for the plots that show single replications."""

import numpy as np
import pandas as pd

from simstudy.report.plots.factors import settings
from simstudy.report.plots.grid import Layout, PanelGrid
from simstudy.report.plots.view import View

_MOST_CELLS = 4


def estimator_grid(view: View, layout: Layout, errors: pd.Series, *, most: int) -> PanelGrid:
    """As many cells as fit in `most` panels, spread from the one with the highest `errors` down.

    If the user arranges the panels, every cell is shown.
    """
    cells, count = settings(view.design, len(view.data)), len(view.estimator_labels)
    worst_first = errors.groupby(cells).mean().sort_values(ascending=False, kind="stable").index
    total = len(worst_first)
    shown = total if layout.factors(view) else min(total, _MOST_CELLS, max(1, most // count))
    view = view.with_data(view.data[np.isin(cells, worst_first[np.arange(shown) * total // shown])])
    estimators = [view.factors["estimator"]]
    if count < min(shown, 3) or layout.col not in (None, "estimator"):
        grid = PanelGrid(view, layout, rows=estimators, height=1.3)
    else:
        grid = PanelGrid(view, layout, columns=estimators, height=1.3 if shown * count > 3 else None)
    if count == 1:
        grid.notes.append(f"The estimator is {estimators[0].levels[0]}.")
    if shown < total:
        which = "the one" if shown == 1 else f"{shown}, including the one"
        grid.notes.append(f"Of {total:,} settings, it shows {which} where the estimators do worst.")
    return grid
