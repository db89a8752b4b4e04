"""What `fit` found, as text, figures and files."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from simstudy.errors import counted
from simstudy.roc.drawing import Vertices
from simstudy.roc.fitting.plots import plot_fits, plot_scores
from simstudy.roc.output import write_files
from simstudy.roc.p_values import p_text
from simstudy.roc.printing import aligned, dropped_text, figure_text, interval_text, joined

PRINTED_CUTOFFS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """`table` has a row for each score and estimator, `cutoffs` for each of Youden's cut-offs, and
    `comparisons` for each pair of scores. `curves[score][estimator]` is (fpr, tpr), thinned for drawing.
    """

    source: str
    path: Path | None
    notes: tuple[str, ...]
    labels: tuple[str, str]
    table: pd.DataFrame
    cutoffs: pd.DataFrame
    comparisons: pd.DataFrame
    curves: dict[str, dict[str, Vertices]]

    def figures(self) -> dict[str, Figure]:
        """Each score's fits as "fit", and several scores' empirical curves as "scores"."""
        figures = {"fit": plot_fits(self.table, self.cutoffs, self.curves)}
        return figures | ({"scores": plot_scores(self.table, self.curves)} if len(self.curves) > 1 else {})

    def write(self, folder: str | PathLike[str]) -> list[Path]:
        tables = {"fit.csv": self.table, "cutoffs.csv": self.cutoffs}
        if len(self.comparisons):
            tables["comparisons.csv"] = self.comparisons
        figures = {f"{name}.png": figure for name, figure in self.figures().items()}
        return write_files(folder, "fit", tables | figures, source=self.path)

    def __repr__(self) -> str:
        first, (control, case) = self.table.iloc[0], self.labels
        sizes = (
            f"{counted(first.controls, 'control')} ({control}) and {counted(first.cases, 'case')} ({case})"
        )
        lines = [
            f"{self.source}: {sizes}.",
            *self.notes,
            *[dropped_text(first.dropped)] * bool(first.dropped),
        ]
        interval = f"{100 * first.level:g}% interval"
        for score, rows in self.table.groupby("score", sort=False):
            empirical, *smooth = rows.itertuples()
            lines += [
                "",
                *_headline(empirical, interval),
                *_cutoffs(self.cutoffs[self.cutoffs["score"] == score]),
            ]
            if smooth:
                header = ["estimator", "AUC", interval, ""]
                lines += ["", *aligned(header, map(_smooth, smooth), sides="<<<<")]
        if len(self.comparisons):
            header = ["scores", "difference", interval, "z", "p", "Holm's p", ""]
            pairs = aligned(header, map(_pair, self.comparisons.itertuples()), sides="<>>>>><")
            lines += ["", "Paired DeLong tests of the empirical AUCs:", *pairs]
        return joined(lines)


def _headline(row: Any, interval: str) -> list[str]:
    ends = interval_text(row.lower, row.upper)
    details = "; ".join(filter(None, [ends and f"{interval} {ends}", pd.notna(row.note) and row.note]))
    lines = [f"{row.score}: empirical AUC {row.auc:.4f} ({details})"]
    if row.auc < 0.5:
        other = "lower" if row.direction == "higher" else "higher"
        lines.append(f"  The AUC is below ½. If {other} scores point to cases, give --direction {other}.")
    return [*lines, f"  Area up to FPR {row.max_fpr:g}: {row.partial_area:.4f}"]


def _cutoffs(cutoffs: pd.DataFrame) -> list[str]:
    if cutoffs.empty:
        return ["  No cut-off has a Youden index above 0."]
    tie = f", at {len(cutoffs):,} cut-offs that tie" * (len(cutoffs) > 1)
    lines = [f"  Youden's index is {cutoffs['youden'].iloc[0]:.4f}{tie}:"]
    for row in cutoffs.head(PRINTED_CUTOFFS).itertuples():
        midpoint = f" (midpoint {row.midpoint:.12g})" if pd.notna(row.midpoint) else ""
        rule = f"{row.score} {row.rule} {str(row.cutoff).removesuffix('.0')}{midpoint}"
        lines.append(f"    {rule}: sensitivity {row.sensitivity:.4f}, specificity {row.specificity:.4f}")
    rest = len(cutoffs) - PRINTED_CUTOFFS
    return lines + [f"    … and {rest:,} more"] * (rest > 0)


def _smooth(row: Any) -> list[str]:
    if pd.notna(row.error):
        return [row.estimator, "", "", f"cannot fit: {row.error}"]
    poor = f"poor fit: {row.distance:.3f} from the empirical curve; sampling explains {row.tolerance:.3f}"
    remarks = "; ".join(filter(None, [row.poor_fit and poor, pd.notna(row.note) and row.note]))
    return [row.estimator, figure_text(row.auc), interval_text(row.lower, row.upper), remarks]


def _pair(row: Any) -> list[str]:
    return [
        f"{row.score} - {row.versus}",
        figure_text(row.difference),
        interval_text(row.lower, row.upper),
        "" if pd.isna(row.z) else f"{row.z:.2f}",
        p_text(row.log10_p),
        p_text(row.log10_p_holm),
        "the sample gives no standard error" if pd.isna(row.se) else "",
    ]
