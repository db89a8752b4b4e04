"""What is built in: the files of the Hydra groups in `simstudy.conf`."""

import functools
from importlib import resources
from typing import Any

import yaml

from simstudy.config.yaml_text import Loader
from simstudy.literals import decided

PACKAGE = "simstudy.conf"


@functools.cache
def names(group: str) -> tuple[str, ...]:
    folder = resources.files(PACKAGE) / group
    files = folder.iterdir() if folder.is_dir() else ()
    found = (file.name.removesuffix(".yaml") for file in files if file.name.endswith(".yaml"))
    return tuple(sorted(found))


def find(group: str, name: str) -> str | None:
    """The built-in name that equals `name` but for letter case."""
    return next((known for known in names(group) if known.lower() == name.lower()), None)


def text(group: str, name: str) -> str:
    return (resources.files(PACKAGE) / group / f"{name}.yaml").read_text(encoding="utf-8")


def settings(group: str, name: str) -> dict[str, Any]:
    return dict(decided(yaml.load(text(group, name), Loader)))
