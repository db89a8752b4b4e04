"""An estimator's result rebuilt from its stored numbers, for a metric that takes `result`."""

from typing import Any, NoReturn

import numpy as np

from simstudy.config.study import FIELDS
from simstudy.estimate.batch import EXTRA, Fits, Rows
from simstudy.estimate.returns import FORMS
from simstudy.plan.quantities import Quantity


class NotStored(BaseException):
    """A metric needs what only a new fit can give. It is no Exception, so that no metric can catch it."""


class _StoredDict(dict[str, Any]):
    """The stored part of a dict. It answers nothing that the keys which were not stored could change."""

    def _refuse(self, *_: Any) -> NoReturn:
        raise NotStored

    __missing__ = __iter__ = __len__ = __eq__ = __or__ = keys = values = items = copy = pop = _refuse

    def get(self, key: str, default: Any = None) -> Any:
        return self[key]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or self._refuse()


def stored_result(fits: Fits, rows: Rows) -> Any:
    if "bare 0" in fits.forms and fits.quantity.kind != "dict":
        return _rebuilt(fits, rows, fits.quantity)
    extras = {
        name.split(".", 2)[2]: values[rows, 0]
        if isinstance(rows, int)
        else np.array(values[rows, 0].tolist())
        for name, values in fits.columns.items()
        if name.startswith(EXTRA) and not np.equal(values[rows], np.array(None)).any()
    }
    known: dict[str, Any] = {"extra": _StoredDict(extras)}
    if fits.forms.isdisjoint(FORMS):
        known |= _contents(fits, rows, fits.quantity)
    return _StoredDict(known)


def _rebuilt(fits: Fits, rows: Rows, part: Quantity) -> Any:
    if not fits.forms.isdisjoint(FORMS):
        raise NotStored
    contents = _StoredDict(_contents(fits, rows, part))
    return contents["estimate"] if f"bare {part.start}" in fits.forms else contents


def _contents(fits: Fits, rows: Rows, quantity: Quantity) -> dict[str, Any]:
    if quantity.kind == "dict":
        return {
            str(part.name): _rebuilt(fits, rows, part)
            for part in quantity.parts
            if _contents(fits, rows, part)
        }
    where = quantity.span if quantity.kind == "vector" else quantity.start
    values = {field: fits.columns[field][rows, where].copy() for field in FIELDS if field in fits.columns}
    return {field: value for field, value in values.items() if not np.isnan(value).any()}
