"""From an entry to the function or class that it names."""

import functools
import importlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from simstudy.config import catalog
from simstudy.config.study import Entry
from simstudy.errors import ConfigError
from simstudy.plan.loading import import_target


def resolved(group: str, entry: Entry, folders: Sequence[Path]) -> Entry:
    """The entry with its target imported, its name fixed, and a built-in one's default options filled in."""
    target, options = entry.target, entry.options
    if isinstance(target, str) and "." in target:
        target = import_target(target, folders)
    elif isinstance(target, str):
        target, defaults = builtin(group, target)
        options = defaults | options
    if not callable(target):
        raise ConfigError(f"{entry.target} is a {type(target).__name__}. Name a function or a class.")
    return replace(entry, target=target, name=entry.label, options=options)


def builtin(group: str, name: str) -> tuple[Callable[..., Any], dict[str, Any]]:
    options = catalog.settings(group, name)
    module, _, attribute = options.pop("_target_").rpartition(".")
    return getattr(importlib.import_module(module), attribute), options


def mark(target: Any, name: str) -> Any:
    """What a decorator left on a function, on the function behind a partial, or on an object's `__call__`."""
    while isinstance(target, functools.partial) and not hasattr(target, name):
        target = target.func
    return getattr(target, name, None) or getattr(type(target).__call__, name, None)
