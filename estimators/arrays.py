"""Conversion of inputs to arrays of real numbers."""

import numpy as np
from numpy.typing import ArrayLike


def real_array(name: str, values: ArrayLike) -> np.ndarray:
    """`values` as an array of integers or floats, with NaN for those that are masked.

    NumPy's own cast to float would read what lies under a mask, and take a missing date for −2⁶³.
    """
    array = np.asarray(values)
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold real numbers, got {array.dtype}")
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        array = np.where(values.mask, np.nan, array)
    try:
        return array if array.dtype.kind in "iuf" else array.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
