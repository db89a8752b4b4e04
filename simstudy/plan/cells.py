"""The cells of a design: each scenario's parameters crossed with the sample sizes."""

import hashlib
import inspect
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from simstudy.config import catalog
from simstudy.config.limits import MAX_CELLS, refuse_above
from simstudy.config.study import Entry, Label, Size, Study
from simstudy.config.validation import is_number
from simstudy.errors import ConfigError, describe, suggest
from simstudy.plan.blocks import Blocks
from simstudy.plan.fingerprint import Fingerprint, fingerprint
from simstudy.plan.loading import users_line
from simstudy.plan.options import Sweep, label, parameters_of, spelled
from simstudy.plan.origins import engine_release
from simstudy.plan.targets import builtin, resolved


@dataclass(frozen=True)
class Cell:
    name: str
    parameters: dict[str, Label]
    sizes: dict[str, int]
    scenario: Any
    options: dict[str, Any]
    """What the scenario was made from."""
    truths: dict[str, Any]
    """A number, a curve or None for each estimand; the one key is "" unless the truth is a dict."""
    key: str
    """A digest of the seed and the cell's content, never its code. It decides the data."""
    code: Fingerprint
    blockwise: bool
    blocks: Blocks
    strays: dict[str, Any] = field(default_factory=dict)
    """The generators other than `rng` that are seeded before a block is drawn."""

    @property
    def labels(self) -> dict[str, Label]:
        return {"scenario": self.name, **self.parameters, **self.sizes}

    def __str__(self) -> str:
        values = self.parameters | self.sizes
        return " ".join([self.name, *(f"{key}={spelled(value)}" for key, value in values.items())])


def make_cells(study: Study) -> tuple[Cell, ...]:
    entries = [_scenario(entry, study) for entry in study.scenarios]
    known = [name for entry in entries for name in parameters_of(entry.target)]
    for name in study.shared_parameters.keys() - set(known):
        raise ConfigError(f"The scenario has no parameter {name!r}. {suggest(name, known)}")
    sweeps = [Sweep(entry.label, entry.target, entry.options, MAX_CELLS) for entry in entries]
    sizes = [_size_combinations(entry, study.sizes) for entry in entries]
    refuse_above(
        MAX_CELLS, sum(sweep.count * len(each) for sweep, each in zip(sweeps, sizes, strict=True)), "cells"
    )
    cells: dict[str, Cell] = {}
    for entry, sweep, combinations in zip(entries, sweeps, sizes, strict=True):
        for cell in _cells(entry, sweep, combinations, study.seed):
            if cells.setdefault(cell.key, cell).code.digest != cell.code.digest:
                raise ConfigError(f"Two different scenarios are both {cell}. Give one a `name`.")
    return tuple(cells.values())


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


def _is_blockwise(scenario: Any) -> bool:
    return bool(getattr(scenario, "blockwise", False) or getattr(scenario.draw, "blockwise", False))


def _size_combinations(entry: Entry, sizes: Sequence[Size] | None) -> list[dict[str, int]]:
    arguments = {name: each for name, each in parameters_of(entry.target.draw).items() if name != "self"}
    if "rng" not in list(arguments)[:1]:
        raise ConfigError(f"{entry.label}.draw must take `rng` first: draw(self, rng, n).")
    del arguments["rng"]
    if _is_blockwise(entry.target) and arguments.pop("replications", None) is None:
        raise ConfigError(f"{entry.label}.draw is block-wise, so it must take `replications` after `rng`.")
    if sizes is None or not arguments:
        if any(argument.default is argument.empty for argument in arguments.values()):
            raise ConfigError(
                f"{entry.label} needs {' and '.join(arguments)}. Set sizes, such as sizes=20,50."
            )
        return [{name: argument.default for name, argument in arguments.items()}]
    # An argument whose default is not a count is an option of draw, which no size may overwrite.
    names = [
        name for name, each in arguments.items() if each.default is each.empty or type(each.default) is int
    ]
    combinations = []
    for size in sizes:
        values = (size,) * len(names) if isinstance(size, int) else size
        if len(values) != len(names):
            raise ConfigError(
                f"The size {list(values)} does not fit {entry.label}.draw, which takes {', '.join(names)}. "
                "Give one number, or one for each."
            )
        combinations.append(dict(zip(names, values, strict=True)))
    return combinations


def _cells(entry: Entry, sweep: Sweep, combinations: list[dict[str, int]], seed: int) -> Iterator[Cell]:
    accepted = parameters_of(entry.target)
    class_code = fingerprint(entry.target, engine_release())
    for options in sweep:
        try:
            scenario = entry.target(**options)
            truth = truth_of(scenario)
        except Exception as error:
            given = ", ".join(f"{name}={spelled(value)}" for name, value in options.items())
            reason = str(error) if isinstance(error, ValueError) else describe(error) + users_line(error)
            raise ConfigError(f"Scenario {entry.label}({given}): {reason}") from None
        values = _values(scenario, accepted, options)
        plain = all(is_number(value) for value in values.values())
        code = class_code if plain else fingerprint(entry.target, engine_release(), _without_numbers(values))
        parameters = {name: label(value) for name, value in values.items()}
        truths = checked_truths(entry.label, truth)
        content = sorted((name, spelled(value)) for name, value in values.items())
        for sizes in combinations:
            identity = json.dumps([seed, entry.label, content, sizes], sort_keys=True, default=spelled)
            yield Cell(
                name=entry.label,
                parameters=parameters,
                sizes=sizes,
                scenario=scenario,
                options=options,
                truths=truths,
                key=hashlib.sha256(identity.encode()).hexdigest()[:32],
                code=code,
                blockwise=_is_blockwise(scenario),
                blocks=Blocks.for_sample_size(sum(filter(is_number, sizes.values()))),
            )


def truth_of(scenario: Any) -> Any:
    # hasattr() would hide an AttributeError inside the property.
    return scenario.truth if "truth" in dir(scenario) else None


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


def _without_numbers(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if not is_number(value)}


def checked_truths(name: str, truth: Any) -> dict[str, Any]:
    truths = {str(key): value for key, value in truth.items()} if isinstance(truth, Mapping) else {"": truth}
    for estimand, value in truths.items():
        if inspect.ismethod(value) and not parameters_of(value):
            raise ConfigError(f"{name}.truth is a method. Put @property above it.")
        if value is None or callable(value):
            continue
        if np.ndim(value) != 0 or np.asarray(value).dtype.kind not in "fiub" or not np.isfinite(value):
            raise ConfigError(
                f"{name}.truth must be a finite number, a function of t, or a dict of them; got {value!r}."
            )
        truths[estimand] = float(value)
    return truths or {"": None}
