"""The rows of a design: its own crossed with each scenario's lists and the sizes, less those excluded."""

import contextlib
import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from simstudy.config.limits import MAX_CELLS, refuse_above
from simstudy.config.study import DesignRow, Entry, Size, Study
from simstudy.errors import ConfigError, describe, suggest
from simstudy.plan.options import Sweep, label, parameters_of
from simstudy.plan.sizes import PREVALENCE, TOTAL, SizeReader, refuse_empty_group, size_arguments

# As labels, these would claim a setting that the row does not have.
STUDY_KEYS = ("replications", "seed")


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


@dataclass(frozen=True)
class _Cross:
    """One row of the design for one scenario, before its lists are crossed."""

    scenario: Entry
    sweep: Sweep
    sizes_and_labels: list[tuple[dict[str, Any], dict[str, Any]]]
    place: str | None

    @property
    def count(self) -> int:
        return self.sweep.count * len(self.sizes_and_labels)

    def rows(self) -> Iterator[Row]:
        for options in self.sweep:
            for sizes, labels in self.sizes_and_labels:
                yield Row(self.scenario, options, sizes, labels, self.place)


def make_rows(scenarios: Sequence[Entry], study: Study) -> list[Row]:
    design = _matched_to_names(study.design, scenarios) if study.design else []
    _refuse_unused_lists(design, scenarios, study)
    names, crosses = set(_names(scenarios)), []
    for scenario in scenarios:
        reader = SizeReader(scenario)
        for written in design or [DesignRow({}, None)]:
            if written.values.get("scenario", scenario.label) == scenario.label:
                with _errors_at(written.place):
                    crosses.append(_cross(written, scenario, reader, names, study.sizes))
    refuse_above(MAX_CELLS, sum(cross.count for cross in crosses), "cells")
    rows = [row for cross in crosses for row in cross.rows()]
    if study.exclude:
        rows = _not_excluded(rows, study.exclude)
    for row in rows:
        with _errors_at(row.place):
            refuse_empty_group(row.sizes, row.labels)
    return rows


def at_place(place: str | None, error: Exception | str) -> ConfigError:
    return ConfigError(f"{place}: {error}" if place else str(error))


@contextlib.contextmanager
def _errors_at(place: str | None) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise at_place(place, error) from None


def _names(scenarios: Iterable[Entry]) -> list[str]:
    return [name for each in scenarios for name in (*parameters_of(each.target), *size_arguments(each))]


def _matched_to_names(design: Sequence[DesignRow], scenarios: Sequence[Entry]) -> list[DesignRow]:
    """The rows with their columns and scenarios in the code's letter case."""
    names = _column_names(design, [*_names(scenarios), "scenario", "sizes", TOTAL, PREVALENCE])
    labels = {each.label.lower(): each.label for each in scenarios}
    rows = []
    for row in design:
        values = {names[column]: value for column, value in row.values.items()}
        if "scenario" in values:
            written = str(values["scenario"])
            if written.lower() not in labels:
                hint = suggest(written, labels.values())
                raise at_place(row.place, f"{written!r} is not one of the study's scenarios. {hint}")
            values["scenario"] = labels[written.lower()]
        rows.append(DesignRow(values, row.place))
    return rows


def _column_names(design: Sequence[DesignRow], known: list[str]) -> dict[str, str]:
    """The known name that each column stands for, or else its own as a label. A near miss is no label."""
    first_places = {column: row.place for row in reversed(design) for column in row.values}
    by_lower_case = {name.lower(): name for name in known if name not in first_places}
    names = {
        column: column if column in known else by_lower_case.get(column.strip().lower(), column)
        for column in first_places
    }
    unused = [name for name in known if name not in names.values()]
    for column, place in first_places.items():
        if names[column] in known:
            continue
        if (key := column.strip().lower()) in STUDY_KEYS:
            raise at_place(place, f"{key} is one for the whole study. Set it there, and remove the column.")
        if near := difflib.get_close_matches(column.lower(), unused, n=1, cutoff=0.75):
            hint = f"Did you mean {near[0]!r}? If it only labels the row, rename it."
            raise at_place(place, f"no parameter is named {column!r}. {hint}")
    return names


def _refuse_unused_lists(design: Sequence[DesignRow], scenarios: Sequence[Entry], study: Study) -> None:
    """A single value under `scenario` is a default for the rows. A list that every row replaces is a slip."""
    if not design:
        return
    everywhere = set.intersection(*(set(row.values) for row in design))
    for scenario in scenarios:
        swept = Sweep(scenario.label, scenario.target, scenario.options, MAX_CELLS).swept
        if twice := everywhere.intersection([*swept, *study.shared_parameters]):
            name = min(twice)
            raise ConfigError(
                f"Both the design and `scenario` set {name}. Remove one, as with '~scenario.{name}'."
            )
    arguments = {name for scenario in scenarios for name in size_arguments(scenario)}
    sets_two_groups = {TOTAL, PREVALENCE} <= everywhere - set(_names(scenarios))
    sets_sizes = arguments <= everywhere or "sizes" in everywhere or sets_two_groups
    if study.sizes and arguments and sets_sizes:
        raise ConfigError("Both the design and `sizes` set the sizes. Remove one, as with '~sizes'.")


def _cross(
    row: DesignRow, scenario: Entry, reader: SizeReader, names: set[str], sizes: Sequence[Size] | None
) -> _Cross:
    """`names` are the parameters and sizes of all the study's scenarios."""
    parameters = parameters_of(scenario.target)
    options = {name: value for name, value in row.values.items() if name in parameters}
    sweep = Sweep(scenario.label, scenario.target, scenario.options, MAX_CELLS, fixed=options)
    of_other_scenarios = (names & row.values.keys()) - {*parameters, *reader.arguments}
    if of_other_scenarios and "scenario" in row.values:
        name = min(of_other_scenarios)
        raise ConfigError(f"{scenario.label} has no parameter {name!r}. Leave that cell empty.")
    used = {*parameters, *of_other_scenarios, "scenario", "sizes"}
    columns = {name: value for name, value in row.values.items() if name not in used}
    listed: Sequence[Any] = [row.values["sizes"]] if "sizes" in row.values else sizes or [None]
    combinations = (reader.read(columns, size) for size in listed)
    distinct = {repr(each): each for each in combinations}
    return _Cross(scenario, sweep, list(distinct.values()), row.place)


def _not_excluded(rows: list[Row], queries: Sequence[str]) -> list[Row]:
    """No scenario is made until now, since an excluded one may be impossible."""
    import pandas as pd

    frame = pd.DataFrame(map(dict, map(_columns, rows)))
    excluded = pd.Series(False, frame.index)
    booleans = {"true": True, "false": False}  # as the rest of a YAML file spells them
    for query in queries:
        try:
            matches = frame.eval(query, engine="python", resolvers=[booleans], local_dict={}, global_dict={})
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
