"""How an estimator of a number tells a study what its true value is."""

from collections.abc import Callable
from typing import Any, TypeVar

Estimator = TypeVar("Estimator", bound=Callable[..., Any])


def estimates(metric: str, *, options: tuple[str, ...] = ()) -> Callable[[Estimator], Estimator]:
    """Mark an estimator whose true value is this metric of the true curve.

    `options` names those of the estimator's options that the metric takes too.
    """

    def mark(estimator: Estimator) -> Estimator:
        vars(estimator).update(estimand=metric, estimand_options=options)
        return estimator

    return mark
