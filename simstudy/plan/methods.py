"""Estimators and metrics, each with one value for every option."""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from simstudy.config.limits import MAX_ESTIMATORS, refuse_above
from simstudy.config.study import Entry, Study
from simstudy.errors import ConfigError, describe
from simstudy.plan.fingerprint import Fingerprint, fingerprint
from simstudy.plan.options import Sweep, parameters_of, spelled
from simstudy.plan.targets import mark, resolved


@dataclass(frozen=True)
class Method:
    """An estimator or a metric, ready to call."""

    name: str
    function: Callable[..., Any]
    code: Fingerprint
    blockwise: bool
    max_rows: int | None
    takes_rng: bool
    estimand: str | None
    """The metric that an estimator of a number estimates."""
    strays: dict[str, Any] = field(default_factory=dict)
    """The generators other than `rng` that are seeded before each call."""


def make_methods(group: str, entries: Sequence[Entry], study: Study) -> tuple[Method, ...]:
    methods: dict[str, Method] = {}
    for entry in entries:
        for method in _expanded(group, resolved(group, entry, study.code_folders), study, len(methods)):
            if method.name in methods:
                raise ConfigError(
                    f"Two {group}s are named {method.name!r}. Remove one, or give it another `name`."
                )
            methods[method.name] = method
    return tuple(methods.values())


def _expanded(group: str, entry: Entry, study: Study, count_so_far: int) -> Iterator[Method]:
    options = dict(entry.options)
    estimand = options.pop("estimand", None)
    parameters = parameters_of(entry.target)
    if (
        group == "estimator"
        and "level" in parameters
        and parameters["level"].kind is inspect.Parameter.KEYWORD_ONLY
    ):
        options.setdefault("level", getattr(entry.target, "keywords", {}).get("level", study.level))
    for name, parameter in parameters.items():
        required = parameter.kind is parameter.KEYWORD_ONLY and parameter.default is parameter.empty
        if required and name not in (*options, "rng"):
            raise ConfigError(
                f"{entry.label} needs its option {name!r}. Add {group}s.{entry.label}.{name}=…."
            )
    sweep = Sweep(entry.label, entry.target, options, MAX_ESTIMATORS)
    refuse_above(MAX_ESTIMATORS, count_so_far + sweep.count, f"{group}s")
    for values in sweep:
        swept = ", ".join(f"{name}={spelled(values[name])}" for name in sorted(sweep.swept))
        name = f"{entry.label}({swept})" if swept else entry.label
        function = _bound(name, entry.target, values)
        named = estimand or mark(function, "estimand")
        named = None if named is None else Entry(named).label if callable(named) else str(named)
        yield Method(
            name=name,
            function=function,
            code=_code(entry.target, function, sorted(values.items()), named),
            blockwise=bool(mark(function, "blockwise")),
            max_rows=mark(function, "max_rows"),
            takes_rng="rng" in parameters_of(function),
            estimand=named,
        )


def _code(target: Any, function: Any, *settings: Any) -> Fingerprint:
    """An instance counts too where it can be inspected: its class may have given it random attributes."""
    if inspect.isclass(target) and not (code := fingerprint(function, *settings, reseeded=True)).doubt:
        return code
    return fingerprint(target, *settings, reseeded=True)


def _bound(name: str, target: Callable[..., Any], options: dict[str, Any]) -> Callable[..., Any]:
    if not inspect.isclass(target):
        return functools.partial(target, **options) if options else target
    try:
        instance = target(**options)
    except Exception as error:
        raise ConfigError(f"Cannot make {name}: {describe(error)}") from None
    if not callable(instance):
        raise ConfigError(f"{name} is a class without __call__. Add that method, or name a function.")
    return instance
