"""Checking options against a function's signature, and crossing their lists into single values."""

import collections.abc
import dataclasses
import hashlib
import inspect
import itertools
import math
import re
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from simstudy.config.limits import is_number, refuse_above
from simstudy.config.study import Label
from simstudy.config.yaml_text import as_boolean
from simstudy.errors import ConfigError, suggest

LONGEST_LABEL = 100
SEQUENCES = (tuple, list, collections.abc.Sequence, np.ndarray)
NAMED_TYPES = {kind.__name__.lower(): kind for kind in (*SEQUENCES, float, int, str, bool)}


def parameters_of(target: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(target).parameters
    except (TypeError, ValueError):
        return {"options": inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)}


class Sweep:
    """Every combination of the listed values of one scenario's, estimator's or metric's options."""

    def __init__(
        self,
        owner: str,
        target: Callable[..., Any],
        options: dict[str, Any],
        limit: int,
        fixed: dict[str, Any] | None = None,
    ) -> None:
        """`fixed` values replace options, and are single values even if they are lists."""
        parameters, fixed = parameters_of(target), fixed or {}
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        self.swept: list[str] = []
        self.values: dict[str, list[Any]] = {}
        for name, given in (options | fixed).items():
            if name not in parameters and not takes_any:
                raise ConfigError(f"{owner} has no parameter {name!r}. {suggest(str(name), parameters)}")
            kinds = _kinds(parameters[name]) if name in parameters else set()
            if name in fixed and isinstance(given, list | tuple):
                given = list(given) if kinds & {list, np.ndarray} else _frozen(list(given))
            elif name not in fixed and _is_sweep(given, kinds):
                if len(given) == 0:
                    raise ConfigError(f"{name} of {owner} is an empty list. Give at least one value.")
                refuse_above(limit, len(given), f"values of {name}")
                self.swept.append(name)
            values = given if name in self.swept else [given]
            if (
                name in parameters
                and str not in kinds
                and (bool in kinds or isinstance(parameters[name].default, bool))
            ):
                values = list(map(as_boolean, values))
            self.values[name] = [_coerced(f"{name} of {owner}", value, kinds) for value in values]
        self.count = math.prod(map(len, self.values.values()))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for combination in itertools.product(*self.values.values()):
            yield dict(zip(self.values, combination, strict=True))


def label(value: Any) -> Label:
    """A parameter's value as it stands in a results column."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int | float):
        return value
    text = spelled(value)
    if len(text) <= LONGEST_LABEL and not _is_table(value):
        return text
    return f"{type(value).__name__} {hashlib.sha256(text.encode()).hexdigest()[:8]}"


def spelled(value: Any) -> str:
    """A value as text that is the same in every process, and the same for 1 and 1.0."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, tuple | list):
        return f"({', '.join(map(spelled, value))})"
    if isinstance(value, Mapping):
        return f"{{{', '.join(sorted(f'{key}: {spelled(item)}' for key, item in value.items()))}}}"
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(spelled, value)))}}}"
    # The printed form of a table or an array is cut short, and depends on the terminal.
    if _is_table(value):
        return spelled([list(getattr(value, axis, ())) for axis in ("index", "columns")] + [value.to_numpy()])
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if any(isinstance(item, np.ndarray) or _is_table(item) for item in fields.values()):
            return type(value).__name__ + spelled(fields)
    return str(getattr(value, "__name__", None) or re.sub(r" at 0x[0-9a-fA-F]+", "", str(value)))


def _is_table(value: Any) -> bool:
    return hasattr(type(value), "to_numpy")


def _kinds(parameter: inspect.Parameter) -> set[Any]:
    """The types that a parameter's annotation allows, without their arguments."""
    annotation = parameter.annotation
    if annotation is parameter.empty:
        return {tuple} if isinstance(parameter.default, tuple) else set()
    if isinstance(annotation, str):
        names = re.sub(r"\[.*\]", "", annotation.removeprefix("Optional[")).rstrip("]").split("|")
        return {NAMED_TYPES.get(name.strip().rpartition(".")[2].lower(), name.strip()) for name in names} - {
            "None"
        }
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    members = typing.get_args(annotation) if is_union else (annotation,)
    return {typing.get_origin(member) or member for member in members} - {type(None)}


def _is_sweep(value: Any, kinds: set[Any]) -> bool:
    if not isinstance(value, list | tuple | range | np.ndarray):
        return False
    if kinds.intersection(SEQUENCES):
        return (
            isinstance(value, list) and all(isinstance(item, list | tuple) for item in value) and bool(value)
        )
    return isinstance(value, list | range) or (bool(kinds) and kinds <= {float, int, str, bool})


def _coerced(what: str, value: Any, kinds: set[Any]) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and math.isnan(value):
        raise ConfigError(f"{what} is NaN. Give a number.")
    if value is None or not kinds:
        return value
    if isinstance(value, list) and tuple in kinds:
        return _frozen(value)
    if isinstance(value, list) and np.ndarray in kinds:
        return np.array(value)
    if is_number(value) and int in kinds and float(value).is_integer():
        return int(value)
    if is_number(value) and float in kinds:
        return float(value)
    if kinds == {str} and isinstance(value, int | float):
        return str(value).lower()
    if kinds <= {float, int}:
        raise ConfigError(f"{what} must be a {'' if float in kinds else 'whole '}number, got {value!r}.")
    if kinds == {bool} and value not in (True, False):
        raise ConfigError(f"{what} must be true or false, got {value!r}.")
    if kinds == {tuple} and not isinstance(value, tuple | range | np.ndarray):
        raise ConfigError(f"{what} must be a list of values, got {value!r}. Put them in brackets.")
    return value


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
