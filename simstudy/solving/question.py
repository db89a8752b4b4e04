"""What a user asks of `solve`, checked before any work."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from simstudy.config.limits import MAX_REPLICATIONS, is_number, whole
from simstudy.errors import ConfigError

LEAST_BUDGET = 1000
SHARES = ("rejection", "coverage", "joint_coverage", "failure_rate")


@dataclass(frozen=True)
class Question:
    vary: str
    low: float
    high: float
    measure: str
    """With its estimand or metric and a dot before it, where the study has several."""
    target: float
    budget: int

    @classmethod
    def checked(cls, vary: Any, between: Any, target: Any, budget: Any) -> "Question":
        if not isinstance(vary, str):
            raise ConfigError(f"vary must be one name, such as 'n' or 'sizes'; got {vary!r}.")
        ends = list(between) if isinstance(between, Sequence) or hasattr(between, "tolist") else []
        if len(ends) != 2 or not all(map(_is_finite, ends)) or ends[0] >= ends[1]:
            raise ConfigError(
                f"between must be two numbers, the lower first, such as 10 and 1000; got {between!r}."
            )
        if not (isinstance(target, Mapping) and len(target) == 1 and all(map(_is_finite, target.values()))):
            raise ConfigError(
                f"target must be one measure with a number, such as rejection=0.8; got {target!r}."
            )
        ((measure, value),) = target.items()
        measure = re.sub(r"(^|\.)power$", r"\1rejection", str(measure))
        if measure.partition("(")[0].rpartition(".")[2] in SHARES and not 0 < value < 1:
            raise ConfigError(
                f"The target for {measure} must lie between 0 and 1, such as 0.8; got {value:g}."
            )
        budget = whole("budget", budget, LEAST_BUDGET, MAX_REPLICATIONS)
        return cls(vary, float(ends[0]), float(ends[1]), measure, float(value), budget)

    @property
    def varied(self) -> str:
        """What a value is called."""
        return "total" if self.vary == "sizes" else self.vary

    @property
    def file_stem(self) -> str:
        return re.sub(r"[^\w.-]+", "_", f"{self.varied}_for_{self.measure}_{self.target:g}")


def _is_finite(value: Any) -> bool:
    return is_number(value) and math.isfinite(value)
