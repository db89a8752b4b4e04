"""Hydra's habits in a user's file: a `defaults` list, and `${…}`."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from simstudy.config import catalog
from simstudy.config.entries import GROUPS
from simstudy.config.overrides import Override
from simstudy.config.sources import builtin_settings, file_settings
from simstudy.errors import ConfigError, suggest

Layer = dict[str, Any]
GROUP_KEYS = {group: key for key, group in GROUPS.items()}
LAYERS = "_layers_"


def layers_of(path: Path, within: tuple[Path, ...] = ()) -> list[Layer]:
    """The settings of a file and of its defaults, in the order in which they apply."""
    if path.resolve() in within:
        raise ConfigError(f"{path} is among its own defaults. Remove it from one of the lists.")
    own = file_settings(path)
    own.pop("hydra", None)
    defaults = own.pop("defaults", None) or []
    if not isinstance(defaults, list):
        raise ConfigError(f"{path}: defaults must be a list, such as [paper, _self_].")
    if isinstance(own.get("design"), str):
        own["design"] = str(path.parent / Path(own["design"]).expanduser())
    layers: list[Layer] = []
    for entry in defaults if "_self_" in defaults else [*defaults, "_self_"]:
        layers += [own] if entry == "_self_" else _default(entry, path, (*within, path.resolve()))
    return layers


def interpolated(
    layers: list[Layer], base: Layer, overrides: Sequence[Override]
) -> tuple[list[Layer], set[str]]:
    """The layers with each `${…}` replaced, and the keys that are only there to be referred to."""
    referred = set(re.findall(r"\$\{\.*([\w-]+)", repr(layers)))
    if "${" not in repr(layers):
        return layers, set()
    try:
        whole = OmegaConf.create(base)
        given = [{each.key: each.value} for each in overrides if each.action == "set"]
        for key, value in (item for layer in [*layers, *given] for item in layer.items()):
            # A function, or an option of a list's entry, is nothing that can be referred to.
            with contextlib.suppress(OmegaConfBaseException, TypeError, ValueError):
                OmegaConf.update(whole, key, value, merge=isinstance(value, Mapping))
        whole[LAYERS] = layers
        return plain(whole[LAYERS]), referred - base.keys()
    except OmegaConfBaseException as error:
        raise ConfigError(
            f"{str(error).splitlines()[0]}. Mend that ${{…}}, or write \\${{ for the text."
        ) from None


def plain(value: Any) -> Any:
    """A value with any part that comes from a Hydra application as plain lists and dicts."""
    if isinstance(value, DictConfig | ListConfig):
        return OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
    if type(value) is dict:
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if type(value) is list else value


def _default(entry: Any, path: Path, within: tuple[Path, ...]) -> Iterator[Layer]:
    """An entry is a file or a built-in study, or `group: option`."""
    if not isinstance(entry, dict):
        group, _, option = str(entry).strip("/").rpartition("/")
        yield from _option(group, option, path, within, packaged=False)
        return
    for written, options in entry.items():
        group = written.split()[-1].strip("/")
        if options is None or group.startswith("hydra/"):
            continue
        layers = [
            layer
            for option in _listed(options)
            for layer in _option(group, option, path, within, packaged=True)
        ]
        key = GROUP_KEYS.get(group, group)
        yield from (
            [{key: [layer[key] for layer in layers]}]
            if isinstance(options, list) and key in GROUPS
            else layers
        )


def _option(group: str, option: str, path: Path, within: tuple[Path, ...], *, packaged: bool) -> list[Layer]:
    key = GROUP_KEYS.get(group, group)
    for file in (path.parent / group / f"{option}{suffix}" for suffix in (".yaml", ".yml", "")):
        if file.is_file() and (file.resolve() != path.resolve() or not catalog.find("study", option)):
            is_study = key == "study" or not packaged or "@package _global_" in file.read_text("utf-8-sig")
            return layers_of(file, within) if is_study else [{key: file_settings(file, lower_keys=False)}]
    if group in ("", "study") and (study := catalog.find("study", option)):
        # Without its name, so that the built-in study's own results folder is left alone.
        base, settings = builtin_settings(), builtin_settings(study)
        return [{name: value for name, value in settings.items() if name != "name" and value != base[name]}]
    if group and catalog.find(GROUPS.get(key, group), option):
        return [{key: option}]
    choices = [
        *catalog.names(group or "study"),
        *(file.stem for file in (path.parent / group).glob("*.yaml")),
    ]
    raise ConfigError(
        f"{path}: its default {option!r} is no file and is not built in. {suggest(option, choices)}"
    )


def _listed(options: Any) -> list[str]:
    return list(map(str, options if isinstance(options, list) else [options]))
