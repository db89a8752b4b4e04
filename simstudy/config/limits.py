"""The numbers that a study may hold. Each limit is far above real use, and is there to catch a slip."""

import math
from numbers import Real
from typing import Any

from simstudy.errors import ConfigError

MAX_CELLS = 100_000
MAX_CONFIG_BYTES = 10_000_000
MAX_CONFIG_VALUES = 100_000
MAX_ESTIMATORS = 1_000
MAX_JOBS = 4_096
MAX_REPLICATIONS = 1_000_000_000
MAX_SAMPLE_SIZE = 100_000_000
MAX_SHARDS = 100_000


def refuse_above(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise ConfigError(f"Too many {what}: {count:,}, and the limit is {limit:,}. Ask for fewer.")


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def whole(key: str, value: Any, least: int, most: int) -> int:
    if not (is_number(value) and least <= value < math.inf and value == int(value)):
        hint = " Write one number, with no separators or quotes." if isinstance(value, list | str) else ""
        raise ConfigError(f"{key} must be a whole number of at least {least}, got {value!r}.{hint}")
    if value > most:
        raise ConfigError(f"{key} is {int(value):,}, and the limit is {most:,}. Ask for less.")
    return int(value)
