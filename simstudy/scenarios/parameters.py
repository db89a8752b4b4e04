"""Checking scenarios' parameters, and finding the one that sets two groups apart from the AUC."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

FURTHEST = 1e15


def settle(scenario: Any, name: str, default: float, *, positive: bool = False) -> None:
    """Check that a scenario has the field `name` or `true_auc`, not both. With neither, set the default."""
    value = getattr(scenario, name)
    if scenario.true_auc is not None:
        if value is not None:
            raise ValueError(f"give either {name} or true_auc, not both; ~scenario.{name} drops {name}")
        require_between("true_auc", scenario.true_auc, 0, 1, "above 0 and below 1")
    elif value is None:
        object.__setattr__(scenario, name, default)
    elif positive:
        require_positive(name, value)
    else:
        require_finite(name, value)


def shift_for(true_auc: float, auc_at: Callable[[float], float], unit: float = 1.0) -> float:
    """The shift of the cases that gives this AUC. `unit` is the scores' rough spread."""
    from scipy.optimize import brentq

    direction = 1.0 if auc_at(0.0) < true_auc else -1.0
    near, far = 0.0, direction * unit
    while direction * (auc_at(far) - true_auc) < 0:
        if abs(far) > FURTHEST * unit:
            raise ValueError(f"no shift of the cases gives true_auc={true_auc}; choose one nearer 0.5")
        near, far = far, 4 * far
    return brentq(lambda shift: auc_at(shift) - true_auc, near, far, xtol=1e-12 * unit)


def require_positive(name: str, value: object) -> None:
    require_between(name, value, 0, math.inf, "a positive number")


def require_finite(name: str, value: object) -> None:
    require_between(name, value, -math.inf, math.inf, "a finite number")


def require_between(name: str, value: object, low: float, high: float, rule: str) -> None:
    """Refuse a parameter that is not a number strictly between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        raise ValueError(f"{name} must be {rule}, got {value!r}")
