"""The one way in which an estimator fails."""


class EstimationError(ValueError):
    """A sample from which the method gives no estimate. The message is the reason."""
