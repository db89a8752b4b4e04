"""What a results folder says about its last run. Plain data: reading it imports no user code."""

from dataclasses import dataclass, field
from typing import Any

from simstudy.config.study import Label

FORMAT_VERSION = 1


@dataclass(frozen=True)
class CellRecord:
    """One cell of the design."""

    labels: dict[str, Label]
    """`scenario`, then the parameters and sizes that this cell has, as they stand in the rows."""
    replications: int
    truths: dict[str, dict[str, float]]
    """True values by estimand ("" unless the truth is a dict), then by metric or "estimate"."""
    capped: bool = False
    """Whether it reached `max_replications` short of the target precision."""


@dataclass(frozen=True)
class Note:
    """All of one estimator's failures, or warnings, for one reason."""

    kind: str
    """Either "error" or "warning"."""
    estimator: str
    reason: str
    count: int
    replay: str
    """The command that shows the first of them again."""


@dataclass(frozen=True)
class Manifest:
    """The design of a run, and the settings that its summaries need."""

    name: str
    cells: list[CellRecord]
    parameters: list[str]
    sizes: list[str]
    estimators: list[str]
    metrics: list[str]
    fields: list[str]
    """Those of estimate, se, lower, upper and p_value that some estimator returned."""
    estimands: dict[str, str] = field(default_factory=dict)
    """For each estimator of a number that names one, the metric that it estimates."""
    seed: int = 0
    level: float = 0.95
    null_value: float = 0.0
    reference: str | None = None
    precision: float | dict[str, float] | None = None
    exhibits: str | None = None
    """The built-in study whose own claims, figures or tables go with this run."""
    command: str = ""
    config: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    fingerprints: list[str] = field(default_factory=list)
    """Of the code of every scenario, estimator and metric."""
    code_folders: list[str] = field(default_factory=list)
    """Where the user's modules were, relative to the results folder."""

    @property
    def cell_columns(self) -> list[str]:
        return ["scenario", *self.parameters, *self.sizes]

    @property
    def has_estimand_column(self) -> bool:
        return any(estimand for cell in self.cells for estimand in cell.truths)
