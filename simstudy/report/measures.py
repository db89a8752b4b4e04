"""What tables and plots need to know of a measure: its name, its kind and its target."""

from simstudy.plan.analysis import split_level
from simstudy.store.manifest import Manifest
from simstudy.summarise.outcomes import BAND

DIFFERENCE = "paired difference"
# What a table calls a rejection rate where the null holds, and where it does not.
TEST_ROLES = ("size", "power")
_COVERAGES = ("coverage", "joint_coverage", "coverage_of_attempts", "bias_eliminated_coverage")
_SHARES = (*_COVERAGES, "rejection", "size_adjusted_power", "failure_rate")
_SIGNED = ("bias", "relative_bias", "relative_se_error", "relative_precision", DIFFERENCE)
_NAMES = {
    "sd": "SD",
    "empirical_se": "empirical SE",
    "mse": "MSE",
    "rmse": "RMSE",
    "model_se": "model SE",
    "relative_se_error": "relative error of the SE (%)",
    "relative_precision": "relative precision (%)",
    "bias_eliminated_coverage": "bias-eliminated coverage",
    "rejection": "rejection rate",
    "size_adjusted_power": "size-adjusted power",
    "relative_bias": "relative bias (%)",
    "size": "type I error",
    "width": "interval width",
}


def measure_name(measure: str) -> str:
    """A measure as a reader would say it."""
    name, bracket, options = measure.partition("(")
    text = _NAMES.get(name, name.replace("_", " "))
    return f"{text} ({options.replace('alpha=', 'α = ')}" if bracket else text


def family(measure: str) -> str:
    """`rejection` for `rejection(alpha=0.01)`."""
    return measure.partition("(")[0]


def is_share(measure: str) -> bool:
    return family(measure) in _SHARES


def target(manifest: Manifest, metric: str, measure: str) -> float | None:
    """The value that a faultless estimator would have, if it is worth a line."""
    name, alpha = split_level(measure)
    if name == "rejection":
        return alpha or 1 - manifest.level
    # A vector's intervals make no promise to hold together, as a band does.
    if name in _COVERAGES and (name != "joint_coverage" or metric == BAND):
        return manifest.level
    return 0.0 if name in _SIGNED else None


def ideals(level: float) -> dict[str, float]:
    """Where each family is best. The ranking judges mean losses and RMSEs."""
    errors = dict.fromkeys(("bias", "relative_bias", "relative_se_error", "sd", "empirical_se"), 0.0)
    return errors | dict.fromkeys(("power", "size_adjusted_power"), 1.0) | dict.fromkeys(_COVERAGES, level)
