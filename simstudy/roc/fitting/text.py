"""The lines that `fit` prints."""

from typing import Any

import pandas as pd

from simstudy.roc.p_values import p_text
from simstudy.roc.printing import aligned, figure_text, interval_text

PRINTED_CUTOFFS = 5
OTHER_RATE = {"specificity": "sensitivity", "sensitivity": "specificity"}


def score_lines(fits: pd.DataFrame, cutoffs: pd.DataFrame, directions: dict[str, str]) -> list[str]:
    """One score's AUC, its cut-offs and its smooth fits. `directions` are those of all the scores."""
    empirical, *smooth = fits.itertuples()
    by_youden = cutoffs["criterion"] == "youden"
    lines = [*_headline(empirical, directions), *_youden(cutoffs[by_youden])]
    for row in cutoffs[~by_youden].itertuples():
        reading = _rate(row, "at_target")
        lines.append(
            f"  At a {row.criterion} of {row.target:g}, the {OTHER_RATE[row.criterion]} is {reading}:"
        )
        lines += _cutoff(row)
    if smooth:
        lines += ["", *aligned(["smooth fit", "AUC", ""], map(_smooth, smooth), sides="<<<")]
    return lines


def comparison_lines(comparisons: pd.DataFrame, level: float) -> list[str]:
    header = ["scores", "difference", _interval_name(level), "z", "p", "Holm's p", ""]
    pairs = aligned(header, map(_pair, comparisons.itertuples()), sides="<>>>>><")
    return ["Paired DeLong tests of the empirical AUCs:", *pairs]


def _interval_name(level: float) -> str:
    return f"{100 * level:g}% interval"


def _headline(row: Any, directions: dict[str, str]) -> list[str]:
    details = []
    if pd.notna(row.lower):
        details.append(f"{_interval_name(row.level)} {interval_text(row.lower, row.upper)}")
    if pd.notna(row.note):
        details.append(row.note)
    lines = [f"{row.score}: empirical AUC {row.auc:.4f} ({'; '.join(details)})"]
    if row.auc < 0.5:
        other = "lower" if row.direction == "higher" else "higher"
        options = " ".join(f"--direction {each}" for each in (directions | {row.score: other}).values())
        lines.append(f"  The AUC is below ½. If {other} scores point to cases, give {options}.")
    return [*lines, f"  Area up to FPR {row.max_fpr:g}: {row.partial_area:.4f}"]


def _youden(cutoffs: pd.DataFrame) -> list[str]:
    if cutoffs.empty:
        return ["  No cut-off has a Youden index above 0."]
    first = cutoffs.iloc[0]
    tie = f", at {len(cutoffs):,} cut-offs that tie" if len(cutoffs) > 1 else ""
    lines = [
        f"  Youden's index is {first.youden:.4f} ({first.youden_corrected:.4f} corrected for optimism){tie}:"
    ]
    for row in cutoffs.head(PRINTED_CUTOFFS).itertuples():
        lines += _cutoff(row)
    if len(cutoffs) > PRINTED_CUTOFFS:
        lines.append(f"    … and {len(cutoffs) - PRINTED_CUTOFFS:,} more")
    return lines


def _cutoff(row: Any) -> list[str]:
    if pd.isna(row.cutoff):
        return ["    No cut-off that finds a case is that specific."]
    midpoint = f" (midpoint {row.midpoint:.12g})" if pd.notna(row.midpoint) else ""
    return [
        f"    {row.score} {row.rule} {str(row.cutoff).removesuffix('.0')}{midpoint}",
        f"      sensitivity {_rate(row, 'sensitivity')}, specificity {_rate(row, 'specificity')}",
    ]


def _rate(row: Any, column: str) -> str:
    value, lower, upper = (getattr(row, column + suffix) for suffix in ("", "_lower", "_upper"))
    return f"{value:.4f} ({interval_text(lower, upper)})"


def _smooth(row: Any) -> list[str]:
    if pd.notna(row.error):
        return [row.estimator, "", f"cannot fit: {row.error}"]
    remarks = []
    if pd.notna(row.lower):
        remarks.append(f"{_interval_name(row.level)} {interval_text(row.lower, row.upper)}")
    if row.poor_fit:
        remarks.append(
            f"poor fit: {row.distance:.3f} from the empirical curve; sampling explains {row.tolerance:.3f}"
        )
    return [row.estimator, figure_text(row.auc), "; ".join(remarks)]


def _pair(row: Any) -> list[str]:
    remark = ""
    if pd.isna(row.se):
        remark = "the sample gives no standard error"
    elif row.se == 0:
        remark = "exact, as DeLong's standard error is 0"
    return [
        f"{row.score} - {row.versus}",
        figure_text(row.difference),
        interval_text(row.lower, row.upper),
        "" if pd.isna(row.z) else f"{row.z:.2f}",
        p_text(row.log10_p),
        p_text(row.log10_p_holm),
        remark,
    ]
