"""The sample sizes of a cell, from its row of the design and an entry of `sizes`."""

import inspect
from collections.abc import Mapping
from typing import Any

from simstudy.config.limits import MAX_SAMPLE_SIZE, is_number, whole
from simstudy.config.study import Entry, Size
from simstudy.errors import ConfigError, suggest
from simstudy.plan.options import parameters_of

# Columns that set the sizes of two groups, the second being the cases.
TOTAL, PREVALENCE = "total", "prevalence"


def is_blockwise(scenario: Any) -> bool:
    return bool(getattr(scenario, "blockwise", False) or getattr(scenario.draw, "blockwise", False))


def size_arguments(scenario: Entry) -> dict[str, inspect.Parameter]:
    """The arguments of `draw` that follow `rng` and `replications`."""
    arguments = {name: each for name, each in parameters_of(scenario.target.draw).items() if name != "self"}
    if "rng" not in list(arguments)[:1]:
        raise ConfigError(f"{scenario.label}.draw must take `rng` first: draw(self, rng, n).")
    del arguments["rng"]
    if is_blockwise(scenario.target) and arguments.pop("replications", None) is None:
        raise ConfigError(f"{scenario.label}.draw is block-wise, so it must take `replications` after `rng`.")
    return arguments


class SizeReader:
    """For one scenario."""

    def __init__(self, scenario: Entry) -> None:
        self._owner = scenario.label
        self.arguments = size_arguments(scenario)
        # An argument whose default is not a count is an option of draw, which no size may overwrite.
        self._names = [
            name
            for name, each in self.arguments.items()
            if each.default is each.empty or type(each.default) is int
        ]

    def read(self, columns: dict[str, Any], size: Size | None) -> tuple[dict[str, Any], dict[str, Any]]:
        """The sizes that a row's columns and an entry of `sizes` give together, and the other columns."""
        if options := (columns.keys() & self.arguments.keys()) - set(self._names):
            name = min(options)
            raise ConfigError(
                f"{name} is an option of {self._owner}.draw. Make it a field, to set it in a design."
            )
        if isinstance(size, Mapping):
            columns, size = self._as_columns(size) | columns, None
        sizes = {name: _checked(name, columns[name]) for name in self._names if name in columns}
        labels = {name: value for name, value in columns.items() if name not in sizes}
        is_complete = len(sizes) == len(self._names)
        if not is_complete and {TOTAL, PREVALENCE} <= labels.keys():
            sizes = self._two_groups(labels[TOTAL], labels[PREVALENCE]) | sizes
        unset = [name for name in self._names if name not in sizes]
        if size is not None and unset:
            sizes |= self._spread(size, unset)
        self._require_all(sizes)
        kept = self._names if sizes or size is not None else self.arguments
        return {name: sizes.get(name, self.arguments[name].default) for name in kept}, labels

    def _as_columns(self, size: Mapping[str, Any]) -> dict[str, Any]:
        if not self._names:
            return {}
        known = [*self._names, TOTAL, PREVALENCE]
        for name in size:
            if name not in known:
                raise ConfigError(f"sizes names {name!r}. {suggest(name, known)}")
        return dict(size)

    def _two_groups(self, total: Any, prevalence: Any) -> dict[str, int]:
        """A group may be empty, as `exclude` may yet remove the cell: see `refuse_empty_group`."""
        if len(self._names) != 2:
            raise ConfigError(
                f"A total and a prevalence give two sizes, but {self._owner}.draw takes {len(self._names)}."
            )
        if not (is_number(prevalence) and 0 < prevalence < 1):
            raise ConfigError(f"prevalence must lie between 0 and 1, such as 0.2; got {prevalence!r}.")
        total = whole(TOTAL, total, 2, MAX_SAMPLE_SIZE)
        cases = int(total * prevalence + 0.5 + 1e-9)
        return dict(zip(self._names, (total - cases, cases), strict=True))

    def _spread(self, size: Any, unset: list[str]) -> dict[str, Any]:
        values = size if isinstance(size, tuple | list) else [size] * len(unset)
        if len(values) != len(unset):
            raise ConfigError(
                f"The size {list(values)} does not fit {self._owner}.draw, which takes "
                f"{', '.join(unset)}. Give one number, or one for each."
            )
        return {name: _checked(name, value) for name, value in zip(unset, values, strict=True)}

    def _require_all(self, sizes: dict[str, Any]) -> None:
        required = (name for name, each in self.arguments.items() if each.default is each.empty)
        if missing := [name for name in required if name not in sizes]:
            raise ConfigError(f"{self._owner} needs {' and '.join(missing)}. Set sizes, such as sizes=20,50.")


def refuse_empty_group(sizes: dict[str, Any], labels: dict[str, Any]) -> None:
    if {TOTAL, PREVALENCE} <= labels.keys() and 0 in sizes.values():
        raise ConfigError(
            f"A total of {labels[TOTAL]} at a prevalence of {labels[PREVALENCE]:g} leaves a group empty. "
            "Raise it, or `exclude` that cell."
        )


def _checked(name: str, value: Any) -> Any:
    if isinstance(value, tuple | list):
        return tuple(_checked(name, each) for each in value)
    return whole(f"The sample size {name}", value, 1, MAX_SAMPLE_SIZE)
