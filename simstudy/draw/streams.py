"""Random streams. Each depends on the seed, the cell's content and a replication's number alone."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import SFC64, Generator, Philox, SeedSequence
from numpy.random.bit_generator import ISpawnableSeedSequence

SFC64_WORDS = 4


def entropy(identity: str) -> int:
    return int.from_bytes(hashlib.sha256(identity.encode()).digest()[:16])


def block_stream(identity: str, block: range) -> Generator:
    """The one stream of a block-wise scenario's block."""
    return Generator(SFC64(entropy(f"{identity} {block.start}")))


def row_streams(identity: str, replications: range, *, separate: bool = False) -> Iterator[Generator]:
    """A stream for each replication. Unless they are `separate`, each is valid only until the next is taken.

    Making a generator costs more than a fast estimator, so one is moved from state to state. The state of
    replication r is the output of Philox at counter r, which needs no earlier one.
    """
    philox = Philox(key=entropy(identity), counter=replications.start)
    rng = _generator()
    bits = rng.bit_generator
    state: Any = bits.state
    inner = state["state"]
    for words in philox.random_raw((len(replications), SFC64_WORDS)):
        if separate:
            rng = _generator()
            bits = rng.bit_generator
        inner["state"] = words
        bits.state = state
        yield rng


class NamedStreams:
    """One generator that is moved to the stream of any name."""

    def __init__(self) -> None:
        self._rng = _generator()
        self._state: Any = self._rng.bit_generator.state

    def start(self, name: str) -> Generator:
        self._state["state"]["state"] = np.frombuffer(hashlib.sha256(name.encode()).digest(), "<u8")
        self._rng.bit_generator.state = self._state
        return self._rng


class _SeedsFromStream(ISpawnableSeedSequence):
    """Makes `rng.spawn` follow from the current stream. NumPy's own would count all earlier spawns."""

    bits: SFC64

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        return np.ones(n_words, dtype)

    def spawn(self, n_children: int) -> Any:
        return SeedSequence(self.bits.random_raw(SFC64_WORDS).tolist()).spawn(n_children)


def _generator() -> Generator:
    seeds: Any = _SeedsFromStream()
    seeds.bits = SFC64(seeds)
    return Generator(seeds.bits)
