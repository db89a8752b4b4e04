"""Reading a study's settings: Hydra composes the built-in ones, and a user's file goes on the defaults."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.utils import JobRuntime
from hydra.version import VersionBase
from omegaconf import OmegaConf

from simstudy.config import catalog
from simstudy.config.limits import MAX_CONFIG_BYTES, MAX_CONFIG_VALUES, refuse_above
from simstudy.config.yaml_text import Loader
from simstudy.errors import ConfigError, suggest

LITERAL_KEYS = ("name", "output", "aims")


def builtin_settings(study: str | None = None) -> dict[str, Any]:
    """The engine's defaults, with the built-in `study` composed on top."""
    hydra = GlobalHydra.instance()
    # The caller may be a Hydra application itself, whose state must survive.
    callers, hydra.hydra = hydra.hydra, None
    version_base, job = VersionBase.instance().version_base, JobRuntime().conf.copy()
    try:
        with initialize_config_module(catalog.PACKAGE, version_base="1.3"):
            composed = compose("config", [] if study is None else [f"study={study}"])
    finally:
        GlobalHydra.instance().hydra = callers
        VersionBase.instance().version_base, JobRuntime().conf = version_base, job
    settings: Any = OmegaConf.to_container(composed)
    return dict(settings)


def file_settings(path: Path, *, lower_keys: bool = True) -> dict[str, Any]:
    """What a user's YAML file sets. A study's own keys may be in any letter case."""
    try:
        refuse_above(MAX_CONFIG_BYTES, path.stat().st_size, f"bytes in {path}")
        text = path.read_text(encoding="utf-8-sig")
        root = yaml.compose(text, Loader)
        if not isinstance(root, yaml.MappingNode):
            raise ConfigError(f"{path} must hold keys and values, such as `replications: 1000`.")
        refuse_above(MAX_CONFIG_VALUES, _expanded_size(root, {}), f"values in {path}")
        loaded = yaml.load(text, Loader)
    except ConfigError:
        raise
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply, or contains itself. Flatten it.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise ConfigError(f"{path}, line {line}, is not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise ConfigError(f"{path} is not a valid study: {str(error).splitlines()[0]}") from None

    settings = {_key(key) if lower_keys else key: value for key, value in loaded.items()}
    if len(settings) < len(loaded):
        raise ConfigError(f"{path} has two keys that differ only in letter case. Remove one.")
    for key, node in root.value:
        if str(key.value).lower() in LITERAL_KEYS and isinstance(node, yaml.ScalarNode):
            settings[key.value.lower()] = None if node.tag.endswith(":null") else node.value
        elif scalar := _find(node, _is_misread_number):
            raise ConfigError(
                f"{path}, line {scalar.start_mark.line + 1}: YAML reads {scalar.value} in base "
                f"{60 if ':' in scalar.value else 8}. Write a plain number or a list, or put it in quotes."
            )
    return settings


def locate(source: str | Path) -> str | Path:
    """A built-in study's name, or the path of a user's file."""
    path = Path(source).expanduser()
    if isinstance(source, str) and (name := catalog.find("study", source)):
        return name
    if path.is_file() and path.suffix != ".py":
        return path
    nearby = [str(file) for pattern in ("*.yaml", "*.yml") for file in path.parent.glob(pattern)]
    hint = suggest(str(source), [*catalog.names("study"), *nearby, *map(str, path.glob("*.yaml"))])
    raise ConfigError(f"{str(source)!r} is neither a built-in study nor a YAML file. {hint}")


def _key(written: Any) -> str:
    """The names after a dot, as in `estimators.SFE.tolerance`, keep their letter case."""
    key, dot, path = str(written).partition(".")
    return key.lower() + dot + path


def _children(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [value for _, value in node.value]
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []


def _expanded_size(node: yaml.Node, known: dict[int, int]) -> int:
    """The number of values once aliases are written out, found without writing them out."""
    if id(node) not in known:
        known[id(node)] = 1 + sum(_expanded_size(child, known) for child in _children(node))
    return known[id(node)]


def _find(node: yaml.Node, test: Callable[[yaml.Node], bool]) -> yaml.Node | None:
    if isinstance(node, yaml.ScalarNode):
        return node if test(node) else None
    return next(filter(None, (_find(child, test) for child in _children(node))), None)


def _is_misread_number(scalar: yaml.Node) -> bool:
    """R's range 10:50 would be 650, and the seed 0123 would be 83."""
    return scalar.tag.endswith((":int", ":float")) and bool(
        re.fullmatch(r".*:.*|[-+]?0+[1-7]\d+", scalar.value)
    )
