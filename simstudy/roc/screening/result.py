"""What `screen` found, as text, figures and files."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from estimators.regression.null_law import NullLaw
from simstudy.datafile.numbers import HOLDS_TEXT
from simstudy.errors import counted
from simstudy.roc.drawing import Vertices
from simstudy.roc.output import write_files
from simstudy.roc.p_values import p_text
from simstudy.roc.printing import aligned, dropped_text, figure_text, joined
from simstudy.roc.screening.features import critical_height
from simstudy.roc.screening.plots import plot_errors, plot_features
from simstudy.roc.screening.prediction import PredictionErrors

PRINTED_FEATURES = 50


@dataclass(frozen=True, eq=False, repr=False)
class Screening:
    """`table` has a row for each feature, strongest evidence first; `skipped` has the other columns' reasons.

    Of the file's `rows`, `dropped` lack the target. `curves` and `null_laws` are for the plotted features.
    """

    source: str
    path: Path | None
    notes: tuple[str, ...]
    target: str
    rows: int
    dropped: int
    table: pd.DataFrame
    skipped: dict[str, str]
    curves: dict[str, dict[str, Vertices]]
    null_laws: dict[str, NullLaw]
    prediction: PredictionErrors | None

    def figures(self) -> dict[str, Figure]:
        """The best features' curves as "screen", and a prediction's errors as "residuals"."""
        figures = {}
        if self.curves:
            figures["screen"] = plot_features(self.curves, self.critical_heights(), self.target)
        if self.prediction:
            figures["residuals"] = plot_errors(self.prediction)
        return figures

    def critical_heights(self) -> dict[str, float]:
        """For each plotted feature, the bridge's height beyond which its p-value is at most 0.05."""
        used = self.table.set_index("feature")["used"]
        return {
            name: critical_height(self.null_laws[name], curves["bridge"], used[name])
            for name, curves in self.curves.items()
        }

    def write(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the tables and figures in place of an earlier screening's.

        Parameters
        ----------
        folder : str or path
            It is made if it does not exist.

        Returns
        -------
        list of Path
            The files that were written.
        """
        tables = {"screen.csv": self.table}
        if self.skipped:
            tables["skipped.csv"] = pd.DataFrame(self.skipped.items(), columns=["column", "reason"])
        if errors := self.prediction:
            row = {"prediction": errors.name, **errors.areas, "used": errors.used, "dropped": errors.dropped}
            tables["residuals.csv"] = pd.DataFrame([row])
        return write_files(folder, "screen", tables | self.figures(), source=self.path)

    def __repr__(self) -> str:
        lines = [f"{self.source}: {counted(self.rows, 'row')}, target {self.target}.", *self.notes]
        if self.dropped:
            lines.append(dropped_text(self.dropped))
        if len(self.table):
            lines += ["", "Features, by the bridge test's evidence:", *self._ranking()]
        if self.skipped:
            lines += ["", "Skipped:", *(f"  {name}: {reason}" for name, reason in self.skipped.items())]
        if HOLDS_TEXT in self.skipped.values():
            lines.append("To rank ratings or two labels, list them from the lowest up: --order no,yes")
        if self.prediction:
            lines += _errors(self.prediction)
        return joined(lines)

    def _ranking(self) -> list[str]:
        header = ["feature", "ROC_r", "ROC_q", "CPA", "height", "p", "Holm's p", "rows dropped"]
        rows = [
            [
                row.feature,
                *map(figure_text, (row.roc_r, row.roc_q, row.cpa)),
                f"{row.height:.2f}",
                *map(p_text, (row.log10_p, row.log10_p_holm)),
                f"{row.dropped:,}",
            ]
            for row in self.table.head(PRINTED_FEATURES).itertuples()
        ]
        lines = aligned(header, rows, sides="<>>>>>>>")
        if rest := len(self.table) - len(rows):
            lines.append(f"  … and {rest:,} more")
        return lines


def _errors(errors: PredictionErrors) -> list[str]:
    rows = [
        [name, f"{errors.areas['rec' + suffix]:.5g}", f"{errors.areas['rroc' + suffix]:.5g}"]
        for name, suffix in ((errors.name, ""), ("the target's median", "_of_median"))
    ]
    bridge = "The residuals are all equal, so they have no bridge."
    if errors.bridge:
        height = errors.areas["height"]
        bridge = f"The residuals' bridge reaches {height:.2f}. Fitted residuals allow no p-value."
    return [
        "",
        f"Errors on {counted(errors.used, 'row')} ({errors.dropped:,} dropped); less is better:",
        *aligned(["prediction", "area over REC", "RROC area"], rows, sides="<>>"),
        bridge,
    ]
