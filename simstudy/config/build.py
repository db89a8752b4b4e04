"""Builds a `Study` from a built-in name or a file, and overrides."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from simstudy.config.composition import interpolated, layers_of, plain, with_design_path
from simstudy.config.draft import Draft
from simstudy.config.entries import GROUPS
from simstudy.config.overrides import Override
from simstudy.config.sources import builtin_settings, locate
from simstudy.config.study import Study
from simstudy.config.validation import validated
from simstudy.errors import ConfigError


def build_study(source: str | Path | None, overrides: Sequence[Override] = ()) -> Study:
    """`source` is a built-in study's name or a YAML file; None starts from the engine's defaults alone."""
    found = None if source is None else locate(source)
    overrides = [replace(each, value=plain(each.value)) for each in overrides]
    if not isinstance(found, Path):
        base = builtin_settings(found)
        draft = Draft(base)
        draft.apply(interpolated([], base, overrides)[1])
        return validated(draft, (Path.cwd(),))
    base = builtin_settings() | {"name": found.stem}
    layers, overrides = interpolated(layers_of(found), base, overrides)
    draft = Draft(base)
    for layer in map(with_design_path, layers):
        # A new scenario drops the exhibits, so a layer's own come last.
        keys = sorted(layer, key=lambda key: key == "exhibits")
        draft.apply([Override(key, layer[key]) for key in keys])
    draft.apply(overrides)
    _refuse_missing_values(draft, found)
    return validated(draft, tuple(dict.fromkeys([found.resolve().parent, Path.cwd()])))


def _refuse_missing_values(draft: Draft, path: Path) -> None:
    """In Hydra's files, ??? marks a value that must be given."""
    values = draft.settings | {f"scenario.{name}": value for name, value in draft.shared_parameters.items()}
    for key in GROUPS:
        for entry in draft.settings[key] or ():
            values |= {f"{key}.{entry.label}.{name}": value for name, value in entry.options.items()}
    for key, value in values.items():
        if isinstance(value, str) and value == "???":
            raise ConfigError(f"{path} leaves {key} open, as ???. Give it a value.")
