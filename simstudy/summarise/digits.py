"""Numbers as text, with the digits that their Monte Carlo error justifies."""

import math
from decimal import Decimal

MISSING = "–"


def with_mcse(value: float, mcse: float) -> str:
    """`value (MCSE)`, both rounded to the MCSE's second significant digit, as in 0.1311 (0.0024)."""
    if math.isnan(value):
        return MISSING
    if not (math.isfinite(value) and math.isfinite(mcse)):
        return f"{value:z.3g}"
    if mcse <= 1e-13 * abs(value):  # nothing but rounding errors
        return f"{value:z.4g} (0)"
    size = max(abs(value), mcse)
    last = _exponent(mcse) - 1
    if (last >= -7 or size >= 0.001) and size < 1e7:
        return f"{_rounded(value, last)} ({_rounded(mcse, last)})"
    power = _exponent(size)
    value, mcse = (float(Decimal(number).scaleb(-power)) for number in (value, mcse))
    return f"{_rounded(value, last - power)}e{power} ({_rounded(mcse, last - power)}e{power})"


def percent(share: float) -> str:
    """A share as a percentage that reads 0% or 100% only if it is exactly that."""
    if math.isnan(share):
        return MISSING
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.99 < share < 1 else f"{share:.0%}"


def _exponent(number: float) -> int:
    """The power of ten of a number once it is rounded to two digits."""
    return int(f"{number:.1e}".partition("e")[2])


def _rounded(number: float, last: int) -> str:
    return f"{round(number, -last):z.{max(0, -last)}f}"
