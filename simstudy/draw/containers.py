"""Copying, slicing, stacking and checking a scenario's data: arrays, frames, and containers of them."""

import copy
import functools
import itertools
import operator
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

IMMUTABLE = {float, int, bool, str, type(None), np.float64, np.int64, np.bool_}
_HAS_OBJECTS = operator.attrgetter("dtype.hasobject")
# The check is on a logarithmic scale above the inverse of this, so that it weighs small and large data alike.
CHECK_SCALE = 2.0**300


def copy_of(value: Any) -> Any:
    kind = type(value)
    if kind is np.ndarray and not value.dtype.hasobject:
        return value.copy()
    if kind in IMMUTABLE:
        return value
    if kind is list and IMMUTABLE.issuperset(map(type, value)):
        return value.copy()
    if kind is tuple:
        return tuple(map(copy_of, value))
    if kind is dict:
        return {key: copy_of(item) for key, item in value.items()}
    return copy.deepcopy(value)


def copy_of_arrays(value: Any) -> Any:
    """A copy of the dicts, lists, arrays and frames in a value. Other objects, such as models, are shared."""
    kind = type(value)
    if kind is dict:
        return {key: item if type(item) in IMMUTABLE else copy_of_arrays(item) for key, item in value.items()}
    is_array = kind is list or isinstance(value, np.ndarray) or hasattr(kind, "iloc")
    return value.copy() if is_array else value


def copier_for(rows: Any) -> Callable[[Any], Any]:
    """A quicker `copy_of` where all the rows are arrays, or all lists, of numbers."""
    if isinstance(rows, np.ndarray):
        return np.ndarray.copy if rows.ndim > 1 and not rows.dtype.hasobject else copy_of
    kinds = set(map(type, rows))
    if kinds == {np.ndarray} and not any(map(_HAS_OBJECTS, rows)):
        return np.ndarray.copy
    if kinds == {list} and IMMUTABLE.issuperset(map(type, itertools.chain.from_iterable(rows))):
        return list.copy
    return copy_of


def take(block: Any, rows: int | slice | np.ndarray) -> Any:
    """Some rows of a block, in which every array or list has a leading axis."""
    if isinstance(block, tuple):
        return _tuple_like(block, (take(item, rows) for item in block))
    if isinstance(block, dict):
        return {key: take(item, rows) for key, item in block.items()}
    if isinstance(block, list) and isinstance(rows, np.ndarray):
        return [block[row] for row in rows]
    if isinstance(block, str) or not hasattr(block, "__len__"):
        return block
    return getattr(block, "iloc", block)[rows]


def take_from_result(result: Any, rows: int | np.ndarray, count: int) -> Any:
    """Some of the `count` rows of a block-wise result. What has no such rows belongs to all of them."""
    if isinstance(result, dict):
        return {key: take_from_result(item, rows, count) for key, item in result.items()}
    if isinstance(result, tuple):
        return _tuple_like(result, (take_from_result(item, rows, count) for item in result))
    return take(result, rows) if has_rows(result, count) else result


def has_rows(block: Any, count: int) -> bool:
    if isinstance(block, tuple | dict):
        return all(has_rows(item, count) for item in (block.values() if isinstance(block, dict) else block))
    try:
        return hasattr(block, "__getitem__") and len(block) == count
    except TypeError:  # it has no length
        return False


def stack(rows: Sequence[Any]) -> Any:
    """The block of these rows: the inverse of `take`."""
    first = rows[0]
    if isinstance(first, tuple):
        return _tuple_like(first, (stack(column) for column in zip(*rows, strict=True)))
    if isinstance(first, dict):
        return {key: stack([row[key] for row in rows]) for key in first}
    if isinstance(first, np.ma.MaskedArray):
        return np.ma.stack(rows)
    return np.stack([copy_of(row) for row in rows]) if np.asarray(first).dtype.hasobject else np.array(rows)


def _tuple_like(model: tuple[Any, ...], items: Iterable[Any]) -> Any:
    """A named tuple keeps its names."""
    return getattr(type(model), "_make", tuple)(items)


def join(blocks: Sequence[Any]) -> Any:
    """One block with the rows of several."""
    first = blocks[0]
    if type(first) is tuple:
        return tuple(join(parts) for parts in zip(*blocks, strict=True))
    return np.concatenate(blocks)


def bytes_in(value: Any) -> int:
    """Roughly, and the same in every process."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return sum(map(bytes_in, value)) if len(value) < 100 else len(value) * bytes_in(value[0])
    if hasattr(value, "shape"):
        return 8 * int(np.prod(value.shape))
    attributes = getattr(value, "__dict__", {}).values()
    return 8 + sum(bytes_in(item) for item in attributes if hasattr(item, "shape"))


@np.errstate(all="ignore")
def checks(rows: Any) -> np.ndarray:
    """For each data set, a number that any real change to it moves, and a change of last bits hardly does.

    `rows` is a list of data sets, or a block. The check is NaN for data that cannot be inspected.
    """
    try:
        return _checks(rows)
    except RecursionError:
        return np.full(len(rows), np.nan)


def _checks(rows: Any) -> np.ndarray:
    if type(rows) is tuple or isinstance(rows, dict):
        return _combined([_checks(column) for column in (rows.values() if isinstance(rows, dict) else rows)])
    if isinstance(rows, np.ndarray) and rows.dtype.kind in "fiub":
        if isinstance(rows, np.ma.MaskedArray):
            rows = np.ma.filled(rows.astype(float), np.nan)
        return _weighted_sums(rows.reshape(len(rows), -1))
    if type(rows) is not list:
        rows = [take(rows, row) for row in range(len(rows))]
    kinds = set(map(type, rows))
    if kinds == {tuple} and len(set(map(len, rows))) == 1 and rows[0]:
        return _checks(tuple(map(list, zip(*rows, strict=True))))
    if kinds == {dict} and len(set(map(tuple, rows))) == 1 and rows[0]:
        names = _check_of_object(repr(list(rows[0])))
        return names + _checks([tuple(row.values()) for row in rows])
    if (numbers := _as_numbers(rows, kinds)) is not None:
        return _checks(numbers)
    if len(rows) > 1:
        return np.concatenate([_checks([row]) for row in rows])
    return _check_of_object(rows[0])


def _as_numbers(rows: list[Any], kinds: set[type]) -> np.ndarray | None:
    if not kinds <= {np.ndarray, list, *IMMUTABLE}:
        return None
    try:
        numbers = np.array(rows)
    except ValueError:  # of several shapes
        return None
    return numbers if numbers.dtype.kind in "fiub" else None


def _check_of_object(value: Any) -> np.ndarray:
    if isinstance(value, np.ndarray | np.generic):
        value = [value.real, value.imag] if value.dtype.kind == "c" else value.tolist()
    elif hasattr(type(value), "to_numpy"):
        value = _columns(value)
    elif isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, tuple | list) and not IMMUTABLE.issuperset(map(type, value)):
        return _combined([_checks([item]) for item in value])
    if isinstance(value, tuple | list | bytes | int | float | str | None):
        return np.array([zlib.crc32(repr(value).encode()) / 2**22])
    if hasattr(value, "__dict__") and not callable(value):
        return _check_of_object(vars(value))
    return np.array([np.nan])


def _columns(table: Any) -> list[Any]:
    """A frame or a Series as its names and arrays."""
    names, values = [*map(str, getattr(table, "columns", ()))], table.to_numpy()
    if values.dtype.hasobject and len(set(names)) == len(names) > 0:
        values = [table[name].to_numpy() for name in table.columns]
    return [names, np.asarray(getattr(table, "index", 0)), values]


def _weighted_sums(values: np.ndarray) -> np.ndarray:
    weights = _weights(values.shape[1])
    sums = np.vecdot(np.ascontiguousarray(values, float), weights)
    if not np.isfinite(sums).all():
        sums = np.vecdot(np.nan_to_num(values.astype(float), nan=np.pi, posinf=np.e, neginf=-np.e), weights)
    return np.arcsinh(sums * CHECK_SCALE)


def _combined(parts: list[np.ndarray]) -> np.ndarray:
    total: Any = 0.0
    for weight, part in zip(_weights(len(parts)), parts, strict=True):
        total = total + weight * part
    return np.atleast_1d(total)


@functools.lru_cache(maxsize=8)
def _weights(count: int) -> np.ndarray:
    return 0.5 + np.random.Generator(np.random.SFC64(0)).random(count)
