"""A finished search as a user reads it: a verdict, the size to use, and a sentence."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simstudy.config.study import Label
from simstudy.plan.options import spelled
from simstudy.solving.candidates import Series
from simstudy.solving.crossing import locate
from simstudy.solving.question import Question
from simstudy.solving.search import Search
from simstudy.solving.verdict import Verdict, judge

# Fewer failures than this, near the answer, are not worth a sentence.
FEW_FAILURES = 0.001
MOST_CROSSINGS = 4


@dataclass(frozen=True)
class Answer:
    question: Question
    labels: dict[str, Label]
    """The cell's other columns."""
    estimator: str
    series: Series
    search: Search
    error: str | None
    """Why the first of the estimator's failures failed."""

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.search.axis, self.search.points())

    @property
    def use(self) -> int | None:
        """The first whole value past the crossing, or past all of a jagged curve's crossings."""
        return self._whole[0] if self._whole else None

    @property
    def note(self) -> str:
        return " ".join(filter(None, [self._finding(), self._advice(), self._failures()]))

    @property
    def _whole(self) -> tuple[int, dict] | None:
        past = {"found": self.verdict.value, "jagged": self.verdict.upper}.get(self.verdict.status)
        return self.series.next_whole(past) if past is not None and self.series.is_whole else None

    def _finding(self) -> str:
        verdict, measure, varied = self.verdict, self.question.measure, self.question.varied
        target = f"{self.question.target:g}"
        if verdict.status == "found":
            # To the second digit of the interval's half-width.
            half = max((verdict.upper - verdict.lower) / 2, 1e-6 * abs(verdict.value), 1e-12)
            digits = max(0, 1 - math.floor(math.log10(half)))
            value, lower, upper = (
                f"{each:,.{digits}f}" for each in (verdict.value, verdict.lower, verdict.upper)
            )
            return f"{measure} is {target} at {varied} = {value} (95% interval {lower} to {upper})."
        if verdict.status == "jagged":
            return (
                f"{measure} moves in teeth or steps, and may cross {target} several times as {varied} goes "
                f"from {_number(verdict.lower)} to {_number(verdict.upper)}."
            )
        if verdict.status == "several crossings":
            places = [f"between {_number(low)} and {_number(high)}" for low, high in verdict.crossings]
            listed = ", ".join(places[:MOST_CROSSINGS]) + (", …" if places[MOST_CROSSINGS:] else "")
            return (
                f"{measure} crosses {target} more than once: with {varied} {listed}. Narrow the range to one."
            )
        if verdict.status == "not measured":
            return f"It gives no {measure}."
        points = self.search.points()
        values = self.search.axis.values[points.indices]
        if verdict.status == "undecided":
            return (
                f"Whether {measure} crosses {target} once is not settled: it is too near that target. "
                "Widen the range, or raise the budget."
            )
        nearest = np.argmin(np.abs(points.measured - points.target) + 2 * points.mcse)
        return (
            f"{measure} stays {verdict.status} {target} as {varied} goes from {_number(values[0])} to "
            f"{_number(values[-1])}. It is nearest, about {points.measured[nearest]:.2g}, at "
            f"{_number(values[nearest])}. Try another range."
        )

    def _advice(self) -> str:
        if not self._whole:
            return ""
        value, sizes = self._whole
        parts = ", ".join(f"{name} = {spelled(size)}" for name, size in sizes.items())
        return f"Use {value:,}{f' ({parts})' if len(sizes) > 1 else ''}."

    def _failures(self) -> str:
        if self.error is None:
            return ""
        if self.verdict.status == "not measured":
            return f"It fails with: {self.error}"
        # Failures far from the answer, as at a size of 1, have no bearing on it.
        points = self.search.points()
        crossing = locate(points)
        near = ~crossing.is_far(points) if crossing else np.ones(len(points.used), bool)
        attempted = sum(self.search.counts[index] for index in points.indices[near])
        failed = attempted - points.used[near].sum()
        if failed <= FEW_FAILURES * attempted:
            return ""
        return f"{failed / attempted:.1%} of the fits failed and are left out, such as: {self.error}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
