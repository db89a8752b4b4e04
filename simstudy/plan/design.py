"""The rows of a design: its own crossed with each scenario's lists and the sizes, less those excluded."""

import difflib
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from simstudy.config.limits import MAX_CELLS, MAX_SAMPLE_SIZE, refuse_above
from simstudy.config.study import DesignRow, Entry, Size, Study
from simstudy.config.validation import is_number, whole
from simstudy.errors import ConfigError, describe, suggest
from simstudy.plan.options import Sweep, label, parameters_of

# Columns that set the sizes of two groups, the second being the cases.
TOTAL, PREVALENCE = "total", "prevalence"


@dataclass(frozen=True)
class Row:
    """What one cell is made from."""

    scenario: Entry
    options: dict[str, Any]
    """Rows that differ only in their sizes share this dict."""
    sizes: dict[str, Any]
    labels: dict[str, Any]
    """Further columns, which have no bearing on the data."""
    place: str | None
    """Of the design's row, for messages."""


# What makes the rows from a study and its imported scenarios. A solve has its own.
Design = Callable[[Sequence[Entry], Study], list[Row]]


def make_rows(scenarios: Sequence[Entry], study: Study) -> list[Row]:
    design = _matched_to_names(study.design, scenarios)
    _refuse_unused_lists(design, scenarios, study)
    parts = []
    for scenario in scenarios:
        for row in design or [DesignRow({}, None)]:
            if row.values.get("scenario", scenario.label) == scenario.label:
                try:
                    parts.append(_split(row, scenario, scenarios, study.sizes))
                except ConfigError as error:
                    raise at_place(row.place, error) from None
    refuse_above(MAX_CELLS, sum(sweep.count * len(sizes) for _, sweep, sizes, _ in parts), "cells")
    rows = [
        Row(scenario, options, sizes, labels, place)
        for scenario, sweep, combinations, place in parts
        for options in sweep
        for sizes, labels in combinations
    ]
    return _not_excluded(rows, study.exclude) if study.exclude else rows


def at_place(place: str | None, error: Exception | str) -> ConfigError:
    return ConfigError(f"{place}: {error}" if place else str(error))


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


def _names(scenarios: Iterable[Entry]) -> list[str]:
    return [name for each in scenarios for name in (*parameters_of(each.target), *size_arguments(each))]


def _matched_to_names(design: Sequence[DesignRow], scenarios: Sequence[Entry]) -> list[DesignRow]:
    """The rows with their columns and scenarios in the code's letter case. A near miss is no label."""
    known = [*_names(scenarios), "scenario", "sizes", TOTAL, PREVALENCE] if design else []
    columns = {column: row.place for row in reversed(design) for column in row.values}
    unset = {name.lower(): name for name in known if name not in columns}
    names = {
        column: column if column in known else unset.get(column.strip().lower(), column) for column in columns
    }
    for column in (column for column, name in names.items() if name not in known):
        candidates = [name for name in known if name not in names.values()]
        if near := difflib.get_close_matches(column.lower(), candidates, n=1, cutoff=0.75):
            raise at_place(
                columns[column],
                f"no parameter is named {column!r}. Did you mean {near[0]!r}? "
                "If it only labels the row, rename it.",
            )
    labels = {each.label.lower(): each.label for each in scenarios}
    rows = [
        DesignRow({names[column]: value for column, value in row.values.items()}, row.place) for row in design
    ]
    for row in (row for row in rows if "scenario" in row.values):
        written = str(row.values["scenario"])
        if written.lower() not in labels:
            raise at_place(
                row.place,
                f"{written!r} is not one of the study's scenarios. {suggest(written, labels.values())}",
            )
        row.values["scenario"] = labels[written.lower()]
    return rows


def _refuse_unused_lists(design: Sequence[DesignRow], scenarios: Sequence[Entry], study: Study) -> None:
    """A single value under `scenario` is a default for the rows. A list that every row replaces is a slip."""
    if not design:
        return
    everywhere = set.intersection(*(set(row.values) for row in design))
    for scenario in scenarios:
        swept = Sweep(scenario.label, scenario.target, scenario.options, MAX_CELLS).swept
        for name in everywhere.intersection([*swept, *study.shared_parameters]):
            raise ConfigError(
                f"Both the design and `scenario` set {name}. Remove one, as with '~scenario.{name}'."
            )
    arguments = {name for scenario in scenarios for name in size_arguments(scenario)}
    if (
        study.sizes
        and arguments
        and (
            arguments <= everywhere
            or "sizes" in everywhere
            or {TOTAL, PREVALENCE} <= everywhere - set(_names(scenarios))
        )
    ):
        raise ConfigError("Both the design and `sizes` set the sizes. Remove one, as with '~sizes'.")


def _split(
    row: DesignRow, scenario: Entry, scenarios: Sequence[Entry], sizes: Sequence[Size] | None
) -> tuple[Entry, Sweep, list[tuple[dict[str, Any], dict[str, Any]]], str | None]:
    """A row's parameters as a sweep, and each of its combinations of sizes with its labels."""
    parameters, arguments = parameters_of(scenario.target), size_arguments(scenario)
    options = {name: value for name, value in row.values.items() if name in parameters}
    sweep = Sweep(scenario.label, scenario.target, scenario.options, MAX_CELLS, fixed=options)
    rest = {
        name: value for name, value in row.values.items() if name not in (*parameters, "scenario", "sizes")
    }
    others = set(_names(scenarios)) - arguments.keys() if rest else set()
    if "scenario" in row.values and (foreign := others & rest.keys()):
        raise ConfigError(f"{scenario.label} has no parameter {min(foreign)!r}. Leave that cell empty.")
    rest = {name: value for name, value in rest.items() if name not in others}
    listed: Sequence[Any] = [row.values["sizes"]] if "sizes" in row.values else sizes or [None]
    combinations = [_sizes(scenario, arguments, rest, size) for size in listed]
    return scenario, sweep, list({repr(each): each for each in combinations}.values()), row.place


def _sizes(
    scenario: Entry, arguments: Mapping[str, inspect.Parameter], given: dict[str, Any], size: Size | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The sizes that a row and an entry of `sizes` give together, and the row's other columns."""
    # An argument whose default is not a count is an option of draw, which no size may overwrite.
    names = [
        name for name, each in arguments.items() if each.default is each.empty or type(each.default) is int
    ]
    for name in given.keys() & arguments.keys() - set(names):
        raise ConfigError(
            f"{name} is an option of {scenario.label}.draw. Make it a field, to set it in a design."
        )
    if isinstance(size, Mapping):
        for name in size.keys() - {*names, TOTAL, PREVALENCE} if names else ():
            raise ConfigError(f"sizes names {name!r}. {suggest(name, [*names, TOTAL, PREVALENCE])}")
        given, size = (dict(size) if names else {}) | given, None
    if {TOTAL, PREVALENCE} <= given.keys() - set(names) and not given.keys() >= set(names):
        given = _two_groups(scenario, names, given[TOTAL], given[PREVALENCE]) | given
    sizes = {name: _size(name, given[name]) for name in names if name in given}
    labels = {name: value for name, value in given.items() if name not in sizes}
    unset = [name for name in names if name not in sizes]
    if size is not None and unset:
        values = size if isinstance(size, tuple | list) else [size] * len(unset)
        if len(values) != len(unset):
            raise ConfigError(
                f"The size {list(values)} does not fit {scenario.label}.draw, which takes "
                f"{', '.join(unset)}. Give one number, or one for each."
            )
        sizes |= {name: _size(name, value) for name, value in zip(unset, values, strict=True)}
    if missing := [
        name for name in names if name not in sizes and arguments[name].default is inspect.Parameter.empty
    ]:
        raise ConfigError(f"{scenario.label} needs {' and '.join(missing)}. Set sizes, such as sizes=20,50.")
    kept = names if sizes or size is not None else arguments
    return {name: sizes.get(name, arguments[name].default) for name in kept}, labels


def _size(name: str, value: Any) -> Any:
    if isinstance(value, tuple | list):
        return tuple(_size(name, each) for each in value)
    return whole(f"The sample size {name}", value, 1, MAX_SAMPLE_SIZE)


def _two_groups(scenario: Entry, names: list[str], total: Any, prevalence: Any) -> dict[str, int]:
    if len(names) != 2:
        raise ConfigError(
            f"A total and a prevalence give two sizes, but {scenario.label}.draw takes {len(names)}."
        )
    if not (is_number(prevalence) and 0 < prevalence < 1):
        raise ConfigError(f"prevalence must lie between 0 and 1, such as 0.2; got {prevalence!r}.")
    total = whole(TOTAL, total, 2, MAX_SAMPLE_SIZE)
    cases = int(total * prevalence + 0.5 + 1e-9)
    if not 0 < cases < total:
        raise ConfigError(
            f"A total of {total} at a prevalence of {prevalence:g} leaves a group empty. Raise it."
        )
    return dict(zip(names, (total - cases, cases), strict=True))


def _not_excluded(rows: list[Row], queries: Sequence[str]) -> list[Row]:
    """No scenario is made until now, since an excluded one may be impossible."""
    import pandas as pd

    frame = pd.DataFrame(map(dict, map(_columns, rows)))
    excluded = pd.Series(False, frame.index)
    for query in queries:
        try:
            matches = frame.eval(query, engine="python", local_dict={}, global_dict={})
        except Exception as error:
            columns = ", ".join(frame.columns)
            raise ConfigError(
                f"exclude: cannot evaluate {query!r} ({describe(error)}). The columns are {columns}."
            ) from None
        if not (isinstance(matches, pd.Series) and pd.api.types.is_bool_dtype(matches)):
            raise ConfigError(
                f"exclude: {query!r} is no condition. Write one such as 'n < 30 and share == 0.5'."
            )
        excluded |= matches
    if excluded.all():
        raise ConfigError("exclude leaves no cell. It names the cells to leave out, not those to keep.")
    return [row for row, is_excluded in zip(rows, excluded, strict=True) if not is_excluded]


def _columns(row: Row) -> Iterator[tuple[str, Any]]:
    parameters = parameters_of(row.scenario.target)
    defaults = {name: each.default for name, each in parameters.items() if each.default is not each.empty}
    values = {"scenario": row.scenario.label} | defaults | row.options | row.labels | row.sizes
    return ((name, None if value is None else label(value)) for name, value in values.items())
