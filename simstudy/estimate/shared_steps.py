"""`simstudy.shared`: a step that several estimators call, computed once for each replication."""

import contextlib
import functools
import hashlib
import inspect
import pickle
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from simstudy.draw.capture import Capture
from simstudy.draw.containers import IMMUTABLE, copy_of, take
from simstudy.draw.streams import MovableStream, named_state, stream_at

Result = TypeVar("Result")
# A larger array is known by its digest, and not by its bytes.
SMALL_ARRAY_BYTES = 1024


@dataclass(slots=True)
class SharedResult:
    value: Any
    error: Exception | None
    warnings: list[Any]
    seconds: float


@dataclass
class StepScope:
    """The replications that users' code is at, and what shared steps have given for them."""

    cell_key: str
    results: dict[Hashable, SharedResult]
    capture: Capture
    borrowed_seconds: float = 0.0
    """The time that the caller saved through the work of others."""


_scope: StepScope | None = None


@contextlib.contextmanager
def sharing(scope: StepScope) -> Iterator[StepScope]:
    global _scope
    outer, _scope = _scope, scope
    try:
        yield scope
    finally:
        _scope = outer


def shared(function: Callable[..., Result]) -> Callable[..., Result]:
    """Compute a step once a replication for the same arguments, however many estimators call it.

    Each caller gets its own copy of the result, or the step's exception, and is charged the step's time.
    Outside a study the function just runs.

    Parameters
    ----------
    function : callable
        If it has an argument `rng`, leave that out when you call it: it gets a stream of its own, which is
        the same for all callers. In block-wise code `rng` is a list, with one generator a row.

    Returns
    -------
    callable
        The step, to be called from estimators.

    Examples
    --------
    >>> @simstudy.shared
    ... def imputed(x, rng):
    ...     return np.where(np.isnan(x), rng.choice(x[~np.isnan(x)], len(x)), x)
    >>> def mean(x):
    ...     return imputed(x).mean()
    """

    @functools.wraps(function)
    def step(*arguments: Any, **named: Any) -> Result:
        return _call(function, getattr(step, "blockwise", False), arguments, named)

    return step


class _Signature(NamedTuple):
    positional: tuple[str, ...]
    """Without `rng`."""
    defaults: dict[str, Any]
    rng_position: int | None
    takes_rng: bool


@functools.lru_cache(maxsize=256)
def _signature(function: Callable[..., Any]) -> _Signature:
    parameters = inspect.signature(function).parameters
    names = [name for name, each in parameters.items() if each.kind <= each.POSITIONAL_OR_KEYWORD]
    defaults = {
        name: each.default
        for name, each in parameters.items()
        if each.default is not each.empty and name != "rng"
    }
    position = names.index("rng") if "rng" in names else None
    return _Signature(tuple(name for name in names if name != "rng"), defaults, position, "rng" in parameters)


def _call(
    function: Callable[..., Any], blockwise: bool, arguments: tuple[Any, ...], named: dict[str, Any]
) -> Any:
    signature, scope = _signature(function), _scope
    has_rng = signature.takes_rng and ("rng" in named or any(map(_is_rng, arguments)))
    if scope is None:
        if has_rng or not signature.takes_rng:
            return function(*arguments, **named)
        rng = np.random.default_rng()
        return _with_rng(function, arguments, named, rng.spawn(len(arguments[0])) if blockwise else rng)
    if has_rng:
        raise TypeError(f"call {function.__name__} without `rng`: a shared step gets a stream of its own")
    inputs = arguments
    if named or signature.defaults:
        by_name = signature.defaults | dict(zip(signature.positional, arguments, strict=False)) | named
        ordered = [by_name.pop(name, None) for name in signature.positional]
        inputs = (*ordered, *arguments[len(ordered) :], *sorted(by_name.items()))
    key = (function, scope.capture.block or scope.capture.position[0], *map(_content, inputs))
    if (result := scope.results.get(key)) is None:
        result = scope.results[key] = _compute(
            function, blockwise, copy_of(arguments), copy_of(named), inputs, scope
        )
    else:
        scope.capture.warnings += result.warnings
        scope.borrowed_seconds += result.seconds
    if result.error is not None:
        raise result.error
    return copy_of(result.value)


def _compute(
    function: Callable[..., Any],
    blockwise: bool,
    arguments: tuple[Any, ...],
    named: dict[str, Any],
    inputs: tuple[Any, ...],
    scope: StepScope,
) -> SharedResult:
    capture, value, error = scope.capture, None, None
    began, borrowed, warned = perf_counter(), scope.borrowed_seconds, len(capture.warnings)
    takes_rng, generators = _signature(function).takes_rng, capture.rngs.of_step(function)
    names = _stream_names(function, inputs, scope) if takes_rng or generators else [""]
    try:
        with capture.rngs.reseeded(generators, names[0]) if generators else contextlib.nullcontext():
            if not takes_rng:
                value = function(*arguments, **named)
            elif blockwise or capture.block:
                streams = [stream_at(named_state(name)) for name in names]
                value = _with_rng(function, arguments, named, streams)
            else:
                stream = _stream(function).move_to(named_state(names[0]))
                value = _with_rng(function, arguments, named, stream)
        value = copy_of(value)  # the step may keep it, as with a model that it fits again
    except Exception as raised:
        capture.reason(raised)
        error = raised
    return SharedResult(
        value, error, capture.warnings[warned:], perf_counter() - began + scope.borrowed_seconds - borrowed
    )


def _with_rng(
    function: Callable[..., Any], arguments: tuple[Any, ...], named: dict[str, Any], rng: Any
) -> Any:
    position = _signature(function).rng_position
    if position is not None and len(arguments) > position:
        return function(*arguments[:position], rng, *arguments[position:], **named)
    return function(*arguments, **named, rng=rng)


def _is_rng(value: Any) -> bool:
    return isinstance(value[0] if type(value) is list and value else value, np.random.Generator)


@functools.lru_cache(maxsize=256)
def _stream(function: Callable[..., Any]) -> MovableStream:
    return MovableStream()


def _stream_names(function: Callable[..., Any], inputs: tuple[Any, ...], scope: StepScope) -> list[str]:
    """One for each row. The arguments count, so that a step called on two samples resamples them apart."""
    prefix = f"{scope.cell_key} step {function.__qualname__}"
    block = scope.capture.block
    if block is None:
        return [f"{prefix} {scope.capture.position[0]} {_content(inputs, portable=True)}"]
    names = []
    for row, replication in enumerate(block):
        own = tuple(
            take(each, row) if getattr(each, "shape", ())[:1] == (len(block),) else each for each in inputs
        )
        names.append(f"{prefix} {replication} {_content(own, portable=True)}")
    return names


def _content(value: Any, portable: bool = False) -> Hashable:
    """Equal for equal values. A `portable` one prints alike in every process, and ignores the last bits."""
    kind = type(value)
    if kind is np.ndarray and not value.dtype.hasobject:
        if portable and value.dtype.kind == "f":
            # The sign, the exponent and the first 20 bits.
            value = np.ascontiguousarray(value, "<f8").view("<u4")[..., 1::2]
        content = value.tobytes()
        small = len(content) <= SMALL_ARRAY_BYTES and not portable
        return value.shape, value.dtype.char, content if small else hashlib.sha256(content).hexdigest()
    if kind in IMMUTABLE:
        return f"{value:.6g}" if portable and isinstance(value, float) else repr(value)
    if kind is tuple or kind is list:
        return kind.__name__, *[_content(item, portable) for item in value]
    if kind is dict:
        return "dict", _content(list(value.items()), portable)
    if kind is np.ndarray:
        return _content(value.tolist(), portable)
    if hasattr(kind, "to_numpy"):
        columns = (
            [value[name] for name in value.columns]
            if value.ndim == 2 and value.to_numpy().dtype.hasobject
            else []
        )
        labels = [np.asarray(getattr(value, axis, 0)) for axis in ("index", "columns", "name")]
        return str(getattr(value, "dtype", "")), _content([labels, columns or value.to_numpy()], portable)
    if portable:
        name = getattr(value, "__qualname__", kind.__qualname__)
        held = _data_in(value)
        return (name, _content(held, portable=True)) if held else name
    try:
        return hashlib.sha256(pickle.dumps(value)).digest()
    except (pickle.PicklingError, TypeError, AttributeError):
        return value if isinstance(value, Hashable) else object()


def _data_in(value: Any) -> list[Any]:
    """What tells two objects of one class apart, as far as it is the same in every process."""
    if isinstance(value, np.ndarray):
        return [value.tolist()]
    if isinstance(value, tuple | dict):
        return list(value.items() if isinstance(value, dict) else value)
    if is_dataclass(value) and not isinstance(value, type):
        return [getattr(value, field.name, None) for field in fields(value)]
    return [item for item in getattr(value, "__dict__", {}).values() if hasattr(item, "shape")]
