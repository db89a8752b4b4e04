"""How far a column of predictions lies from the target."""

from dataclasses import dataclass

import numpy as np

from estimators import regression
from simstudy.datafile.numbers import numbers
from simstudy.datafile.table import DataColumn
from simstudy.errors import DataError
from simstudy.roc.drawing import Vertices, thinned


@dataclass(frozen=True, eq=False)
class PredictionErrors:
    """The areas of REC and RROC for the prediction and for the target's median, and their curves.

    `bridge` is that of the residuals in order of the prediction, or None if they are all equal.
    """

    name: str
    used: int
    dropped: int
    areas: dict[str, float]
    curves: dict[str, Vertices]
    bridge: Vertices | None


def prediction_errors(target: DataColumn, y: np.ndarray, column: DataColumn) -> PredictionErrors:
    """The errors of the predictions in `column`. `y` holds the target's numbers."""
    if column is target:
        raise DataError(f"--prediction and --target both name column {column.name!r}.")
    prediction = numbers(column)
    complete = ~(np.isnan(y) | np.isnan(prediction))
    for source, values in ((target, y), (column, prediction)):
        if (infinite := np.isinf(values) & complete).any():
            place = source.cite(infinite.argmax())
            raise DataError(f"Column {source.name!r}: {place}, but --prediction needs finite numbers.")
    y, prediction = y[complete], prediction[complete]
    if len(y) < 2:
        raise DataError(f"Column {column.name!r} needs at least two rows with a target and a prediction.")

    areas, curves = {}, {}
    for suffix, guess in (("", prediction), ("_of_median", np.full(len(y), np.median(y)))):
        for name, trace in (("rec", regression.rec(y, guess)), ("rroc", regression.rroc(y, guess))):
            areas[name + suffix] = trace.area
            curves[name + suffix] = thinned(trace.x, trace.y, np.arange(len(trace.x)))
    residuals, bridge, areas["height"] = y - prediction, None, np.nan
    # The bridge divides by the residuals' SD, so it would magnify differences that are only rounding.
    if np.ptp(residuals) > 4 * np.spacing(max(np.abs(y).max(), np.abs(prediction).max())):
        trace = regression.empirical_bridge(residuals, prediction)
        bridge, areas["height"] = thinned(trace.x, trace.y, trace.x), float(np.abs(trace.y).max())
    return PredictionErrors(column.name, len(y), len(complete) - len(y), areas, curves, bridge)
