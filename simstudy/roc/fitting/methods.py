"""The estimators that `fit` is asked for, built in or the user's own, and the curves that they return."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import estimators
from estimators import Curve, EstimationError, Polyline, as_curve
from simstudy.errors import DataError, describe, suggest

EMPIRICAL = "EE2"
SMOOTH = (
    *("auto", "EE1", "EE3", "EE4", "EE5", "WRE", "FE", "SFE"),
    *("kernel", "boxcox", "probit_ls", "min_distance", "rank_ml", "bayes_bootstrap"),
)

Estimator = Callable[..., Any]


def chosen(requests: Sequence[str | Estimator]) -> dict[str, Estimator]:
    """The estimators by the names to print, each once. The empirical one is always fitted, and not here."""
    found: dict[str, Estimator] = {}
    for request in requests:
        for name, estimator in _resolved(request).items():
            if estimator is not estimators.ee2 and estimator not in found.values():
                found[_unused(name, [EMPIRICAL, *found])] = estimator
    return found


def fitted(estimator: Estimator, x: np.ndarray, y: np.ndarray) -> Curve:
    """Call an estimator on one data set as a study would, and make a `Curve` of its result."""
    blockwise, rng = getattr(estimator, "blockwise", False), np.random.default_rng(0)
    options = {"rng": [rng] if blockwise else rng} if "rng" in inspect.signature(estimator).parameters else {}
    x, y = (np.array(scores, ndmin=2 if blockwise else 1) for scores in (x, y))
    result = estimator(x, y, **options)
    if isinstance(result, Mapping) and {"fpr", "tpr"} <= result.keys():
        result = Polyline(result["fpr"], result["tpr"], result.get("error"))
    if isinstance(result, Curve):
        return result[0] if result.is_block else result
    if not callable(result):
        raise EstimationError('it must return a function of t, or a dict with "fpr" and "tpr"')
    return as_curve((lambda t: result(t)[0]) if blockwise else result)


def _resolved(request: str | Estimator) -> dict[str, Estimator]:
    if callable(request):
        function = getattr(request, "func", request)  # that of a functools.partial
        return {getattr(function, "__name__", type(function).__name__): request}
    if not isinstance(request, str):
        raise DataError(f"An estimator must be a name or a function, got {request!r}.")
    if "." in request:
        return _resolved(_imported(request))
    names = [name for name in (EMPIRICAL, *SMOOTH) if request.lower() in (name.lower(), "all")]
    if not names:
        raise DataError(f"There is no estimator {request!r}. {suggest(request, (EMPIRICAL, *SMOOTH, 'all'))}")
    return {name: getattr(estimators, name.lower()) for name in names}


def _imported(path: str) -> Estimator:
    """The function `module.name`. The module may lie in the working folder."""
    folder = str(Path.cwd())
    sys.path.insert(0, folder)
    try:
        target = pkgutil.resolve_name(path)
    except Exception as error:
        raise DataError(
            f"Cannot load the estimator {path!r}: {describe(error)}. "
            "Write module.function, for a module in the working folder."
        ) from None
    finally:
        sys.path.remove(folder)
    if not callable(target):
        raise DataError(f"{path!r} is not a function. Write module.function.")
    return target


def _unused(name: str, taken: list[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(candidate for candidate in (name, *numbered) if candidate not in taken)
