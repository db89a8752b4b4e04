"""What `screen` found, as text, figures and files."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from simstudy.errors import counted
from simstudy.roc.drawing import Vertices
from simstudy.roc.output import write_files
from simstudy.roc.p_values import p_text
from simstudy.roc.printing import aligned, dropped_text, figure_text, joined
from simstudy.roc.screening.plots import plot_errors, plot_features
from simstudy.roc.screening.prediction import Errors

PRINTED_FEATURES = 50


@dataclass(frozen=True, eq=False, repr=False)
class Screening:
    """`table` has a row for each feature, strongest evidence first; `skipped` has the other columns' reasons.

    Of the file's `rows`, `dropped` lack the target.
    """

    source: str
    path: Path | None
    target: str
    rows: int
    dropped: int
    table: pd.DataFrame
    skipped: dict[str, str]
    curves: dict[str, dict[str, Vertices]]
    prediction: Errors | None

    def figures(self) -> dict[str, Figure]:
        """The best features' curves as "screen", and a prediction's errors as "residuals"."""
        figures = {"screen": plot_features(self.curves, self.target)}
        return figures | ({"residuals": plot_errors(self.prediction)} if self.prediction else {})

    def write(self, folder: str | PathLike[str]) -> list[Path]:
        tables = {"screen.csv": self.table}
        if self.skipped:
            tables["skipped.csv"] = pd.DataFrame(self.skipped.items(), columns=["column", "reason"])
        if errors := self.prediction:
            row = {"prediction": errors.name, **errors.areas, "used": errors.used, "dropped": errors.dropped}
            tables["residuals.csv"] = pd.DataFrame([row])
        figures = {f"{name}.png": figure for name, figure in self.figures().items()}
        return write_files(folder, "screen", tables | figures, source=self.path)

    def __repr__(self) -> str:
        lines = [f"{self.source}: {counted(self.rows, 'row')}, target {self.target}."]
        lines += [dropped_text(self.dropped)] * bool(self.dropped)
        lines += ["", "Features, by the bridge test's evidence:", *self._ranking()]
        if self.skipped:
            lines += ["", "Skipped:", *(f"  {name}: {reason}" for name, reason in self.skipped.items())]
        return joined(lines + (_errors(self.prediction) if self.prediction else []))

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
        rest = len(self.table) - len(rows)
        return aligned(header, rows, sides="<>>>>>>>") + [f"  … and {rest:,} more"] * bool(rest)


def _errors(errors: Errors) -> list[str]:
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
