"""Numbers read off a curve. Each estimates the same number of the true curve."""

from collections.abc import Callable
from typing import Any

from estimators.blocks import blockwise
from estimators.curves import as_curve


@blockwise
def auc(estimate: Callable[..., Any], truth: Any = None) -> Any:
    """The area under the curve."""
    return as_curve(estimate).auc


@blockwise
def partial_area(estimate: Callable[..., Any], truth: Any = None, *, fpr: float = 0.2) -> Any:
    """The area under the curve from 0 to the false positive rate `fpr`, not rescaled."""
    return as_curve(estimate).area(fpr)


@blockwise
def height(estimate: Callable[..., Any], truth: Any = None, *, fpr: float = 0.1) -> Any:
    """The true positive rate at the false positive rate `fpr`."""
    return as_curve(estimate)(fpr)
