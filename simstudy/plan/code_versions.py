"""Whether a module is the user's, ours or a library's, and the version of one that is not the user's."""

import functools
import hashlib
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from simstudy.module_shadowing import ESTIMATORS_FOLDER

ENGINE_FOLDER = Path(__file__).resolve().parent.parent
OUR_PACKAGES = ("simstudy", "estimators")
METHOD_PACKAGES = ("estimators", "simstudy.scenarios", "simstudy.roc")

# Raise a number when what it covers gives other rows: users' stored work is then computed again.
# tests/plan/test_pinned_results.py fails if the rows change and the number does not.
ENGINE_VERSION = 1
METHODS_VERSION = 1
# For a change within one package of methods, so that the stored work of all others stays in use.
PACKAGE_VERSIONS = {"estimators.adaptive": 2, "simstudy.roc.fitting": 2}

STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()


@functools.cache
def is_users_file(file: str) -> bool:
    path = Path(file).resolve()
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not installed and not any(
        map(path.is_relative_to, (STANDARD_LIBRARY, ENGINE_FOLDER, ESTIMATORS_FOLDER))
    )


def location(module: ModuleType) -> str | None:
    """A module's file, or the folder of a package that has no `__init__.py`."""
    attributes = getattr(module, "__dict__", {})
    return attributes.get("__file__") or next(iter(attributes.get("__path__", ())), None)


def is_ours(name: str) -> bool:
    return name.partition(".")[0] in OUR_PACKAGES


def is_users_module(name: str | None) -> bool:
    """Scripts, notebooks and code of unknown origin count as the user's."""
    top = (name or "__main__").partition(".")[0]
    if top in OUR_PACKAGES or top in sys.builtin_module_names:
        return False
    module = sys.modules.get(name or "") or sys.modules.get(top)
    if module is None or top == "__main__":
        return True
    file = location(module)
    return top not in sys.stdlib_module_names if file is None else is_users_file(file)


def release(module: str) -> str:
    """Text that changes whenever the code behind a module that is not the user's may have."""
    top = module.partition(".")[0]
    if top in OUR_PACKAGES:
        return methods_release(module) if module.startswith(METHOD_PACKAGES) else engine_release()
    if top in sys.stdlib_module_names or top not in sys.modules:
        return ""
    if top in ("numpy", "scipy", "pandas"):
        return str(sys.modules[top].__version__)
    # Any other package may be the user's own, installed again under the same version.
    return _installed_release(
        location(sys.modules[top]) or "", str(getattr(sys.modules[top], "__version__", ""))
    )


def methods_release(module: str = "estimators") -> str:
    import scipy

    return f"methods {methods_version(module)}, SciPy {scipy.__version__}"


def methods_version(module: str) -> str:
    """With the numbers of the packages that the module is in, or holds."""
    own = (
        number
        for package, number in PACKAGE_VERSIONS.items()
        if f"{module}.".startswith(f"{package}.") or package.startswith(f"{module}.")
    )
    return ".".join(map(str, (METHODS_VERSION, *own)))


def engine_release() -> str:
    """Covers all that decides a row besides its scenario, estimator and metrics."""
    import numpy

    return f"engine {ENGINE_VERSION}, NumPy {numpy.__version__}"


@functools.cache
def _installed_release(file: str, version: str) -> str:
    path, digest = Path(file), hashlib.sha256()
    for source in sorted(path.parent.rglob("*.py")) if path.stem == "__init__" else [path]:
        if source.is_file():
            digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
    return version + digest.hexdigest()[:16]
