"""The cells of a design: each row with its scenario made, and its truth and code known."""

import hashlib
import inspect
import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from simstudy.config import catalog
from simstudy.config.limits import is_number
from simstudy.config.study import Entry, Label, Study
from simstudy.errors import ConfigError, describe, suggest
from simstudy.plan.blocks import Blocks
from simstudy.plan.code_versions import engine_release
from simstudy.plan.design import Design, Row, at_place, make_rows
from simstudy.plan.fingerprint import Fingerprint, draw_fingerprint, fingerprint
from simstudy.plan.loading import builtin, resolved, users_line
from simstudy.plan.options import label, parameters_of, spelled
from simstudy.plan.quantities import Quantity, read_grid, read_truth
from simstudy.plan.sizes import is_blockwise


@dataclass(frozen=True)
class Cell:
    name: str
    parameters: dict[str, Label]
    """The scenario's, and the further columns of its row of the design."""
    sizes: dict[str, Any]
    scenario: Any
    options: dict[str, Any]
    """What the scenario was made from."""
    quantity: Quantity
    """The form of the scenario's `truth`. A `Draw` may bring another."""
    truth: tuple[Any, ...]
    """A number, an array, a curve or None for each of the quantity's parts."""
    grid: tuple[float, ...] | None
    curves: str
    """The module that handles curves."""
    key: str
    """A digest of the seed and the cell's content, never its code. It decides the data."""
    code: Fingerprint
    """Of the whole scenario."""
    draw_code: Fingerprint
    """Of the scenario without its truth."""
    blockwise: bool
    blocks: Blocks

    @property
    def labels(self) -> dict[str, Label]:
        return {
            "scenario": self.name,
            **self.parameters,
            **{name: label(size) for name, size in self.sizes.items()},
        }

    def __str__(self) -> str:
        values = self.parameters | self.sizes
        return " ".join([self.name, *(f"{key}={spelled(value)}" for key, value in values.items())])


def make_cells(study: Study, design: Design = make_rows) -> tuple[Cell, ...]:
    entries = [_scenario(entry, study) for entry in study.scenarios]
    known = [name for entry in entries for name in parameters_of(entry.target)]
    for name in study.shared_parameters.keys() - set(known):
        raise ConfigError(f"The scenario has no parameter {name!r}. {suggest(name, known)}")
    cells: dict[str, tuple[Cell, Row]] = {}
    class_codes = {entry.target: _fingerprints(entry.target) for entry in entries}
    # Rows that differ only in size share their scenario.
    for _, group in itertools.groupby(design(entries, study), key=lambda row: id(row.options)):
        rows = list(group)
        for cell, row in zip(_cells(rows, class_codes[rows[0].scenario.target], study), rows, strict=True):
            first, first_row = cells.setdefault(cell.key, (cell, row))
            if first.code.digest != cell.code.digest:
                raise ConfigError(f"Two different scenarios are both {cell}. Give one a `name`.")
            if first_row.place != row.place:
                raise at_place(
                    row.place, f"it gives the same cell as {_lowered(first_row.place)}, {first}. Remove one."
                )
            if first.labels.keys() == cell.labels.keys() and first_row.labels != row.labels:
                raise ConfigError(
                    f"{first} and {cell} have the same sizes, and so the same data. Remove one."
                )
    return tuple(cell for cell, _ in cells.values())


def _lowered(place: str | None) -> str:
    return str(place).replace("Row", "row", 1)


def _scenario(entry: Entry, study: Study) -> Entry:
    named = entry.name is not None
    unnamed_path = not named and (not isinstance(entry.target, str) or "." in entry.target)
    entry = resolved(
        "scenario", replace(entry, options=entry.options | shared_with(entry, study)), study.code_folders
    )
    if not (inspect.isclass(entry.target) and callable(getattr(entry.target, "draw", None))):
        raise ConfigError(
            f"{entry.label} is not a scenario. Write a dataclass with a draw(self, rng, n) method."
        )
    if named and "name" in parameters_of(entry.target):
        raise ConfigError(
            f"`name` labels a scenario, so it cannot set {entry.target.__name__}.name. Rename the field."
        )
    if unnamed_path and entry.target.__module__.startswith("simstudy."):
        # A built-in scenario is the same cell whether it is given by name or as its class.
        matches = (name for name in catalog.names("scenario") if builtin("scenario", name)[0] is entry.target)
        entry = replace(entry, name=next(matches, entry.name))
    return entry


def shared_with(entry: Entry, study: Study) -> dict[str, Any]:
    """Those of the `scenario.NAME=` overrides that this scenario takes, and has no value of its own for."""
    accepted = parameters_of(resolved("scenario", entry, study.code_folders).target).keys() - entry.options
    return {name: value for name, value in study.shared_parameters.items() if name in accepted}


def _cells(rows: list[Row], class_codes: tuple[Fingerprint, Fingerprint], study: Study) -> Iterator[Cell]:
    """The cells of rows that have the same scenario and options."""
    entry, options = rows[0].scenario, rows[0].options
    try:
        scenario = entry.target(**options)
        grid = read_grid(attribute_of(scenario, "grid"))
        quantity, truth = read_truth(attribute_of(scenario, "truth"), grid, study.curves)
    except Exception as error:
        given = ", ".join(f"{name}={spelled(label(value))}" for name, value in options.items())
        reason = str(error) if isinstance(error, ValueError) else describe(error) + users_line(error)
        raise at_place(rows[0].place, f"Scenario {entry.label}({given}): {reason}") from None
    values = _values(scenario, parameters_of(entry.target), options)
    objects = {name: value for name, value in values.items() if not is_number(value)}
    code, draw_code = _fingerprints(entry.target, objects) if objects else class_codes
    content = sorted((name, spelled(value)) for name, value in values.items())
    blockwise, max_rows = is_blockwise(entry.target), getattr(entry.target.draw, "max_rows", None)
    parameters = {name: label(value) for name, value in values.items()}
    for row in rows:
        identity = json.dumps([study.seed, entry.label, content, row.sizes], sort_keys=True, default=spelled)
        size = sum(filter(is_number, row.sizes.values()))
        yield Cell(
            name=entry.label,
            parameters=parameters | {name: label(value) for name, value in row.labels.items()},
            sizes=row.sizes,
            scenario=scenario,
            options=options,
            quantity=quantity,
            truth=truth,
            grid=grid,
            curves=study.curves,
            key=hashlib.sha256(identity.encode()).hexdigest()[:32],
            code=code,
            draw_code=draw_code,
            blockwise=blockwise,
            blocks=Blocks.for_sample_size(size, gradual=not blockwise).at_most(max_rows),
        )


def _fingerprints(scenario: type, *values: Any) -> tuple[Fingerprint, Fingerprint]:
    whole = fingerprint(scenario, engine_release(), *values)
    return whole, draw_fingerprint(scenario, engine_release(), *values)


def attribute_of(scenario: Any, name: str) -> Any:
    # getattr() with a default would hide an AttributeError inside a property.
    value = getattr(scenario, name) if name in dir(scenario) else None
    if inspect.ismethod(value) and not parameters_of(value):
        raise ValueError(f"its {name} is a method. Put @property above it.")
    return value


def _values(
    scenario: Any, accepted: Mapping[str, inspect.Parameter], options: dict[str, Any]
) -> dict[str, Any]:
    """The parameters as they were given, since the scenario may not keep them; or else as it settled them."""
    values = {name: _default(scenario, parameter) for name, parameter in accepted.items()}
    for name, value in options.items():
        values[name] = getattr(scenario, name, None) if value is None else value
    return {name: value for name, value in values.items() if value is not None}


def _default(scenario: Any, parameter: inspect.Parameter) -> Any:
    if isinstance(parameter.default, str | int | float | tuple):
        return parameter.default
    return getattr(
        scenario, parameter.name, None if parameter.default is parameter.empty else parameter.default
    )
