"""What `fit` found, as text, figures and files."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from simstudy.errors import counted
from simstudy.roc.fitting.plots import plot_fits, plot_scores
from simstudy.roc.fitting.text import comparison_lines, score_lines
from simstudy.roc.output import write_files
from simstudy.roc.printing import dropped_text, joined


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The findings of `simstudy.fit`. Printing it gives the command's text.

    Attributes
    ----------
    table : DataFrame
        A row for each score and estimator.
    cutoffs : DataFrame
        A row for each score and cut-off.
    curves : DataFrame
        The vertices of each score's curve by each estimator.
    bands : DataFrame
        The vertices of each score's confidence band.
    comparisons : DataFrame
        A row for each pair of scores.
    """

    source: str
    path: Path | None
    notes: tuple[str, ...]
    labels: tuple[str, str]
    table: pd.DataFrame
    cutoffs: pd.DataFrame
    curves: pd.DataFrame
    bands: pd.DataFrame
    comparisons: pd.DataFrame

    def figures(self) -> dict[str, Figure]:
        """Each score's fits as "fit", and several scores' empirical curves as "scores"."""
        figures = {"fit": plot_fits(self.table, self.curves, self.bands, self.cutoffs)}
        if len(self.comparisons):
            figures["scores"] = plot_scores(self.table, self.curves)
        return figures

    def write(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the tables and figures in place of an earlier fit's.

        Parameters
        ----------
        folder : str or path
            It is made if it does not exist.

        Returns
        -------
        list of Path
            The files that were written.
        """
        tables = {
            "fit.csv": self.table,
            "cutoffs.csv": self.cutoffs,
            "curves.csv": self.curves,
            "bands.csv": self.bands,
        }
        if len(self.comparisons):
            tables["comparisons.csv"] = self.comparisons
        return write_files(folder, "fit", tables | self.figures(), source=self.path)

    def __repr__(self) -> str:
        first, (control, case) = self.table.iloc[0], self.labels
        controls, cases = counted(first.controls, "control"), counted(first.cases, "case")
        lines = [f"{self.source}: {controls} ({control}) and {cases} ({case}).", *self.notes]
        if first.dropped:
            lines.append(dropped_text(first.dropped))
        directions = dict(zip(self.table["score"], self.table["direction"], strict=True))
        for score, fits in self.table.groupby("score", sort=False):
            lines += ["", *score_lines(fits, self.cutoffs[self.cutoffs["score"] == score], directions)]
        if len(self.comparisons):
            lines += ["", *comparison_lines(self.comparisons, first.level)]
        return joined(lines)
