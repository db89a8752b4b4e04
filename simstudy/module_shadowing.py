"""A user's own `estimators.py` is an easy file to write, and hides the package of that name."""

import importlib.util
from pathlib import Path

from simstudy.errors import ConfigError

ESTIMATORS_FOLDER = Path(__file__).resolve().parent.with_name("estimators")


def require_our_estimators() -> None:
    found = importlib.util.find_spec("estimators")
    if found and found.origin and Path(found.origin).resolve().parent != ESTIMATORS_FOLDER:
        raise shadowing_error(Path(found.origin), "estimators")


def shadowing_error(file: Path, name: str) -> ConfigError:
    owner = "simstudy's package" if name == "estimators" else "another module named"
    return ConfigError(f"Your {file} clashes with {owner} {name!r}. Rename it, for example to my_{name}.py.")
