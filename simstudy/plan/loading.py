"""Importing the user's code as it stands on disk now, with mistakes turned into short messages."""

import atexit
import contextlib
import gc
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import simstudy
from simstudy.config import catalog
from simstudy.config.study import Entry
from simstudy.errors import ConfigError, describe, suggest
from simstudy.module_shadowing import shadowing_error
from simstudy.plan.code_versions import is_users_file, is_users_module, location

# By file. Reloading a module gives it a new spec.
_FIRST_SEEN: dict[str, tuple[ModuleSpec, bytes]] = {}


class SourceLoader(SourceFileLoader):
    """Runs the given source. Cached bytecode would miss an edit made within a second of the last."""

    def __init__(self, name: str, path: str, source: bytes) -> None:
        super().__init__(name, path)
        self.source = source

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.source, self.path, "exec", dont_inherit=True)


class UsersFinder:
    """Finds modules as Python does, and gives those in the user's folders a `SourceLoader`."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = folders

    def holds(self, file: str | None) -> bool:
        return bool(
            file and is_users_file(file) and any(map(Path(file).resolve().is_relative_to, self.folders))
        )

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec = None if name in sys.stdlib_module_names else PathFinder.find_spec(name, path)
        if not (spec and spec.origin and spec.origin.endswith(".py") and self.holds(spec.origin)):
            return None
        spec.loader = SourceLoader(name, spec.origin, Path(spec.origin).read_bytes())
        return spec

    def modules(self) -> dict[str, ModuleType]:
        return {
            name: module
            for name, module in list(sys.modules.items())
            if not name.startswith("__") and self.holds(file := location(module))
            if Path(str(file)).suffix in (".py", "")
        }


@contextlib.contextmanager
def users_code(folders: Sequence[Path], *, reread: bool) -> Iterator[None]:
    """Make modules in `folders` importable, and forget them afterwards so that the next run sees edits.

    With `reread`, modules that the caller imported and has since edited are read from disk again.
    """
    finder = UsersFinder([folder.resolve() for folder in folders])
    callers = finder.modules()
    if reread and any(map(_edited_since_import, callers.values())):
        for name in callers:
            del sys.modules[name]
    # Last on the path, so that a user's random.py cannot break the libraries.
    added = [str(folder) for folder in finder.folders]
    sys.path.extend(added)
    sys.meta_path.insert(0, finder)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        for name in finder.modules():
            del sys.modules[name]
        sys.modules.update(callers)
        sys.meta_path.remove(finder)
        for folder in added:
            del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]


def homes(paths: Iterable[str]) -> list[Path]:
    """The folders from which Python would import those of the dotted paths that are the user's."""
    specs = (PathFinder.find_spec(top) for top in dict.fromkeys(path.partition(".")[0] for path in paths))
    files = (spec.origin for spec in specs if spec and spec.origin and is_users_module(spec.name))
    return [
        file.parents[1 if file.stem == "__init__" else 0] for file in map(Path, filter(is_users_file, files))
    ]


def loaded_source(namespace: dict[str, Any]) -> bytes | None:
    """The source that a module was run from, or the earliest that a run has seen of it."""
    if isinstance(loader := namespace.get("__loader__"), SourceLoader):
        return loader.source
    file, spec = namespace.get("__file__") or "", namespace.get("__spec__")
    if spec is None or not file.endswith(".py") or not Path(file).is_file():
        return None
    if file not in _FIRST_SEEN or _FIRST_SEEN[file][0] is not spec:
        _FIRST_SEEN[file] = spec, Path(file).read_bytes()
    return _FIRST_SEEN[file][1]


def outdated_files(namespaces: Iterable[dict[str, Any]]) -> set[Path]:
    """The files of these modules that are known to differ from what is in memory."""
    known = ((Path(each["__file__"]), source) for each in namespaces if (source := loaded_source(each)))
    return {file for file, source in known if file.is_file() and file.read_bytes() != source}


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


def import_target(path: str, folders: Sequence[Path]) -> Any:
    """The object at a dotted path that the user wrote."""
    parts = path.split(".")
    if not all(part.isidentifier() for part in parts):
        raise ConfigError(f"{path!r} is not a dotted path. Write module.name, such as mine.smooth.")
    if parts[0] == "__main__":
        raise ConfigError(f"{parts[-1]} was defined in a script or notebook. Pass the object itself.")
    _refuse_shadowing("estimators", folders)
    _refuse_shadowing(parts[0], folders)
    # A command skips the last garbage collection, but that is what closes a file left open by this code.
    atexit.unregister(gc.freeze)
    target: Any = _import(parts[0], folders)
    for depth, part in enumerate(parts[1:], start=1):
        owner = ".".join(parts[:depth])
        if hasattr(target, part):
            target = getattr(target, part)
        elif hasattr(target, "__path__") and importlib.util.find_spec(f"{owner}.{part}"):
            target = _import(f"{owner}.{part}", folders)
        elif part == "py":
            raise ConfigError(f"{path} is a file. Name a function or class in it, as in {owner}.name.")
        else:
            public = [name for name in dir(target) if not name.startswith("_")]
            raise ConfigError(f"{owner} has no {part!r}. {suggest(part, public)}")
    return target


def _import(name: str, folders: Sequence[Path]) -> ModuleType:
    try:
        return importlib.import_module(name)
    except SyntaxError as error:
        where = f"{Path(error.filename or name).name}, line {error.lineno}"
        raise ConfigError(f"{where}, has a syntax error: {error.msg}. Mend it and run again.") from None
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == name:
            nearby = [file.stem for folder in folders for file in folder.glob("*.py")]
            hint = suggest(name, nearby) if nearby else f"Put {name}.py there."
            raise ConfigError(
                f"No module {name!r} in the working folder or beside the study. {hint}"
            ) from None
        raise ConfigError(f"Importing {name} failed{users_line(error)}: {describe(error)}") from None


def users_line(error: BaseException) -> str:
    """Where in the user's own files an exception last passed, as a phrase."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if Path(frame.filename).is_file() and is_users_file(frame.filename):
            return f" at {Path(frame.filename).name}, line {frame.lineno}"
    return ""


def _refuse_shadowing(name: str, folders: Sequence[Path]) -> None:
    files = (file for folder in folders for file in (folder / f"{name}.py", folder / name / "__init__.py"))
    if mine := next(filter(Path.is_file, files), None):
        found = importlib.util.find_spec(name)
        if found and Path(found.origin or "").resolve() != mine.resolve():
            raise shadowing_error(mine, name)


def _edited_since_import(module: ModuleType) -> bool:
    file = Path(location(module) or "")
    return is_users_module(module.__name__) and file.is_file() and file.stat().st_mtime > simstudy.IMPORTED_AT
