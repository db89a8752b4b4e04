"""An estimator's result rebuilt from its stored numbers, for a metric that takes `result`."""

import contextlib
from typing import Any, NoReturn

import numpy as np

from simstudy.config.study import FIELDS
from simstudy.estimate.batch import BARE, CONVERTED, CURVE, DICT, EXTRA, NUMPY, OTHER, Fits
from simstudy.plan.quantities import Quantity


class NotStored(BaseException):
    """A metric needs what only a new fit can give. It is no Exception, so that no metric can catch it."""


class _StoredDict(dict[str, Any]):
    """The stored part of a dict. It answers nothing that the keys which were not stored could change."""

    def _refuse(self, *_: Any) -> NoReturn:
        raise NotStored

    __missing__ = __iter__ = __len__ = __eq__ = __or__ = __ror__ = __repr__ = _refuse
    keys = values = items = copy = pop = setdefault = _refuse

    def get(self, key: str, default: Any = None) -> Any:
        return self[key]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or self._refuse()


def stored_result(fits: Fits, row: int) -> Any:
    """Raises `NotStored` unless the estimator returned floats or plain dicts, in one form throughout."""
    result = _rebuilt(fits, row, fits.quantity)
    if isinstance(result, _StoredDict) and (extras := _extras(fits, row)):
        result["extra"] = _StoredDict(extras)
    return result


def _rebuilt(fits: Fits, row: int, part: Quantity) -> Any:
    forms = [form for form in (BARE, DICT, OTHER) if f"{form} {part.name}" in fits.forms]
    if forms not in ([BARE], [DICT]):
        raise NotStored
    contents = _StoredDict(_entries(fits, row, part) if part.kind == "dict" else _fields(fits, row, part))
    return contents["estimate"] if forms == [BARE] else contents


def _entries(fits: Fits, row: int, quantity: Quantity) -> dict[str, Any]:
    entries = {}
    for part in quantity.parts:
        if _fields(fits, row, part):
            with contextlib.suppress(NotStored):  # it is raised again if the metric asks for this entry
                entries[str(part.name)] = _rebuilt(fits, row, part)
    return entries


def _fields(fits: Fits, row: int, part: Quantity) -> dict[str, Any]:
    if CURVE in fits.forms:
        return {}
    where = part.span if part.kind == "vector" else part.start
    stored = (field for field in FIELDS if field in fits.columns and f"{CONVERTED} {field}" not in fits.forms)
    values = {field: fits.columns[field][row, where].copy() for field in stored}
    return {field: value for field, value in values.items() if not np.isnan(value).any()}


def _extras(fits: Fits, row: int) -> dict[str, Any]:
    extras = {}
    for column, values in fits.columns.items():
        if column.startswith(EXTRA) and (value := values[row, 0]) is not None:
            name = column.split(".", 2)[2]
            extras[name] = np.array(value)[()] if f"{NUMPY} {name}" in fits.forms else value
    return extras
