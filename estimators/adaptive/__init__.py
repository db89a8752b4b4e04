"""The adaptive estimator `auto`."""

from estimators.adaptive.average import auto

__all__ = ["auto"]
