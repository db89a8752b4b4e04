"""The ways to write a scenario, estimator or metric, brought to one form."""

import dataclasses
import functools
import pickle
from collections.abc import Mapping
from typing import Any

from simstudy.config import catalog
from simstudy.config.study import Entry
from simstudy.errors import ConfigError, suggest

GROUPS = {"scenario": "scenario", "estimators": "estimator", "metrics": "metric", "measures": "measure"}


def read_entries(key: str, value: Any) -> list[Entry]:
    """The entries under `key`: one or a list of them, or a mapping of names to functions."""
    if value is None:
        return []
    if (
        isinstance(value, Mapping)
        and value
        and "_target_" not in value
        and all(map(callable, value.values()))
    ):
        value = [{"name": name, "_target_": target} for name, target in value.items()]
    items = value if isinstance(value, list | tuple) else [value]
    if not items and key in ("scenario", "estimators"):
        raise ConfigError(
            f"{key} is an empty list. Name at least one; `simstudy list` shows the built-in ones."
        )
    return [_entry(GROUPS[key], item) for item in items]


def _entry(group: str, item: Any) -> Entry:
    options = dict(item) if isinstance(item, Mapping) else {"_target_": item}
    name = options.pop("name", None)
    target = options.pop("_target_", name)
    if group == "scenario" and dataclasses.is_dataclass(target) and not isinstance(target, type):
        _refuse_other_attributes(target)
        fields = (field.name for field in dataclasses.fields(target) if field.init)
        options = {field: getattr(target, field) for field in fields} | options
        target = type(target)
    if isinstance(target, str) and "." not in target:
        builtin = _builtin_name(group, target)
        name, target = (None if name == target else name), builtin
    elif not (isinstance(target, str) or callable(target)):
        kind = "a dataclass" if group == "scenario" else "a function"
        raise ConfigError(
            f"{item!r} names no {group}. Give a built-in name, {kind}, its dotted path, "
            "or a mapping with one of those under _target_."
        )
    if name is not None and not str(name).strip():
        raise ConfigError(f"The name of the {group} {target!r} is empty. Give it one, or leave `name` out.")
    return Entry(target, None if name is None else str(name), options)


def _refuse_other_attributes(scenario: Any) -> None:
    """A scenario is made again from its fields for each cell, which would lose anything set on it since."""
    fields = {field.name for field in dataclasses.fields(scenario) if field.init}
    others = {
        name: value
        for name, value in getattr(scenario, "__dict__", {}).items()
        if name not in fields
        and not isinstance(getattr(type(scenario), name, None), functools.cached_property)
    }
    remade = vars(dataclasses.replace(scenario)) if others else {}
    for name, value in others.items():
        if name not in remade or _differ(value, remade[name]):
            raise ConfigError(
                f"{type(scenario).__name__}.{name} does not follow from the scenario's fields, so it would "
                "be lost. Make it a field, or compute it from them without unseeded randomness."
            )


def _differ(first: Any, second: Any) -> bool:
    try:
        return repr(first) != repr(second) and pickle.dumps(first) != pickle.dumps(second)
    except (pickle.PicklingError, TypeError, AttributeError):
        return False  # such as two closures, which cannot be compared


def _builtin_name(group: str, name: str) -> str:
    if found := catalog.find(group, name):
        return found
    if "," in name:
        raise ConfigError(f"{name!r} is one piece of text. Write a list in brackets: [{name}].")
    hint = suggest(name, catalog.names(group))
    raise ConfigError(f"Unknown {group} {name!r}. {hint} Name your own with its module: mine.{name}.")
