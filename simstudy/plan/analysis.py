"""The keys that say how rows are summarised: the names of measures, the null cells and the null values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from simstudy.config.study import Label
from simstudy.errors import ConfigError, suggest
from simstudy.plan.options import spelled
from simstudy.plan.quantities import Quantity

MEASURES = (
    *("mean", "sd", "median", "empirical_se", "bias", "relative_bias", "mse", "rmse", "relative_precision"),
    *("model_se", "relative_se_error", "coverage", "coverage_of_attempts", "bias_eliminated_coverage"),
    *("joint_coverage", "width", "rejection", "size_adjusted_power", "failure_rate"),
)


def at_level(measure: str, alpha: float | None) -> str:
    """A measure's name at one of the study's further levels, or with None at its own."""
    return measure if alpha is None else f"{measure}(alpha={alpha:.12g})"


def split_level(name: str) -> tuple[str, float | None]:
    """The inverse of `at_level`."""
    found = re.fullmatch(r"(rejection|size_adjusted_power)\(alpha=(\d*\.?\d+(?:e-\d+)?)\)", name)
    return (found[1], float(found[2])) if found else (name, None)


def measures_of_tests(alphas: Iterable[float], null_when: Mapping[str, Any]) -> list[str]:
    """The names of the measures that a study with these keys has of a test."""
    measures = ["rejection", "size_adjusted_power"] if null_when else ["rejection"]
    return [at_level(measure, alpha) for alpha in (None, *alphas) for measure in measures]


def has_value(label: Label | None, wanted: Any) -> bool:
    """Whether a cell's label is the value that a user wrote. A tuple, for one, is labelled by its text."""
    return label is not None and (spelled(label) == spelled(wanted))


def null_partners(
    cells: Sequence[Mapping[str, Label]], null_when: Mapping[str, Any], row_labels: Sequence[str]
) -> list[int]:
    """For each cell, the position of the null cell that agrees with it in all else. A null cell has its own.

    Columns that only label a design's rows need not agree. Raises ConfigError if `null_when` fits no cell, or
    leaves a cell without a partner.
    """
    _check_null_when(cells, null_when)
    # Cells of different scenarios have different columns, so null cells are looked up by those they have.
    nulls: dict[tuple[str, ...], dict[tuple, int]] = {}
    for position, labels in enumerate(cells):
        if all(has_value(labels.get(name), value) for name, value in null_when.items()):
            others = tuple(name for name in labels if name not in (*null_when, *row_labels))
            nulls.setdefault(others, {})[tuple(labels[name] for name in others)] = position
    column_sets = sorted(nulls, key=len, reverse=True)
    partners = []
    for labels in cells:
        found = (nulls[others].get(tuple(map(labels.get, others))) for others in column_sets)
        if (partner := next((each for each in found if each is not None), None)) is None:
            raise ConfigError(
                f"null_when: the cell {_listed(labels)} has no null cell that agrees with it in all else. "
                f"Add the same cell with {_listed(null_when)}, or name in null_when each column that differs."
            )
        partners.append(partner)
    return partners


def _check_null_when(cells: Sequence[Mapping[str, Label]], null_when: Mapping[str, Any]) -> None:
    columns = dict.fromkeys(name for labels in cells for name in labels)
    for name, value in null_when.items():
        if name not in columns:
            raise ConfigError(f"null_when names {name!r}, which the cells lack. {suggest(name, columns)}")
        present = dict.fromkeys(labels[name] for labels in cells if name in labels)
        if not any(has_value(label, value) for label in present):
            choices = ", ".join(map(spelled, list(present)[:20]))
            raise ConfigError(
                f"null_when.{name} is {spelled(value)}, which no cell has. "
                f"Add it to the design, or choose one of {choices}."
            )


def _listed(labels: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={spelled(value)}" for name, value in labels.items())


def check_null_value(null_value: float | Mapping[str, float], quantities: Iterable[Quantity]) -> None:
    """A mapping may name estimands, and whole vectors."""
    if not isinstance(null_value, Mapping):
        return
    known = dict.fromkeys(
        name
        for quantity in dict.fromkeys(quantities)
        for name in (*(part.name for part in quantity.parts), *quantity.estimands)
        if name is not None
    )
    for name in null_value:
        if name not in known:
            hint = suggest(name, known) if known else "The truth has no named estimands: give one number."
            raise ConfigError(f"null_value names {name!r}, which is no estimand. {hint}")


def check_measure_names(names: Iterable[str]) -> None:
    for name in names:
        if split_level(name)[0] in (*MEASURES, "size", "power"):  # as tables call a rejection rate
            raise ConfigError(f"measures: {name!r} is a built-in measure. Give yours another `name`.")
