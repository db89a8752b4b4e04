"""NumPy's ziggurat method for normal draws, compiled by numba without the branch on each draw's sign.

A Ctrl-C while numba takes in a `Generator` crashes the process. So this module gives numba's version of the
method the four words of an SFC64 generator's state instead.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numba.np.random.distributions import random_standard_normal
from numba.np.random.generator_core import next_double, next_uint64

from estimators.compiled import jit

_draw = jit(random_standard_normal)


@jit
def fill_with_normals(words: np.ndarray, draws: np.ndarray) -> None:
    """Advances `words`, the state of an SFC64 generator."""
    for index in range(len(draws)):
        draws[index] = _draw(words)


@overload(next_uint64)
def _next_uint64(words: Any) -> Any:
    def step(words: Any) -> Any:
        """Doty-Humphrey's Small Fast Chaotic generator."""
        a, b, c, counter = words[0], words[1], words[2], words[3]
        output = a + b + counter
        words[0] = b ^ (b >> np.uint64(11))
        words[1] = c + (c << np.uint64(3))
        words[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + output
        words[3] = counter + np.uint64(1)
        return output

    return step if isinstance(words, types.Array) else None


@overload(next_double)
def _next_double(words: Any) -> Any:
    def fraction(words: Any) -> Any:
        return (next_uint64(words) >> np.uint64(11)) * 2.0**-53

    return fraction if isinstance(words, types.Array) else None
