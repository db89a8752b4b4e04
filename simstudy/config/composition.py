"""Hydra's habits: a `defaults` list in a user's file, and `${…}` there or in an override."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from simstudy.config import catalog
from simstudy.config.draft import names_no_target
from simstudy.config.entries import GROUPS
from simstudy.config.overrides import Override
from simstudy.config.sources import builtin_settings, file_settings
from simstudy.errors import ConfigError, suggest
from simstudy.literals import decided

Layer = dict[str, Any]
GROUP_KEYS = {group: key for key, group in GROUPS.items()}
LAYERS = "_layers_"
# The folder of a layer's file, from which the path of its design starts.
FOLDER = "_folder_"
# The last name in a reference that is relative, as in ${.mu}, or goes through a list, as in ${scenario.0.mu}.
LOCAL_REFERENCE = re.compile(r"\$\{(?:\.|[\w.]+[.\[]\d+\]?\.)(?:[\w.]*\.)?([\w-]+)\}")
USERS_RESOLVER = re.compile(r"\$\{\s*(?!oc\.)[\w.-]+\s*:")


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
        own[FOLDER] = str(path.parent)
    layers: list[Layer] = []
    for entry in defaults if "_self_" in defaults else [*defaults, "_self_"]:
        layers += [own] if entry == "_self_" else _default(entry, path, (*within, path.resolve()))
    return layers


def with_design_path(layer: Layer) -> Layer:
    settings = dict(layer)
    folder = settings.pop(FOLDER, None)
    if folder and isinstance(settings["design"], str):
        settings["design"] = str(folder / Path(settings["design"]).expanduser())
    return settings


def interpolated(
    layers: list[Layer], base: Layer, overrides: Sequence[Override]
) -> tuple[list[Layer], list[Override]]:
    """Both with each `${…}` replaced, and without the keys that are only there to be referred to."""
    typed = [each.value for each in overrides if each.interpolates]
    if not typed and "${" not in repr(layers):
        return layers, list(overrides)
    if USERS_RESOLVER.search(repr([layers, typed])):  # it must get numbers, and never an `Unquoted`
        layers, typed = decided(layers), decided(typed)
        overrides = [replace(each, value=decided(each.value)) for each in overrides]
    variables = set(re.findall(r"\$\{\.*([\w-]+)", repr(layers))) - base.keys()
    given = [
        {each.key: each.value}
        for each in overrides
        if each.action == "set" or each.key.partition(".")[0] in variables
    ]
    _refuse_outdated_references([*layers, *given])
    try:
        whole = OmegaConf.create(base, flags={"allow_objects": True})
        for key, value in (item for layer in [*layers, *given] for item in layer.items()):
            # An option of a list's entry is nothing that can be referred to.
            with contextlib.suppress(OmegaConfBaseException, TypeError, ValueError):
                OmegaConf.update(whole, key, value, merge=isinstance(value, Mapping))
        whole[LAYERS] = [layers, typed]
        # A later layer or an override may yet fill in a ???.
        resolved: Any = OmegaConf.to_container(whole[LAYERS], resolve=True)
    except OmegaConfBaseException as error:
        raise ConfigError(
            f"{str(error).splitlines()[0]}. Mend that ${{…}}, or write \\${{ for the text."
        ) from None
    layers, values = resolved
    overrides = [replace(each, value=values.pop(0)) if each.interpolates else each for each in overrides]
    return (
        [{key: value for key, value in layer.items() if key not in variables} for layer in layers],
        [each for each in overrides if each.key.partition(".")[0] not in variables],
    )


def _refuse_outdated_references(layers: list[Layer]) -> None:
    """A local reference sees only its own file, and would miss a value that is set later."""
    for position, layer in enumerate(layers):
        later = {name for each in layers[position + 1 :] for name in _names_set_by(each)}
        for name in LOCAL_REFERENCE.findall(repr(layer)):
            if name in later:
                raise ConfigError(
                    f"A ${{…}} would still give the file's own {name}, which is set again later. Keep that "
                    f"value in a top-level key, such as my_{name}, and refer to it as ${{my_{name}}}."
                )


def _names_set_by(layer: Layer) -> Iterator[str]:
    for key, value in layer.items():
        yield key.rpartition(".")[2]
        if names_no_target(value):
            yield from value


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
        # Hydra's keywords, `optional` and `override`, come before the group.
        keywords, _, group = str(written).strip().rpartition(" ")
        group = group.strip("/")
        if options is None or group.startswith("hydra/"):
            continue
        names = _listed(options)
        if "optional" in keywords:
            names = [name for name in names if _exists(group, name, path)]
        layers = [layer for name in names for layer in _option(group, name, path, within, packaged=True)]
        key = GROUP_KEYS.get(group, group)
        if layers and isinstance(options, list) and key in GROUPS:
            yield {key: [layer[key] for layer in layers]}
        else:
            yield from layers


def _files(group: str, option: str, path: Path) -> list[Path]:
    candidates = (path.parent / group / f"{option}{suffix}" for suffix in (".yaml", ".yml", ""))
    return [file for file in candidates if file.is_file()]


def _exists(group: str, option: str, path: Path) -> bool:
    return bool(_files(group, option, path) or catalog.find(GROUPS.get(group, group), option))


def _option(group: str, option: str, path: Path, within: tuple[Path, ...], *, packaged: bool) -> list[Layer]:
    key = GROUP_KEYS.get(group, group)
    for file in _files(group, option, path):
        if file.resolve() != path.resolve() or not catalog.find("study", option):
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
