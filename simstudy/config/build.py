"""Builds a `Study` from a built-in name or a file, and overrides."""

from collections.abc import Sequence
from pathlib import Path

from simstudy.config.draft import Draft
from simstudy.config.overrides import Override
from simstudy.config.sources import builtin_settings, file_settings, locate
from simstudy.config.study import Study
from simstudy.config.validation import validated


def build_study(source: str | Path | None, overrides: Sequence[Override] = ()) -> Study:
    """`source` is a built-in study's name or a YAML file; None starts from the engine's defaults alone."""
    found = None if source is None else locate(source)
    folders = [Path.cwd()]
    if isinstance(found, Path):
        draft = Draft(builtin_settings() | {"name": found.stem})
        written = file_settings(found)
        exhibits = [Override("exhibits", written.pop("exhibits", None))]
        draft.apply([Override(key, value) for key, value in written.items()] + exhibits)
        folders.insert(0, found.resolve().parent)
    else:
        draft = Draft(builtin_settings(found))
    draft.apply(overrides)
    return validated(draft, tuple(dict.fromkeys(folders)))
