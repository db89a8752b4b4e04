"""The largest study that is accepted. Each limit is far above real use, and is there to catch a slip."""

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
