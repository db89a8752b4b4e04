"""A study as its author described it: checked, but with no code imported yet."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Size = int | tuple[int, ...]
Label = str | int | float | bool

# What an estimator may return.
FIELDS = ("estimate", "se", "lower", "upper", "p_value")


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
    estimators: tuple[Entry, ...]
    metrics: tuple[Entry, ...] | None
    precision: float | dict[str, float] | None
    max_replications: int
    level: float
    null_value: float
    reference: str | None
    jobs: int | None
    backend: Backend
    report: bool
    exhibits: str | None
    code_folders: tuple[Path, ...]
    """Where the user's modules are looked for."""
