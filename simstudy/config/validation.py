"""The rules for each key of a study."""

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from simstudy.config import catalog, limits
from simstudy.config.design import crossed
from simstudy.config.draft import Draft
from simstudy.config.limits import is_number, whole
from simstudy.config.study import Backend, Entry, Size, Study
from simstudy.config.yaml_text import as_boolean
from simstudy.errors import ConfigError, suggest
from simstudy.literals import decided

# Only the study's code tells whether a parameter that these name takes text. Labels always do.
MAY_HOLD_TEXT = ("null_when", "claims", "labels")


def validated(draft: Draft, code_folders: tuple[Path, ...]) -> Study:
    settings = {
        key: value if key in MAY_HOLD_TEXT else decided(value) for key, value in draft.settings.items()
    }
    for key in ("scenario", "estimators"):
        if not settings[key]:
            raise ConfigError(
                f"The study has no {key}. Set `{key}`; `simstudy list` shows the built-in ones."
            )
    name = _text("name", settings["name"])
    replications = whole("replications", settings["replications"], 1, limits.MAX_REPLICATIONS)
    cap = whole("max_replications", settings["max_replications"], 1, limits.MAX_REPLICATIONS)
    precision = _precision(settings["precision"])
    if precision is not None and cap < replications:
        raise ConfigError(f"max_replications ({cap}) is below replications ({replications}). Raise it.")
    if not isinstance(report := as_boolean(settings["report"]), bool):
        raise ConfigError(f"report must be true or false, got {settings['report']!r}.")
    jobs = settings["jobs"]
    return Study(
        name=name,
        output=_output(settings["output"], name),
        seed=whole("seed", settings["seed"], 0, 2**128),
        replications=replications,
        scenarios=tuple(settings["scenario"]),
        shared_parameters=draft.shared_parameters,
        sizes=_sizes(settings["sizes"]),
        design=settings["design"] or (),
        exclude=tuple(_text("exclude", query) for query in _listed(settings["exclude"])),
        estimators=tuple(settings["estimators"]),
        metrics=None if settings["metrics"] is None else tuple(settings["metrics"]),
        precision=precision,
        max_replications=cap,
        level=_probability("level", settings["level"], "0.95"),
        alpha=tuple(
            dict.fromkeys(_probability("alpha", each, "0.01") for each in _listed(settings["alpha"]))
        ),
        null_when=_mapping("null_when", settings["null_when"], "{delta: 0}"),
        measures=tuple(settings["measures"] or ()),
        claims=settings["claims"],
        timeout=None if settings["timeout"] is None else _positive("timeout", settings["timeout"], "60"),
        shard=_shard(settings["shard"]),
        reuse=tuple(
            Entry(each).label if callable(each) else _text("reuse", each)
            for each in _listed(settings["reuse"])
        ),
        labels={
            name: str(text)
            for name, text in _mapping("labels", settings["labels"], "{n: Sample size}").items()
        },
        aims=None if settings["aims"] is None else _text("aims", settings["aims"]),
        null_value=_null_value(settings["null_value"]),
        reference=None if settings["reference"] is None else _text("reference", settings["reference"]),
        jobs=None if jobs in (None, -1) else whole("jobs", jobs, 1, limits.MAX_JOBS),
        backend=_backend(settings["backend"]),
        report=report,
        exhibits=_exhibits(settings["exhibits"]),
        curves=_text("curves", settings["curves"]),
        code_folders=code_folders,
    )


def _number(key: str, value: Any) -> float:
    if not (is_number(value) and math.isfinite(value)):
        raise ConfigError(f"{key} must be one finite number, got {value!r}.")
    return float(value)


def _text(key: str, value: Any) -> str:
    if not (isinstance(value, str) and value.strip()):
        raise ConfigError(f"{key} must be text that is not empty, got {value!r}.")
    return value


def _output(output: Any, name: str) -> Path:
    if output is not None:
        return Path(output if isinstance(output, Path) else _text("output", output)).expanduser()
    if Path(name).is_absolute() or ".." in Path(name).parts or not Path(name).parts:
        raise ConfigError(
            f"name {name!r} names no folder inside results/. Use output=… to choose the folder."
        )
    return Path("results", name)


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


def _sizes(value: Any) -> tuple[Size, ...] | None:
    def size(item: Any) -> int:
        return whole("A sample size", item, 1, limits.MAX_SAMPLE_SIZE)

    if value is None:
        return None
    if isinstance(value, range):
        limits.refuse_above(limits.MAX_CELLS, len(value), "sizes")
    items = list(value) if _is_list(value) else [value]
    if not items:
        raise ConfigError("sizes is an empty list. Give at least one, such as sizes=20,50.")
    sizes: list[Size] = []
    for item in items:
        if isinstance(item, Mapping):
            sizes += crossed(item)
        else:
            sizes.append(tuple(map(size, item)) if _is_list(item) else size(item))
    if not sizes:
        raise ConfigError("sizes holds an empty list. Give at least one value of each.")
    return tuple(sizes)


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if _is_list(value) else [value]


def _mapping(key: str, value: Any, example: str) -> dict[str, Any]:
    if not (value is None or isinstance(value, Mapping)):
        raise ConfigError(f"{key} must be a mapping, such as {example}; got {value!r}.")
    return {str(name): item for name, item in (value or {}).items()}


def _positive(key: str, value: Any, example: str) -> float:
    if _number(key, value) <= 0:
        raise ConfigError(f"{key} must be above 0, such as {example}; got {value!r}.")
    return float(value)


def _probability(key: str, value: Any, example: str) -> float:
    if not 0 < _number(key, value) < 1:
        raise ConfigError(f"{key} must lie between 0 and 1, such as {example}; got {value:g}.")
    return float(value)


def _null_value(value: Any) -> float | dict[str, float]:
    if isinstance(value, Mapping):
        return {str(name): _number(f"null_value.{name}", item) for name, item in value.items()}
    return _number("null_value", value)


def _shard(value: Any) -> tuple[int, int] | None:
    if value is None:
        return None
    found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(value))
    if not (found and 1 <= int(found[1]) <= int(found[2])):
        raise ConfigError(
            f"shard must be a part counted from 1 and the number of parts, as in 3/50; got {value!r}."
        )
    limits.refuse_above(limits.MAX_SHARDS, int(found[2]), "shards")
    return int(found[1]), int(found[2])


def _precision(value: Any) -> float | dict[str, float] | None:
    if isinstance(value, Mapping):
        return {str(name): _positive("precision", item, "0.001") for name, item in value.items()} or None
    return None if value is None else _positive("precision", value, "0.001")


def _backend(value: Any) -> Backend:
    given = dict(value) if isinstance(value, Mapping) else {"name": value}
    written = str(given.get("name", "joblib"))
    name = catalog.find("backend", written)
    if name is None:
        raise ConfigError(f"Unknown backend {written!r}. {suggest(written, catalog.names('backend'))}")
    known = catalog.settings("backend", name)
    for key in given.keys() - known.keys():
        hint = "Add backend=dask." if key == "address" else suggest(str(key), known)
        raise ConfigError(f"The {name} backend has no {key!r}. {hint}")
    address = given.get("address")
    return Backend(name, None if address is None else _text("backend.address", address))


def _exhibits(value: Any) -> str | None:
    if value is None or value in catalog.names("study"):
        return value
    raise ConfigError(f"exhibits must name a built-in study. {suggest(str(value), catalog.names('study'))}")
