"""A column of labels as controls and cases. Which label marks the cases is never guessed."""

import re
from dataclasses import dataclass

import numpy as np

from simstudy.datafile.numbers import MISSING
from simstudy.datafile.table import DataColumn, folded
from simstudy.errors import DataError, suggest

CONVENTIONS = (("0", "1"), ("false", "true"))
LISTED = 5


@dataclass(frozen=True)
class Groups:
    """The two labels as the file spells them, and masks of their rows. A missing label is in neither."""

    control: str
    case: str
    is_control: np.ndarray
    is_case: np.ndarray


def groups(column: DataColumn, positive: object | None) -> Groups:
    spelling, masks = _labels(column)
    if len(masks) > 2:
        raise DataError(_too_many(column, spelling, masks))
    case = _case(column.name, spelling, positive)
    (control,) = spelling.keys() - {case}
    return Groups(spelling[control], spelling[case], masks[control], masks[case])


def has_two_labels(column: DataColumn) -> bool:
    return len(_labels(column)[0]) == 2


def _labels(column: DataColumn) -> tuple[dict[str, str], dict[str, np.ndarray]]:
    """The first few labels' spellings and the masks of their rows, by key."""
    places, texts = column.distinct()
    spelling: dict[str, str] = {}
    masks: dict[str, np.ndarray] = {}
    for place, text in enumerate(texts):
        if (key := _key(text)) not in MISSING:
            spelling.setdefault(key, text)
            masks[key] = masks.get(key, False) | (places == place)
        if len(masks) > LISTED:
            break
    return spelling, masks


def _key(label: str) -> str:
    """The form in which labels are compared: without letter case or spaces, and with 1.0 as 1."""
    return re.sub(r"^([+-]?\d+)[.,]0+(e\+?0+)?$", r"\1", folded(label))


def _case(name: str, spelling: dict[str, str], positive: object | None) -> str:
    """The key of the cases' label. A column that lacks either group is refused."""
    if not spelling:
        raise DataError(f"There are no controls and no cases: column {name!r} is empty.")
    labels = " and ".join(map(repr, spelling.values()))
    convention = next((pair for pair in CONVENTIONS if spelling.keys() <= set(pair)), None)
    if positive is not None:
        case = _key(str(positive))
    elif convention:
        case = convention[1]
    elif len(spelling) == 2:
        raise DataError(f"Column {name!r} holds {labels}. Say which marks the cases with --positive.")
    else:
        raise DataError(f"There are no cases, or no controls: column {name!r} holds only {labels}.")
    if len(spelling) == 1:
        empty = "controls" if case in spelling else "cases"
        raise DataError(f"There are no {empty}: column {name!r} holds only {labels}.")
    if case not in spelling:
        remedy = suggest(str(positive), spelling.values())
        raise DataError(f"There are no cases: column {name!r} never holds {str(positive)!r}. {remedy}")
    return case


def _too_many(column: DataColumn, spelling: dict[str, str], masks: dict[str, np.ndarray]) -> str:
    keys = sorted(masks, key=lambda key: -masks[key].sum())
    listed = ", ".join(repr(spelling[key][:40]) for key in keys[:LISTED])
    start = f"Column {column.name!r} must hold two labels, but has {listed}"
    if len(keys) > LISTED:
        return f"{start}, … Give each subject a row, with its score in one column and its group in another."
    return f"{start}: {column.cite(masks[keys[2]].argmax())}. Relabel or remove the rows of the others."
