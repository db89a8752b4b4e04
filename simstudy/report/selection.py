"""The rows of a summary that `where` asks for."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from simstudy.errors import DataError, suggest
from simstudy.plan.options import label
from simstudy.store.manifest import Manifest
from simstudy.summarise.frames import key_columns
from simstudy.summarise.names import label_text


def check_name(kind: str, name: str, choices: Iterable[str]) -> str:
    """The name, if it is one of the choices."""
    known = list(dict.fromkeys(choices))
    if name not in known:
        raise DataError(f"The results have no {kind} {name!r}. {suggest(str(name), filter(None, known))}")
    return name


def keep(frame: pd.DataFrame, values: Mapping[str, list[Any]]) -> pd.DataFrame:
    for column, wanted in values.items():
        frame = frame[frame[column].isin(wanted)]
        if frame.empty:
            raise DataError(f"No result meets the other conditions with {column} in {wanted}. Leave one out.")
    return frame


def wanted_values(
    frame: pd.DataFrame, where: Mapping[str, Any] | None, manifest: Manifest
) -> dict[str, list]:
    """For each column of `where`, the frame's values that read as its own, so that 0.3 finds 0.1 + 0.2."""
    columns = [*key_columns(manifest), "metric", "estimator"]
    if not isinstance(where, Mapping | None):
        raise DataError(f'where is {where!r}. Give a mapping, such as {{"n": [20, 50]}}.')
    found = {}
    for column, wanted in (where or {}).items():
        check_name("column", column, columns)
        known = [(label_text(value), value) for value in frame[column].dropna().unique().tolist()]
        # A tuple may itself be a parameter's value.
        is_list = pd.api.types.is_list_like(wanted) and label_text(label(wanted)) not in dict(known)
        texts = [label_text(label(value)) for value in (wanted if is_list else [wanted])]
        for text in set(texts).difference(dict(known)):
            raise DataError(f"No result has {column} = {text}. {suggest(text, dict(known))}")
        found[column] = [value for text in texts for own, value in known if own == text]
    return found
