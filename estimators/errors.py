"""The exception for a sample that an estimator cannot fit."""


class EstimationError(ValueError):
    """A sample from which the method gives no estimate. The message is the reason."""
