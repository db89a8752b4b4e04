"""Random streams. Each depends on the seed, the cell's content and a replication's number alone."""

import ctypes
import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import SFC64, Generator, Philox, SeedSequence
from numpy.random.bit_generator import ISpawnableSeedSequence

from simstudy.errors import RunError

SFC64_WORDS = 4
# After its words, SFC64's state has the half of a word that a 32-bit draw may have left, with a flag.
NO_SPARE_BITS = bytes(8)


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
    states = philox.random_raw(len(replications) * SFC64_WORDS).view(f"V{8 * SFC64_WORDS}").tolist()
    return map(stream_at if separate else MovableStream().move_to, states)


def named_state(name: str) -> bytes:
    """Where the stream of any name starts."""
    return hashlib.sha256(name.encode()).digest()


def stream_at(words: bytes) -> Generator:
    seeds: Any = _SeedsFromStream()
    seeds.bits = SFC64(seeds)
    seeds.bits.state = seeds.bits.state | {"state": {"state": np.frombuffer(words, np.uint64)}}
    return Generator(seeds.bits)


class MovableStream:
    """A generator whose state is written straight to its memory, in a tenth of the time that NumPy takes."""

    def __init__(self) -> None:
        words = named_state("")
        self._rng, state = stream_at(words), words + NO_SPARE_BITS
        address = self._rng.bit_generator.ctypes.state_address
        self._memory = memoryview((ctypes.c_char * len(state)).from_address(address)).cast("B")
        if self._memory != state:
            raise RunError(f"simstudy cannot set the generators of NumPy {np.__version__}. Upgrade simstudy.")

    def move_to(self, words: bytes) -> Generator:
        self._memory[:] = words + NO_SPARE_BITS
        return self._rng


class _SeedsFromStream(ISpawnableSeedSequence):
    """Makes `rng.spawn` follow from the current stream. NumPy's own would count all earlier spawns."""

    bits: SFC64

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        return np.ones(n_words, dtype)

    def spawn(self, n_children: int) -> Any:
        return SeedSequence(self.bits.random_raw(SFC64_WORDS).tolist()).spawn(n_children)
