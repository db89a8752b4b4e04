"""Any two of SciPy's continuous distributions."""

import difflib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from estimators import Curve, blockwise
from simstudy.scenarios.continuous import curve_of
from simstudy.scenarios.parameters import require_finite, require_positive, settle, shift_for


@dataclass(frozen=True)
class Distributions:
    """Controls and cases from any continuous distributions of scipy.stats, by name.

    The controls have location 0 and scale 1, and the cases `loc` and `scale`. Without `cases`, the cases
    follow the controls' distribution, and without `case_shape` they then have its shape too.
    Give `loc` (1 by default) or `true_auc`.
    """

    controls: str = "logistic"
    control_shape: float | tuple[float, ...] | None = None
    cases: str | None = None
    case_shape: float | tuple[float, ...] | None = None
    loc: float | None = None
    scale: float = 1.0
    true_auc: float | None = None

    def __post_init__(self) -> None:
        require_positive("scale", self.scale)
        settle(self, "loc", 1.0)
        controls, rates = self._laws[0], np.array([0.01, 0.5, 0.99])
        # SciPy's numerical quantiles can be wrong without a word, and the true curve rests on them.
        if not np.allclose(controls.sf(controls.isf(rates)), rates, rtol=0, atol=1e-6):
            raise ValueError(
                f"SciPy's quantiles of {self.controls} are too inexact for a true curve; "
                "choose other controls or another control_shape"
            )

    @property
    def truth(self) -> Curve:
        return self._curve(self._shift)

    @blockwise
    def draw(
        self, rng: np.random.Generator, replications: int, m: int, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        controls, cases = self._laws
        return controls.rvs((replications, m), rng), cases.rvs(
            (replications, n), rng
        ) * self.scale + self._shift

    @cached_property
    def _laws(self) -> tuple[Any, Any]:
        """The two distributions, before the cases are scaled and shifted."""
        inherits = self.case_shape is None and self.cases in (None, self.controls)
        case_shape = self.control_shape if inherits else self.case_shape
        cases = self.controls if self.cases is None else self.cases
        return (
            _law("controls", self.controls, "control_shape", self.control_shape),
            _law("cases", cases, "case_shape", case_shape),
        )

    @cached_property
    def _shift(self) -> float:
        if self.true_auc is None:
            return self.loc or 0.0
        controls, cases = (law.isf(0.25) - law.isf(0.75) for law in self._laws)
        return shift_for(
            self.true_auc, lambda shift: self._curve(shift).auc, max(controls, cases * self.scale)
        )

    def _curve(self, shift: float) -> Curve:
        controls, cases = self._laws
        return curve_of(controls.isf, lambda score: cases.sf((score - shift) / self.scale).clip(0, 1))


def _law(field: str, name: str, shape_field: str, shape: Any) -> Any:
    from scipy import stats

    families = {key: value for key, value in vars(stats).items() if isinstance(value, stats.rv_continuous)}
    if name not in families:
        near = difflib.get_close_matches(str(name).lower(), families, n=3)
        hint = f"did you mean {' or '.join(near)}?" if near else "examples are norm, t and weibull_min"
        raise ValueError(f"{field} must name a continuous distribution of scipy.stats, got {name!r}; {hint}")
    family = families[name]
    values = () if shape is None else tuple(shape) if isinstance(shape, tuple | list) else (shape,)
    if len(values) != family.numargs:
        rule = f"[{family.shapes}]" if family.numargs else "left out"
        raise ValueError(f"{shape_field} must be {rule} for {name}, got {list(values)}")
    for value in values:
        require_finite(f"each value of {shape_field}", value)
    law = family(*values)
    if np.isnan(law.support()).any():
        raise ValueError(
            f"{shape_field} must be a valid [{family.shapes}] for scipy.stats.{name}, got {list(values)}"
        )
    return law
