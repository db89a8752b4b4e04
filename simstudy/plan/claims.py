"""A study's claims as its author writes them, read into limits on measures."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any

import yaml

from simstudy.config.limits import is_number
from simstudy.config.study import Entry
from simstudy.errors import ConfigError, suggest

_ABOUT = ("id", "claim", "test", "checks")
_RELATIONS = ("over", "minus", "minus_at")
_OF_A_CHECK = ("estimator", "measure", "metric", "estimand", "where", *_RELATIONS, "above", "below")


@dataclass(frozen=True)
class Limit:
    """The range in which an estimator's measure must lie in each chosen cell, alone or against another's."""

    estimator: str
    measure: str
    metric: str | None
    estimand: str | None
    where: dict[str, list[Any]]
    rival: str | None
    is_ratio: bool
    minus_at: dict[str, Any]
    """What tells the cell whose value is subtracted from the chosen one."""
    above: float
    below: float


@dataclass(frozen=True)
class Claim:
    id: str
    text: str
    test: str
    """Like `text`, it is empty if its author gave no words."""
    limits: list[Limit]


def built_in_claims(name: str | None) -> list[Any] | None:
    for file in (resources.files("simstudy.conf") / "claims").iterdir():
        if file.name == f"{name}.yaml":
            return yaml.safe_load(file.read_text(encoding="utf-8"))
    return None


def read_claims(written: Any) -> list[Claim]:
    """From a list of mappings, or the name of a built-in list. Raises ConfigError."""
    if isinstance(written, str):
        written = built_in_claims(written) or written
    if not isinstance(written, Mapping | list | tuple | None):
        raise ConfigError(f"claims must be a list of mappings, or `paper`; got {written!r:.60}.")
    claims = []
    for number, keys in enumerate([] if written is None else _listed(written), 1):
        try:
            claims.append(_claim(keys, number))
        except ConfigError as error:
            raise ConfigError(f"claims, item {number}: {error}") from None
    return claims


def check_claims(written: Any, measures: Sequence[str], columns: Sequence[str]) -> None:
    """An estimator or a cell that is absent is no mistake: a part of a study tests the claims that it can."""
    claims = read_claims(written)
    for claim in [] if isinstance(written, str) else claims:
        for limit in claim.limits:
            named = [("measure", limit.measure, measures)]
            named += [("column", name, columns) for name in (*limit.where, *limit.minus_at)]
            for kind, name, known in named:
                if name not in known:
                    raise ConfigError(
                        f"claims, {claim.id}: there is no {kind} {name!r}. {suggest(name, known)}"
                    )


def _claim(keys: Any, number: int) -> Claim:
    _check_keys(keys, _ABOUT + _OF_A_CHECK)
    limits: list[Limit] = []
    for own in _listed(keys.get("checks") or {}):
        _check_keys(own, _OF_A_CHECK)
        limits += _limits({**keys, **own})
    text, test = (str(keys.get(key) or "") for key in ("claim", "test"))
    return Claim(str(keys.get("id", f"C{number}")), text, test, limits)


def _check_keys(keys: Any, known: Sequence[str]) -> None:
    if not isinstance(keys, Mapping):
        raise ConfigError(f"{keys!r:.60} is no mapping. Write {{estimator: …, measure: …, above: …}}.")
    for key, value in keys.items():
        if key not in known:
            raise ConfigError(f"{key!r} is no key here. {suggest(str(key), known)}")
        if key in ("where", "minus_at") and not isinstance(value, Mapping):
            raise ConfigError(f"{key} must be a mapping, such as {{n: 50}}; got {value!r:.60}.")
        if key in ("above", "below") and not (is_number(value) and math.isfinite(value)):
            raise ConfigError(f"{key} must be one finite number; got {value!r:.60}.")
        if value is None or (isinstance(value, list | tuple) and not value):
            raise ConfigError(f"{key} is empty. Give it a value, or leave it out.")


def _limits(keys: Mapping[str, Any]) -> Iterator[Limit]:
    """One for each combination of the listed names."""
    for key in ("estimator", "measure"):
        if key not in keys:
            raise ConfigError(f"it names no {key}. Add `{key}`.")
    above, below = keys.get("above", -math.inf), keys.get("below", math.inf)
    if not above < below or not keys.keys() & {"above", "below"}:
        raise ConfigError("it needs `above`, `below`, or both with `above` the smaller.")
    if sum(key in keys for key in _RELATIONS) > 1:
        raise ConfigError("it may have only one of `over`, `minus` and `minus_at`.")
    where = {str(name): _listed(values) for name, values in keys.get("where", {}).items()}
    if empty := [name for name, values in where.items() if not values]:
        raise ConfigError(f"where.{empty[0]} is empty. Give it a value, or leave it out.")
    names = [_names(keys.get(key)) for key in ("estimator", "measure", "metric", "estimand")]
    rivals = _names(keys.get("over", keys.get("minus")))
    for estimator, measure, metric, estimand, rival in itertools.product(*names, rivals):
        relation = (rival, "over" in keys, dict(keys.get("minus_at", {})))
        yield Limit(estimator, measure, metric, estimand, where, *relation, float(above), float(below))


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _names(value: Any) -> list[Any]:
    if value is None:
        return [None]
    return [Entry(each).label if callable(each) else str(each) for each in _listed(value)]
