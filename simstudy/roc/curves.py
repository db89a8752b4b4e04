"""ROC curves as results. The engine reaches this module through the `curves` key of its config."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from estimators.curves import Curve, Polyline
from estimators.curves.function import FunctionCurve

DEFAULT_METRIC = "levy"
# The rates at which curves are kept for plots: dense near 0, and clear of both ends, where many formulas
# divide by zero.
GRID = (np.linspace(0.01, 0.9995, 51) ** 2).round(6)
# A band must hold the truth at all of these, and at each of its own vertices.
BAND_GRID = (np.arange(1000) + 0.5) / 1000
_ALL_RATES = np.concatenate([BAND_GRID, GRID])
TRACED_CURVES = 200
TRACED_BANDS = 5000
CHECK_GRID = np.linspace(0, 1, 401)
ROUNDING = 1e-9
# FE and SFE, for two, may dip this much between their nodes.
ALLOWED_DIP = 1e-3

NOT_FINITE = "returned a curve that is NaN or infinite at some t"
NOT_A_ROC_CURVE = (
    "its truth is a function, but not a ROC curve, which rises within [0, 1] to 1 at t = 1. Give the "
    "scenario a `grid`: the points at which functions are compared."
)


class UsersCurve(FunctionCurve):
    """A user's function with a curve's methods added. Its own attributes and domain still work."""

    def __call__(self, t: Any) -> Any:
        if self.is_block:
            return super().__call__(t)
        rates = np.asarray(t, float)
        if rates.ndim == 1:
            return self._evaluate(rates)
        heights = self._evaluate(rates.ravel()).reshape(rates.shape)
        return heights if rates.ndim else float(heights)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "function":
            raise AttributeError(name)
        return getattr(self.function, name)


class UsersBlock(Curve):
    """A block given by a function that maps k rates to an array of one row a replication and k columns."""

    row_fields: ClassVar[tuple[str, ...]] = ("rows",)

    def __init__(self, function: Callable[[np.ndarray], Any], count: int) -> None:
        super().__init__(count)
        self.function, self.count, self.rows = function, count, np.arange(count)

    def heights(self, t: np.ndarray) -> np.ndarray:
        heights = np.asarray(self.function(t.copy()), dtype=float)
        if heights.shape != (self.count, len(t)):
            raise ValueError("a block's curve must give an array with a row a replication and a column a t")
        return np.ascontiguousarray(heights[self.rows])


class BandedCurve(Polyline):
    """A curve by its vertices, with the limits of a confidence band at each."""

    row_fields: ClassVar[tuple[str, ...]] = ("fpr", "tpr", "rates", "lower", "upper")

    def __init__(self, fpr: Any, tpr: Any, lower: Any, upper: Any) -> None:
        super().__init__(fpr, tpr)
        limits = np.broadcast_arrays(*(np.asarray(each, float) for each in (fpr, tpr, lower, upper)))
        self.rates, _, self.lower, self.upper = limits
        invalid = ~(self.lower <= self.upper).all(axis=-1)
        reason = "a band's lower and upper must be numbers, with lower at most upper"
        if self.is_block:
            self.error = np.where(invalid & ~self.error.astype(bool), reason, self.error)
        elif invalid:
            raise ValueError(reason)


def true_curve(function: Callable[[Any], Any]) -> Curve:
    """A scenario's truth as a curve. Raises ValueError if it is no ROC curve."""
    if isinstance(function, Curve):
        return function
    curve = UsersCurve(function)
    with np.errstate(all="ignore"):
        heights = curve.heights(GRID)[0]
        try:
            end = float(curve(1.0))
        except (ArithmeticError, ValueError):
            end = np.nan
    rises = (np.diff(heights, prepend=0, append=1) >= -1e-6).all()
    # A formula may be undefined at t = 1 itself.
    if not rises or not (heights[-1] > 0.9 if np.isnan(end) else abs(end - 1) < 1e-3):
        raise ValueError(NOT_A_ROC_CURVE)
    return curve


def vertex_keys(result: Mapping[str, Any]) -> list[str]:
    """The keys of a returned dict that describe a curve."""
    if "fpr" not in result and "tpr" not in result:
        return []
    return [key for key in ("fpr", "tpr", "lower", "upper") if key in result]


def single_curve(result: Any) -> Curve:
    if type(result) is not dict and not isinstance(result, Curve):
        function = UsersCurve(result)
        if not np.isfinite(function(GRID)).all():
            raise ValueError(NOT_FINITE)
        return function
    curve = result if isinstance(result, Curve) else _polyline(result)
    if curve.is_block:
        raise ValueError("returned a block of curves for one data set")
    return curve


def block_of_curves(result: Any, count: int) -> Curve:
    if isinstance(result, Mapping | Curve):
        block = result if isinstance(result, Curve) else _polyline(result)
    else:
        block = UsersBlock(result, count)
        block.error[~np.isfinite(block(GRID)).all(axis=1)] = NOT_FINITE
    if not block.is_block or len(block) != count:
        raise ValueError("a block-wise estimator must return one curve for each row of its data")
    return block


def describe(curve: Curve, truth: Any, replications: range) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The measures of each row's band, and the first replications' traces on `GRID`.

    `truth` is a curve, a list of one for each row, or None.
    """
    bands: dict[str, Any] = {}
    traces = {}
    if replications.start < TRACED_CURVES:
        # Traces are only for plots: a fault in a curve is the metrics' to report.
        with contextlib.suppress(Exception):
            traces["heights"] = curve.as_block()[: TRACED_CURVES - replications.start](GRID)
    if isinstance(curve, BandedCurve):
        block = curve.as_block()
        truths = truth if isinstance(truth, list) else [truth] * len(block)
        rows = [_band(*limits) for limits in zip(block.rates, block.lower, block.upper, truths, strict=True)]
        joint, pointwise, width, holds = map(np.array, zip(*rows, strict=True))
        bands = {"band_joint_coverage": joint, "band_coverage": pointwise, "band_width": width}
        if replications.start < TRACED_BANDS and truth is not None:
            traces["coverage"] = holds[: TRACED_BANDS - replications.start]
    return bands, traces


def faults(heights: np.ndarray) -> Iterator[str]:
    """What `simstudy check` finds wrong with a curve, from its heights on `CHECK_GRID`."""
    if np.isnan(heights).any():
        yield "range: its curve is NaN at some t in [0, 1]"
    elif heights.min() < -ROUNDING or heights.max() > 1 + ROUNDING:
        yield "range: its curve goes outside [0, 1]"
    if (np.maximum.accumulate(heights) - heights > ALLOWED_DIP).any():
        yield "monotonicity: its curve decreases as t rises; if it is no ROC curve, check it in its study"


def _band(rates: np.ndarray, lower: np.ndarray, upper: np.ndarray, truth: Curve | None) -> tuple[Any, ...]:
    """Whether a band holds the whole truth, at what share of rates, its area, and where on `GRID`.

    Both limits run straight between vertices. Beyond the outer ones the band is [0, 1].
    """
    if rates[0] > rates[-1]:
        rates, lower, upper = rates[::-1], lower[::-1], upper[::-1]
    low, high = np.interp(_ALL_RATES, rates, lower, 0, 0), np.interp(_ALL_RATES, rates, upper, 1, 1)
    width = (high.clip(0, 1) - low.clip(0, 1))[: len(BAND_GRID)].mean()
    if truth is None or np.isnan(rates).any():
        return np.nan, np.nan, width, np.full(len(GRID), np.nan)
    true = truth.remembered(_at_all_rates)
    holds = (low - ROUNDING <= true) & (true <= high + ROUNDING)
    inner = (rates > 0) & (rates < 1)
    at_vertices = truth(rates[inner])
    whole = (
        holds.all()
        and ((lower[inner] - ROUNDING <= at_vertices) & (at_vertices <= upper[inner] + ROUNDING)).all()
    )
    return float(whole), holds[: len(BAND_GRID)].mean(), width, holds[len(BAND_GRID) :].astype(float)


def _at_all_rates(truth: Curve) -> np.ndarray:
    return np.asarray(truth(_ALL_RATES))


def _polyline(vertices: Mapping[str, Any]) -> Polyline:
    if not {"fpr", "tpr"} <= vertices.keys():
        raise ValueError('the vertices of a curve need both "fpr" and "tpr"')
    if vertices.keys().isdisjoint({"lower", "upper"}):
        return Polyline(vertices["fpr"], vertices["tpr"])
    return BandedCurve(
        vertices["fpr"], vertices["tpr"], vertices.get("lower", 0.0), vertices.get("upper", 1.0)
    )
