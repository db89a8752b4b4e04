"""Generators other than `rng`: the global ones of NumPy and Python, and any that the user's code holds.

Left alone, they would tie a row to the rows before it, and give every worker the same numbers. So they are
seeded before each call.
"""

import contextlib
import functools
import random
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from simstudy.draw.streams import entropy
from simstudy.plan.build import Plan
from simstudy.plan.fingerprint import DependencyHasher
from simstudy.plan.objects import NUMPYS_GENERATOR

WATCH_SEED = 20_100_601
FIRST_AFTER_WATCH_SEED = np.random.RandomState(WATCH_SEED).random_sample()


class GlobalRngs:
    def __init__(self, plan: Plan) -> None:
        holders = [cell.scenario for cell in plan.cells if cell.code.holds_generators]
        methods = (*plan.estimators, *plan.metrics, *plan.estimands)
        holders += [method.function for method in methods if method.code.holds_generators]
        self._held = {id(code): list(dict.fromkeys(DependencyHasher(code).generators)) for code in holders}
        self.include_numpy = True
        """Seeding NumPy's costs more than a fast estimator, so a run leaves it out while it goes unused."""
        self.numpy_users: set[Hashable] = set()
        """Those who were seen to use NumPy's."""
        self._caller: Hashable = None

    def watch_numpy(self, caller: Hashable) -> None:
        """From here on, seed NumPy's only if this caller is known to use it. With None, always seed it.

        If the caller before used it unseeded, it joins `numpy_users`, and its work must be done again.
        Python's generator cannot be watched in this way, since a Dask worker draws from it as well.
        """
        if not self.include_numpy and NUMPYS_GENERATOR.random_sample() != FIRST_AFTER_WATCH_SEED:
            self.numpy_users.add(self._caller)
        self._caller, self.include_numpy = caller, caller is None or caller in self.numpy_users
        if not self.include_numpy:
            NUMPYS_GENERATOR.seed(WATCH_SEED)

    def of(self, code: Any) -> dict[str, Any]:
        """The generators to seed before a scenario, or an estimator's or metric's function, is called."""
        generators = {str(position): each for position, each in enumerate(self._held.get(id(code), ()))}
        return generators | {"numpy": NUMPYS_GENERATOR} if self.include_numpy else generators

    def of_step(self, function: Any) -> dict[str, Any]:
        """Like `of`, for a shared step, which is known only once it is called."""
        if self._held and id(function) not in self._held:
            self._held[id(function)] = list(dict.fromkeys(DependencyHasher(function).generators))
        return self.of(function)

    def restored(self) -> contextlib.AbstractContextManager[None]:
        """Leave the caller's generators as they are."""
        return _restored({NUMPYS_GENERATOR, *(each for held in self._held.values() for each in held)})

    @staticmethod
    @contextlib.contextmanager
    def reseeded(generators: Mapping[str, Any], identity: str) -> Iterator[None]:
        with _restored(generators.values()):
            seed(generators, identity, 0)
            yield


@contextlib.contextmanager
def _restored(generators: Iterable[Any]) -> Iterator[None]:
    before = {generator: _state(generator) for generator in generators}
    try:
        yield
    finally:
        for generator, state in before.items():
            _set_state(generator, state)


def seed(generators: Mapping[str, Any], identity: str, replication: int) -> None:
    next(row_seeding(generators, identity, range(replication, replication + 1)))


def row_seeding(generators: Mapping[str, Any], identity: str, replications: range) -> Iterator[object]:
    """Each step of this iterator seeds the generators for the next replication."""
    seeders: list[Iterator[None]] = []
    for name, generator in generators.items():
        start, step = _seed_sequence(identity, name)
        numbers = range(start + replications.start * step, start + replications.stop * step, step)
        if isinstance(generator, np.random.RandomState):
            # A longer seed takes five times as long. As the step is odd, no two replications share this one.
            seeders.append(map(generator.seed, [number % 2**32 for number in numbers]))
        elif isinstance(generator, random.Random):
            seeders.append(map(generator.seed, numbers))
        else:
            seeders.append(map(functools.partial(_seed_bits, generator.bit_generator), numbers))
    return zip(*seeders, strict=True) if seeders else iter(replications)


def _seed_bits(bits: Any, number: int) -> None:
    bits.state = type(bits)(number).state


@functools.lru_cache(maxsize=256)
def _seed_sequence(identity: str, name: str) -> tuple[int, int]:
    start, step = divmod(entropy(f"{identity} generator {name}"), 2**64)
    return start, step | 1


def _state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.getstate() if isinstance(generator, random.Random) else generator.get_state(legacy=False)


def _set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif isinstance(generator, random.Random):
        generator.setstate(state)
    else:
        generator.set_state(state)
