"""Estimators and metrics, each with one value for every option."""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from simstudy.config.limits import MAX_ESTIMATORS, refuse_above
from simstudy.config.study import Entry, Study
from simstudy.errors import ConfigError, describe
from simstudy.plan.fingerprint import Fingerprint, fingerprint
from simstudy.plan.loading import resolved
from simstudy.plan.options import Sweep, parameters_of, spelled

# What a run can give by name, besides a `Draw`'s hidden items.
PROVIDED_TO = {
    "estimator": ("rng", "truth"),
    "metric": ("estimate", "truth", "data", "scenario", "result"),
    "measure": (),
}
PROVIDED = {*PROVIDED_TO["estimator"], *PROVIDED_TO["metric"]}
# A metric whose first argument has one of these names takes the truth first, as scikit-learn's do.
TRUTH_NAMES = ("truth", "y_true")


@dataclass(frozen=True)
class Method:
    """An estimator or a metric, ready to call."""

    name: str
    function: Callable[..., Any]
    code: Fingerprint
    blockwise: bool
    max_rows: int | None
    any_rows: bool
    inputs: tuple[str, ...]
    """The arguments that a run fills by name, such as `rng`, `data` or a hidden item."""
    positional: tuple[str, ...] = ()
    """Which of "estimate" and "truth" a metric takes by position, in its order."""
    better: str | None = None
    """Whether higher or lower values are better, if a metric says so."""
    estimand_entry: Entry | None = None
    """The metric that an estimator of a number estimates."""

    @property
    def estimand(self) -> str | None:
        return self.estimand_entry.label if self.estimand_entry else None

    @property
    def takes_estimate(self) -> bool:
        """A metric that does not is a value of the whole fit."""
        return "estimate" in self.positional or "estimate" in self.inputs

    @property
    def takes_truth(self) -> bool:
        return "truth" in self.positional or "truth" in self.inputs

    @property
    def has_true_value(self) -> bool:
        """Whether a metric can be applied to the truth itself."""
        return self.takes_estimate and set(self.inputs) <= {"estimate", "truth", "scenario"}

    @property
    def hidden_inputs(self) -> list[str]:
        return [name for name in self.inputs if name not in PROVIDED]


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
    better = None if "better" in parameters else options.pop("better", None)
    if (
        group == "estimator"
        and "level" in parameters
        and parameters["level"].kind is inspect.Parameter.KEYWORD_ONLY
    ):
        options.setdefault("level", getattr(entry.target, "keywords", {}).get("level", study.level))
    sweep = Sweep(entry.label, entry.target, options, MAX_ESTIMATORS)
    refuse_above(MAX_ESTIMATORS, count_so_far + sweep.count, f"{group}s")
    for values in sweep:
        name = _named(entry.label, {option: values[option] for option in sweep.swept})
        function = _bound(name, entry.target, values)
        positional = _positional(function) if group == "metric" else ()
        yield Method(
            name=name,
            function=function,
            code=_code(entry.target, function, sorted(values.items())),
            blockwise=bool(mark(function, "blockwise")),
            max_rows=mark(function, "max_rows"),
            any_rows=bool(mark(function, "any_rows")),
            inputs=_inputs(group, name, function, len(positional)),
            positional=positional,
            better=_better(name, better or mark(function, "better")),
            estimand_entry=_estimand(estimand or mark(function, "estimand"), function),
        )


def mark(target: Any, name: str) -> Any:
    """An attribute of a function, of the function behind a partial, or of an object's `__call__`."""
    while isinstance(target, functools.partial) and name not in vars(target):
        target = target.func
    return getattr(target, name, None) or getattr(type(target).__call__, name, None)


def _inputs(group: str, name: str, function: Callable[..., Any], positional: int) -> tuple[str, ...]:
    parameters = list(parameters_of(function).values())[positional:]
    inputs = tuple(each.name for each in parameters if _is_input(group, each))
    for argument in inputs:
        if argument not in PROVIDED_TO[group] and (argument in PROVIDED or group == "measure"):
            offered = ", ".join(PROVIDED_TO[group]) or "only its rows"
            raise ConfigError(
                f"{name} asks for {argument!r}, but {group}s can get {offered}. Remove that argument, or set "
                f"it with {group}s.{name}.{argument}=…."
            )
    return inputs


def _is_input(group: str, parameter: inspect.Parameter) -> bool:
    """Whether a run fills it by name."""
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        return False
    is_required = parameter.default is parameter.empty
    if group == "metric":
        return is_required or (parameter.default is None and parameter.name in PROVIDED_TO["metric"])
    if group == "estimator" and parameter.name == "rng":
        return True
    return is_required and parameter.kind is parameter.KEYWORD_ONLY


def missing_option(group: str, name: str, argument: str) -> ConfigError:
    return ConfigError(
        f"{name} needs its option {argument!r}. Add {group}s.{name}.{argument}=…, "
        f"or have the scenario return Draw(data, {argument}=…)."
    )


def _positional(metric: Callable[..., Any]) -> tuple[str, ...]:
    """A metric takes (estimate, truth), unless the names of its arguments say otherwise."""
    parameters = parameters_of(metric).values()
    kinds = [each.kind for each in parameters]
    if inspect.Parameter.VAR_POSITIONAL in kinds or kinds == [inspect.Parameter.VAR_KEYWORD]:
        return "estimate", "truth"
    leading = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD][:2]
    names = [each.name for each in leading]
    if not names or names[0] in ("data", "scenario") or names == ["result"]:
        return ()
    order = ("truth", "estimate") if names[0] in TRUTH_NAMES else ("estimate", "truth")
    if len(names) == 1 or names[1] in ("data", "scenario", "result"):
        return order[:1]
    is_option = names[1] not in order and type(leading[1].default) in (int, float, str, bool, tuple)
    return order[:1] if is_option else order


def _better(name: str, direction: Any) -> str | None:
    if direction not in (None, "higher", "lower"):
        raise ConfigError(f'{name}.better is {direction!r}. Write "higher" or "lower".')
    return direction


def _estimand(metric: Any, estimator: Callable[..., Any]) -> Entry | None:
    """An estimator's `estimand_options` name those of its options that the metric takes too."""
    if metric is None:
        return None
    entry = Entry(metric if callable(metric) else str(metric))
    parameters = parameters_of(estimator)
    options = {name: parameters[name].default for name in mark(estimator, "estimand_options") or ()}
    return replace(entry, name=_named(entry.label, options), options=options)


def _named(label: str, options: dict[str, Any]) -> str:
    listed = ", ".join(f"{name}={spelled(options[name])}" for name in sorted(options))
    return f"{label}({listed})" if listed else label


def _code(target: Any, function: Any, *settings: Any) -> Fingerprint:
    """An instance counts too where it can be inspected: its class may have given it random attributes."""
    if (
        inspect.isclass(target)
        and not (code := fingerprint(function, *settings, reseeded=True)).uncacheable_reason
    ):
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
