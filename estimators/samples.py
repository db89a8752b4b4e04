"""Checks and prepares the controls x and the cases y for every estimator."""

import math
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import real_array
from estimators.compiled import jit
from estimators.curves import Curve
from estimators.errors import EstimationError

AnyCurve = TypeVar("AnyCurve", bound=Curve)
LARGEST_RATIO = 1e150  # its square does not overflow


@dataclass(frozen=True)
class Samples:
    """A block of data sets, one a row, with the reason why each row has failed so far (or None).

    `x` and `y` are C-contiguous floats, and may be the caller's own arrays: never write to them.
    """

    x: np.ndarray
    y: np.ndarray
    error: np.ndarray
    single: bool

    @property
    def m(self) -> int:
        return self.x.shape[1]

    @property
    def n(self) -> int:
        return self.y.shape[1]

    @property
    def succeeded(self) -> np.ndarray:
        """Whether each row is still free of failures."""
        return ~self.error.astype(bool)

    def fail(self, rows: np.ndarray, reason: str) -> None:
        """Record the failure of the rows in a mask. A row keeps its first reason."""
        if np.count_nonzero(rows):
            self.error[rows & self.succeeded] = reason

    def sorted(self) -> tuple[np.ndarray, np.ndarray]:
        """Copies of x and y with each row in increasing order."""
        return np.sort(self.x), np.sort(self.y)

    def standardised(self) -> tuple[np.ndarray, np.ndarray]:
        """μ = (ȳ − x̄)/sₓ and σ = s_y/sₓ. Rows without them fail, and get μ = 0 and σ = 1."""
        (x_mean, x_sd), (y_mean, y_sd) = moments(self.x), moments(self.y)
        with np.errstate(all="ignore"):
            mu, sigma = (y_mean / 2 - x_mean / 2) / x_sd * 2, y_sd / x_sd
        unusable = ~((np.abs(mu) < LARGEST_RATIO) & (sigma < LARGEST_RATIO) & (sigma > 1 / LARGEST_RATIO))
        if np.count_nonzero(unusable):
            self.fail(x_sd == 0, "the controls are all equal, so their SD is 0")
            self.fail(y_sd == 0, "the cases are all equal, so their SD is 0")
            self.fail(unusable, "the scales of the two groups are too far apart")
            mu[unusable], sigma[unusable] = 0.0, 1.0
        return mu, sigma

    def finish(self, block: AnyCurve) -> AnyCurve:
        """The block with this object's failures; for a 1-D call, its one curve or an EstimationError."""
        block.error = self.error
        if self.single:
            return block[0]
        if np.count_nonzero(self.error):
            # A failed row was computed from placeholder scores, so blank its values.
            for name in block.row_fields:
                values = np.array(getattr(block, name))
                values[~self.succeeded] = np.nan if values.dtype.kind == "f" else 0
                setattr(block, name, values)
        return block

    def finish_fields(self, fields: dict[str, np.ndarray]) -> dict[str, Any]:
        """Like `finish` for a dict of arrays, which gains `error` and holds NaN in failed rows."""
        if self.single:
            if self.error[0] is not None:
                raise EstimationError(self.error[0])
            return {name: float(values[0]) for name, values in fields.items()}
        succeeded = self.succeeded
        masked = {name: np.where(succeeded, values, np.nan) for name, values in fields.items()}
        return {**masked, "error": self.error}


def prepare(x: ArrayLike, y: ArrayLike, *, least: int = 1, finite: bool = False) -> Samples:
    """One data set or a block of them, as a block.

    A row fails if a group has under `least` scores, a NaN or, with `finite`, an infinity. That group's
    scores become 0, 1, 2, …, so that the arithmetic that follows needs no guard against them.
    """
    x, y = real_array("x", x).astype(float, copy=False), real_array("y", y).astype(float, copy=False)
    if x.ndim not in (1, 2) or y.ndim != x.ndim or x.shape[:-1] != y.shape[:-1]:
        raise ValueError(
            "x and y must both be 1-D, or both 2-D with one replication a row; "
            f"got shapes {x.shape} and {y.shape}"
        )
    error = np.empty(len(x) if x.ndim == 2 else 1, dtype=object)
    cases = _usable(y, "cases", least, finite, error)
    controls = _usable(x, "controls", least, finite, error)
    return Samples(controls, cases, error, single=x.ndim == 1)


def _usable(scores: np.ndarray, group: str, least: int, finite: bool, error: np.ndarray) -> np.ndarray:
    scores = scores if scores.ndim == 2 else scores[None]
    if not scores.flags.carray:  # C-contiguous, aligned and writable
        scores = scores.copy()
    size = scores.shape[1]
    if size < least:
        error[:] = f"the method needs at least {least} {group}" if size else f"there are no {group}"
        return np.tile(np.arange(float(least)), (len(scores), 1))
    if np.isfinite(scores).all():
        return scores
    infinite, missing = np.isinf(scores).any(axis=1) & finite, np.isnan(scores).any(axis=1)
    error[infinite] = f"the {group} include an infinite score, which only methods based on ranks can use"
    error[missing] = f"the {group} include a missing score (NaN)"
    return np.where((infinite | missing)[:, None], np.arange(float(size)), scores)


def moments(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's mean and SD (divisor k − 1), at any scale. Equal scores have an SD of exactly 0."""
    mean, sd = np.empty(len(scores)), np.empty(len(scores))
    _moments(scores, mean, sd)
    # Squares that overflowed or underflowed are taken again in other units; powers of two are exact.
    extreme = ~((sd > 1 / LARGEST_RATIO) & (sd < math.inf))
    if np.count_nonzero(extreme):
        exponent = np.frexp(np.abs(scores[extreme]).max(axis=1))[1]
        rescaled = np.empty((2, len(exponent)))
        _moments(np.ldexp(scores[extreme], -exponent[:, None]), rescaled[0], rescaled[1])
        with np.errstate(over="ignore"):
            mean[extreme], sd[extreme] = np.ldexp(rescaled, exponent)
    return mean, sd


@jit(fastmath={"reassoc"})
def _moments(scores: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> None:
    rows, size = scores.shape
    for row in range(rows):
        origin = scores[row, 0]
        total = squares = 0.0
        for index in range(size):
            deviation = _difference(scores[row, index], origin)
            total += deviation
            squares += deviation * deviation
        mean[row] = origin + total / size
        sd[row] = math.sqrt((squares - total * (total / size)) / (size - 1))


@jit(fastmath=False)
def _difference(score: float, origin: float) -> float:
    """A subtraction that the compiler may not merge into the sums around it."""
    return score - origin
