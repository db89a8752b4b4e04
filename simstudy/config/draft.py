"""A study's settings while overrides are applied to them."""

import difflib
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from simstudy.config.design import design_rows
from simstudy.config.entries import GROUPS, read_entries
from simstudy.config.overrides import Override
from simstudy.config.study import DesignRow, Entry
from simstudy.errors import ConfigError, suggest


class Draft:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings: dict[str, Any] = settings | {key: self._entries(key, settings[key]) for key in GROUPS}
        self.shared_parameters: dict[str, Any] = {}

    def apply(self, overrides: Iterable[Override]) -> None:
        # From the general to the particular, so `scenario.shift=1 scenario=mine.Shifted` means what it says.
        for override in sorted(
            overrides, key=lambda override: (override.key != "design", override.key.count("."))
        ):
            key, _, path = override.key.partition(".")
            if key not in self.settings:
                raise ConfigError(f"Unknown key {key!r}. {self._remedy(override.key)}")
            if not path:
                self._set(key, override)
            elif key in GROUPS:
                self._set_option(key, path, override)
            elif key in ("backend", "precision", "null_value", "null_when", "labels", "sizes"):
                current = self.settings[key] if isinstance(self.settings[key], Mapping) else {}
                self.settings[key] = {**current, path: override.value}
            else:
                raise ConfigError(f"{key} has no parts, so {override.key} means nothing. Write {key}=….")

    def _remedy(self, written: str) -> str:
        """For an unknown key, which is often a parameter, a size or an option without its prefix."""
        key = written.partition(".")[0]
        for group in GROUPS:
            for entry in self.settings[group] or ():
                if key == entry.label and key != written:
                    return f"Write {group}.{written}."
                if key in entry.options:
                    return (
                        f"Write scenario.{key}."
                        if group == "scenario"
                        else f"Write {group}.{entry.label}.{key}."
                    )
        if near := difflib.get_close_matches(key.lower(), self.settings, n=1, cutoff=0.7):
            return f"Did you mean {near[0]!r}?"
        return (
            f"A scenario's parameter is scenario.{key}, an estimator's option is estimators.NAME.{key}, and "
            "sample sizes go under sizes. `simstudy run --help` lists the keys."
        )

    @staticmethod
    def _entries(key: str, value: Any) -> list[Entry] | None:
        return None if value is None else read_entries(key, value)

    def _set(self, key: str, override: Override) -> None:
        value, current = override.value, self.settings[key]
        if key == "scenario" and current and names_no_target(value):
            self._share(value)
            return
        if key in GROUPS:
            value = self._entries(key, value)
        if key == "design":
            value = design_rows(value)
            self._give_way_to(value)
        if key == "backend" and isinstance(value, str):
            value = {"name": value}
        if override.action == "append" and key in (*GROUPS, "sizes", "exclude", "alpha", "reuse"):
            if key == "metrics" and current is None:
                raise ConfigError("This study lists no metrics to add to. Name them all: metrics=levy,auc.")
            value = [*_as_list(current), *_as_list(value)]
        elif override.action == "remove" and key in GROUPS and value:
            unwanted = [self._named(key, entry.label) for entry in value]
            value = [entry for entry in current if entry not in unwanted]
        elif override.action == "remove":
            value = None
        if key == "scenario" and override.action == "set" and _labels(value) != _labels(current):
            # A built-in study's claims and tables are about its own scenarios.
            self.settings["exhibits"] = None
        self.settings[key] = value

    def _give_way_to(self, design: Sequence[DesignRow]) -> None:
        """A design replaces what all its rows set, in the study that it is added to."""
        if not design:
            return
        columns = set.intersection(*({name.lower() for name in row.values} for row in design))
        self.settings["scenario"] = [
            _without(entry, [name for name in entry.options if name.lower() in columns])
            for entry in self.settings["scenario"] or []
        ]
        self.shared_parameters = {
            name: value for name, value in self.shared_parameters.items() if name.lower() not in columns
        }
        if not columns.isdisjoint({"n", "sizes", "total"}):
            self.settings["sizes"] = None

    def _set_option(self, key: str, path: str, override: Override) -> None:
        owner, _, option = path.rpartition(".")
        entries = self.settings[key] or []
        if not owner and key != "scenario":
            raise ConfigError(f"Say whose option it is: {key}.NAME.{option}=….")
        if not owner and option not in ("name", "_target_") and override.action != "remove":
            self._share({option: override.value})
            return
        if not owner and override.action == "remove":
            self.shared_parameters.pop(option, None)
        chosen = [self._named(key, owner)] if owner else entries
        self.settings[key] = [
            _with_option(key, entry, option, override) if entry in chosen else entry for entry in entries
        ]

    def _share(self, parameters: Mapping[str, Any]) -> None:
        """They replace what each scenario has, and yield to what it is given later."""
        self.shared_parameters |= parameters
        self.settings["scenario"] = [_without(entry, parameters) for entry in self.settings["scenario"] or []]

    def _named(self, key: str, name: str) -> Entry:
        entries: list[Entry] = self.settings[key] or []
        for entry in entries:
            if entry.label == name or entry.target == name:
                return entry
        raise ConfigError(f"{name!r} is not among the study's {key}. {suggest(name, _labels(entries))}")


def _with_option(key: str, entry: Entry, option: str, override: Override) -> Entry:
    if override.action == "remove":
        return _without(entry, [option])
    written = {"_target_": entry.target, "name": entry.name, **entry.options, option: override.value}
    return read_entries(key, [written])[0]


def _without(entry: Entry, names: Container[str]) -> Entry:
    return replace(entry, options={name: value for name, value in entry.options.items() if name not in names})


def names_no_target(value: Any) -> bool:
    return isinstance(value, Mapping) and not {"_target_", "name"} & value.keys()


def _labels(entries: list[Entry] | None) -> set[str]:
    return {entry.label for entry in entries or []}


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]
