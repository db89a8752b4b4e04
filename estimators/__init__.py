"""ROC curve estimators: arrays in, curves out."""

from estimators.blocks import blockwise

__all__ = ["blockwise"]
