"""P-values held as logarithms, since strong evidence underflows a float."""

import math

import numpy as np


def holm(log_p: np.ndarray) -> np.ndarray:
    """Holm's adjustment: the running maximum of (k − i + 1) times the i-th smallest of k p-values."""
    order = np.argsort(log_p)
    adjusted = np.empty(len(log_p))
    adjusted[order] = np.maximum.accumulate(log_p[order] + np.log(np.arange(len(log_p), 0, -1)))
    return np.minimum(adjusted, 0)


def p_columns(log_p: np.ndarray) -> dict[str, np.ndarray]:
    """A table's p-values, plain and adjusted, with their base-10 logarithms. NaN stands for no test."""
    tested, adjusted = ~np.isnan(log_p), log_p.copy()
    adjusted[tested] = holm(log_p[tested])
    return {
        "p_value": np.exp(log_p),
        "p_holm": np.exp(adjusted),
        "log10_p": log_p / math.log(10),
        "log10_p_holm": adjusted / math.log(10),
    }


def p_text(log10_p: float) -> str:
    """Like 0.027 or 3.1e-4810."""
    if math.isnan(log10_p):
        return ""
    if log10_p >= -3:
        return f"{10**log10_p:#.2g}"
    exponent = math.floor(log10_p)
    mantissa, carry = f"{10 ** (log10_p - exponent):.1e}".split("e")
    return f"{mantissa}e{exponent + int(carry)}"
