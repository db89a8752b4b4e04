"""Giving a parameter that is annotated as text the very text that was typed for it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from simstudy.config.study import Entry, Study
from simstudy.literals import decided
from simstudy.plan.loading import resolved
from simstudy.plan.options import parameters_of

# The words, besides `str`, of annotations such as `str | Path | None` and `Sequence[str]`.
BESIDE_TEXT = {"class", "None", "Optional", "Union", "list", "tuple", "List", "Tuple", "Sequence", "Path"}


def with_texts_decided(study: Study) -> Study:
    """The study without an `Unquoted`. Its code must be importable."""

    def entries(group: str, written: tuple[Entry, ...]) -> tuple[Entry, ...]:
        return tuple(
            replace(each, options=_by_name(each.options, _texts(group, [each], study))) for each in written
        )

    texts = _texts("scenario", study.scenarios, study)
    columns = {name for row in study.design for name in row.values if name.lower() in map(str.lower, texts)}
    return replace(
        study,
        scenarios=entries("scenario", study.scenarios),
        estimators=entries("estimator", study.estimators),
        metrics=study.metrics and entries("metric", study.metrics),
        measures=entries("measure", study.measures),
        shared_parameters=_by_name(study.shared_parameters, texts),
        design=tuple(replace(row, values=_by_name(row.values, columns)) for row in study.design),
        null_when=_by_name(study.null_when, texts),
        claims=decided(study.claims, texts),
    )


def _by_name(values: dict[str, Any], texts: set[str]) -> dict[str, Any]:
    """The keys of a mapping inside a value name no parameters."""
    return {name: decided(value, is_text=name in texts) for name, value in values.items()}


def _texts(group: str, entries: Iterable[Entry], study: Study) -> set[str]:
    """The parameters that take text in all the entries that have them."""
    targets = [resolved(group, entry, study.code_folders).target for entry in entries]
    parameters = [each for target in targets for each in parameters_of(target).values()]
    others = {each.name for each in parameters if not _is_text(each.annotation)}
    return {each.name for each in parameters} - others


def _is_text(annotation: object) -> bool:
    return set(re.findall(r"\w+\b(?!\.)", str(annotation))) - BESIDE_TEXT == {"str"}
