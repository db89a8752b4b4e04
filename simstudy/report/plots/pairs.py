"""A panel for each cell and estimator, for the plots that show single replications."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from simstudy.report.plots import axes
from simstudy.report.plots.factors import describe, nested_order
from simstudy.report.plots.panels import arrange, blank_panels, columns_for
from simstudy.report.plots.style import Plot
from simstudy.report.plots.view import View
from simstudy.store.rows import Floats

_MOST_CELLS = 4


class PairGrid:
    """Every estimator in the cells that fit in `most` panels, spread from the highest `errors` down."""

    def __init__(self, view: View, errors: Floats, *, most: int) -> None:
        self.view, count = view, len(view.estimators)
        worst_first = np.argsort(-np.ma.masked_invalid(errors).mean(axis=1).filled(-np.inf), kind="stable")
        shown = min(len(view.cells), _MOST_CELLS, max(1, most // count))
        chosen = set(worst_first[np.arange(shown) * len(view.cells) // shown])
        self.rows = [int(row) for row in nested_order(view.factors) if row in chosen]
        self.figure, self.panels = blank_panels(len(self.rows) * count)
        self.columns = columns_for(len(self.panels) if count <= 2 else count, 5 if count > 2 else 4)

    def cells(self) -> Iterator[tuple[int, list[Axes]]]:
        """Each row of the view that is shown, with a panel for each estimator."""
        count = len(self.view.estimators)
        for i, row in enumerate(self.rows):
            yield row, self.panels[i * count : (i + 1) * count]

    def arrange(
        self, *, heading: str, x_label: str, y_label: str, note: str, legend: Sequence[tuple[str, Artist]]
    ) -> Plot:
        view = self.view
        axes.share_ticks(self.panels, self.columns)
        if len(self.rows) == 1 and view.factors:
            heading = f"{heading}, at {describe(view.factors, self.rows[0])}"
        titles = [
            f"{label}\n{describe(view.factors, row)}" if len(self.rows) > 1 else label
            for row in self.rows
            for label in axes.estimator_labels(view, [row])
        ]
        if len(self.rows) < len(view.cells):
            which = "the one" if len(self.rows) == 1 else f"{len(self.rows)}, including the one"
            note += f" Of {len(view.cells):,} cells, this shows {which} where the estimators do worst."
        width = min(8.0, 2.5 + 2 * self.columns)
        return arrange(
            self.figure,
            columns=self.columns,
            width=width,
            height=min(2.6, (width - 1) / self.columns - 0.15),
            titles=titles,
            heading=heading,
            x_label=x_label,
            y_label=y_label,
            legend=legend,
            note=note,
        )
