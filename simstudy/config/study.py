"""A study as its author described it: checked, but with no code imported yet."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Size = int | tuple[int, ...] | dict[str, Any]
Label = str | int | float | bool

# What an estimator may return.
FIELDS = ("estimate", "se", "df", "lower", "upper", "p_value")
# What is kept of a curve's confidence band. The mean of each is the measure that it is named after.
BAND_FIELDS = ("band_joint_coverage", "band_coverage", "band_width")


@dataclass(frozen=True)
class Entry:
    """A scenario, estimator or metric, with options whose lists are not yet crossed."""

    target: Any
    """A built-in name, a dotted path, or the function or class itself."""
    name: str | None = None
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """Its name in the results, before any swept options."""
        if self.name is not None:
            return self.name
        if isinstance(self.target, str):
            return self.target.rpartition(".")[2]
        function = getattr(self.target, "func", self.target)
        return str(getattr(function, "__name__", type(function).__name__))


@dataclass(frozen=True)
class DesignRow:
    values: dict[str, Any]
    place: str | None
    """Where it was written, for messages."""


@dataclass(frozen=True)
class Backend:
    name: str = "joblib"
    address: str | None = None


@dataclass(frozen=True)
class Study:
    name: str
    output: Path
    seed: int
    replications: int
    scenarios: tuple[Entry, ...]
    shared_parameters: dict[str, Any]
    """Overrides such as `scenario.mu=1`, which go to each scenario that has the parameter."""
    sizes: tuple[Size, ...] | None
    design: tuple[DesignRow, ...]
    exclude: tuple[str, ...]
    estimators: tuple[Entry, ...]
    metrics: tuple[Entry, ...] | None
    measures: tuple[Entry, ...]
    claims: Any
    precision: float | dict[str, float] | None
    max_replications: int
    level: float
    alpha: tuple[float, ...]
    """Further levels of tests."""
    null_value: float | dict[str, float]
    null_when: dict[str, Any]
    """The values of the cells in which the null holds."""
    reference: str | None
    jobs: int | None
    backend: Backend
    timeout: float | None
    shard: tuple[int, int] | None
    """This job's part, counted from 1, and the number of parts."""
    reuse: tuple[str, ...]
    report: bool
    labels: dict[str, str]
    aims: str | None
    exhibits: str | None
    curves: str
    """The module that handles a truth and estimates that are curves."""
    code_folders: tuple[Path, ...]
    """Where the user's modules are looked for."""
