"""`simstudy.json`: what a results folder says about its last run. Reading it imports no user code."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simstudy.config.study import Label
from simstudy.errors import FolderError
from simstudy.plan.quantities import Quantity
from simstudy.store.files import replacing

FORMAT_VERSION = 2
INDEX = "simstudy.json"
SOLVE_FOLDER = "solve"
ROWS = "replications.parquet"
FITS = "fits.parquet"
CURVES = "curves.parquet"


@dataclass(frozen=True)
class CellRecord:
    """One cell of the design."""

    labels: dict[str, Label]
    """`scenario`, then the parameters and sizes that this cell has, as they stand in the rows."""
    replications: int
    truths: dict[str | None, dict[str, float]]
    """Fixed true values by estimand or vector, then by metric or "estimate"."""
    quantity: Quantity = field(default_factory=Quantity)
    truth_varies: bool = False
    """Whether each replication has its own truth. The rows then hold the true values."""
    capped: bool = False
    """Whether it reached `max_replications` short of the target precision."""


@dataclass(frozen=True)
class Note:
    """All of one estimator's failures, or warnings, for one reason. A fit counts once."""

    kind: str
    """"error" for a failed fit or estimand, "metric" or "measure" for a failed one, or "warning"."""
    estimator: str
    reason: str
    count: int
    replay: str
    """The command that shows the first of them again."""


@dataclass(frozen=True)
class Manifest:
    """The design of a run, the columns of its rows, and the settings that its summaries need."""

    name: str
    cells: list[CellRecord]
    parameters: list[str]
    sizes: list[str]
    estimators: list[str]
    metrics: list[str]
    fields: list[str] = field(default_factory=list)
    """Those of `FIELDS` and `BAND_FIELDS` that some estimator gave."""
    extras: dict[str, str] = field(default_factory=dict)
    """The type of each extra: bool, int, float or text."""
    estimands: dict[str, str] = field(default_factory=dict)
    """For each estimator of a number that names one, the metric that it estimates."""
    better: dict[str, str] = field(default_factory=dict)
    """For each metric that is ranked by its mean whatever its true value: "higher" or "lower"."""
    fit_metrics: list[str] = field(default_factory=list)
    """The metrics that have one value for the whole fit."""
    varying_metrics: list[str] = field(default_factory=list)
    """The metrics whose true value varies by replication, in the column `truth(NAME)`."""
    seed: int = 0
    level: float = 0.95
    alpha: list[float] = field(default_factory=list)
    null_value: float | dict[str, float] = 0.0
    null_when: dict[str, Any] = field(default_factory=dict)
    measures: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each of the user's own measures."""
    labels: dict[str, str] = field(default_factory=dict)
    """Names to print, by the name in the rows."""
    claims: Any = None
    """As the study wrote them."""
    row_labels: list[str] = field(default_factory=list)
    """The parameters that only label a design's rows."""
    aims: str | None = None
    descriptions: dict[str, dict[str, str]] = field(default_factory=dict)
    """The first paragraph of each docstring, by kind ("scenario", "estimator", …) and then by name."""
    cautions: list[str] = field(default_factory=list)
    """What a reader must know of how the rows were made, as sentences: code that does not repeat, for one."""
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
        return any(cell.quantity.kind in ("dict", "vector") for cell in self.cells)

    def null_value_of(self, estimand: str | None) -> float:
        """A vector's name stands for all its elements, and an estimand that is not named has 0."""
        if not isinstance(self.null_value, dict):
            return self.null_value
        return self.null_value.get(str(estimand), self.null_value.get(str(estimand).partition("[")[0], 0.0))

    def column(self, name: str) -> str:
        """The column that holds `truth` or a field. It gives way to a parameter of its name, such as `df`."""
        while name in self.parameters or name in self.sizes:
            name += "_"
        return name

    def to_json(self) -> dict[str, Any]:
        cells = [
            vars(cell) | {"truths": list(cell.truths.items()), "quantity": cell.quantity.to_json()}
            for cell in self.cells
        ]
        return vars(self) | {"cells": cells}


def truth_column(metric: str) -> str:
    return f"truth({metric})"


@dataclass
class Index:
    """The file that marks a folder as ours."""

    format: int = FORMAT_VERSION
    manifest: dict[str, Any] | None = None
    """As its format writes it. None until a run has published its rows, and while it replaces them."""
    notes: list[dict[str, Any]] = field(default_factory=list)
    files: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each step of publishing, the checksum of every file that it wrote."""
    finished: list[str] = field(default_factory=list)
    design: str = ""
    """A digest of all that the files depend on."""

    @classmethod
    def read(cls, folder: Path) -> "Index":
        """A damaged file reads as an index of nothing, since a run can make it all again."""
        try:
            stored = json.loads((folder / INDEX).read_bytes())
        except ValueError:
            return cls()
        if not isinstance(stored, dict) or not isinstance(version := stored.get("format"), int):
            raise FolderError(f"{folder / INDEX} is not an index of results. Choose another folder.")
        if version > FORMAT_VERSION:
            raise FolderError(
                f"{folder} has results format {version}, which is newer than this simstudy's "
                f"({FORMAT_VERSION}). Upgrade simstudy."
            )
        return cls(**stored) if stored.keys() == vars(cls()).keys() else cls()

    def write(self, folder: Path) -> None:
        with replacing(folder / INDEX) as temporary:
            temporary.write_text(json.dumps(vars(self)) + "\n", encoding="utf-8")

    def read_manifest(self) -> Manifest | None:
        """None if the run is unfinished, or the file damaged."""
        read_cell = _cell_of_format_1 if self.format == 1 else _cell
        fields: Any = self.manifest
        try:
            return Manifest(**fields | {"cells": list(map(read_cell, fields["cells"]))}) if fields else None
        except (KeyError, TypeError):
            return None


def _cell(stored: dict[str, Any]) -> CellRecord:
    fields: Any = stored | {
        "truths": dict(stored["truths"]),
        "quantity": Quantity.from_json(stored["quantity"]),
    }
    return CellRecord(**fields)


def _cell_of_format_1(stored: dict[str, Any]) -> CellRecord:
    """Format 1 has no vectors, and names a lone estimand ""."""
    truths = {name or None: values for name, values in stored["truths"].items()}
    entries = tuple(Quantity(name=name, start=start) for start, name in enumerate(truths))
    quantity = Quantity() if None in truths else Quantity("dict", entries=entries)
    return CellRecord(stored["labels"], stored["replications"], truths, quantity, capped=stored["capped"])
