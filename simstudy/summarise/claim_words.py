"""A claim's limits and checks in words, under the names that tables print."""

import math
from collections.abc import Mapping
from typing import Any

from simstudy.plan.claims import Limit
from simstudy.plan.options import label
from simstudy.summarise.names import Names
from simstudy.summarise.outcomes import ESTIMATE


def quantity(limit: Limit, names: Names) -> str:
    """What the limits are on."""
    if limit.is_ratio:
        return "ratio"
    return "difference" if limit.rival or limit.minus_at else names.value("measure", limit.measure)


def subject(limit: Limit, names: Names) -> str:
    """As in "mean Lévy distance of EE1 over EE5", or "bias of AUC for EE1"."""
    figure = names.mid_sentence(names.title(limit.metric or ESTIMATE, limit.measure))
    text = f"{figure} {'for' if ' of ' in figure else 'of'} {names.value('estimator', limit.estimator)}"
    if limit.rival:
        text += f" {'over' if limit.is_ratio else 'minus'} {names.value('estimator', limit.rival)}"
    return text


def statement(limit: Limit, names: Names) -> str:
    """As in "failure rate of WRE is below 0.05 where n = 50"."""
    ends = {"above": limit.above, "below": limit.below}
    limits = " and ".join(f"{word} {end:g}" for word, end in ends.items() if math.isfinite(end))
    other = {name: [value] for name, value in limit.minus_at.items()}
    minus = f" minus that at {_settings(other, names)}" if other else ""
    cells = f"where {_settings(limit.where, names)}" if limit.where else "in every cell"
    return f"{subject(limit, names)}{minus} is {limits} {cells}"


def _settings(where: Mapping[str, list[Any]], names: Names) -> str:
    return ", ".join(
        f"{names.column(name)} = {' or '.join(names.value(name, label(value)) for value in values)}"
        for name, values in where.items()
    )
