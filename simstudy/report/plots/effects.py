"""The effect of each factor, averaged over the others: the plot for hundreds of cells."""

from itertools import product
from typing import Unpack

import numpy as np

from simstudy.errors import DataError
from simstudy.report.plots import axes
from simstudy.report.plots.gaps import gaps, geometric_mean
from simstudy.report.plots.panels import PAGE_WIDTH, arrange, blank_panels, columns_for
from simstudy.report.plots.sizes import line_groups
from simstudy.report.plots.style import Plot, theme
from simstudy.report.plots.view import Selection, select
from simstudy.store.rows import Floats
from simstudy.summarise.results import Results


@theme()
def by_factor(results: Results, **selection: Unpack[Selection]) -> Plot:
    """A measure's mean over the cells at each level of each factor.

    For a measure that estimators are ranked by, it is the geometric mean multiple of the cell's leader's.
    """
    view = select(results, **selection)
    if not view.factors:
        raise DataError("No factor varies over a single cell. Use by_cell.")
    values, average = (1 + gaps(view).shares, geometric_mean) if view.is_ranked else (view.value, _mean)
    means = [
        np.array([average(values[factor.codes == code]) for code in range(len(factor.levels))])
        for factor in view.factors
    ]
    groups, looks = line_groups(view), axes.estimator_looks(view)
    columns = columns_for(len(means), 4)
    figure, panels = blank_panels(len(groups) * len(means))
    for panel, (group, i) in zip(panels, product(groups, range(len(means))), strict=True):
        places = axes.level_axis([panel], view.factors[i], (PAGE_WIDTH - 0.9) / columns - 0.15)
        for j in group:
            axes.draw_line(panel, places, means[i][:, j], looks[j], turn=j)
        if view.is_ranked:
            axes.set_scale(panel, "y", *axes.padded(np.append(np.vstack(means), 1), log=True), log=True)
        else:
            axes.measure_axis([panel], view, *means)
    axes.share_ticks(panels, columns)
    return arrange(
        figure,
        columns=columns,
        height=2.5 if len(panels) <= columns else 1.7,
        titles=[factor.name for factor in view.factors] * len(groups),
        heading=f"{view.title} by factor",
        y_label="Multiple of the leader's, paired" * view.is_ranked,
        legend=axes.estimator_legend(view),
        note="Each point is an average over the cells at that level, so it hides interactions.",
    )


def _mean(values: Floats) -> Floats:
    return np.ma.masked_invalid(values).mean(axis=0).filled(np.nan)
