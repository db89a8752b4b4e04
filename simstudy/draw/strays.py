"""Generators other than `rng`: the global ones of NumPy and Python, and any that the user's code holds.

Left alone, they would tie a row to the rows before it, and give every worker the same numbers. So they are
seeded before each call.
"""

import contextlib
import hashlib
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from simstudy.plan.build import Plan
from simstudy.plan.cells import Cell
from simstudy.plan.fingerprint import Walk
from simstudy.plan.methods import Method
from simstudy.plan.objects import NUMPYS_GENERATOR

Part = TypeVar("Part", Cell, Method)


def with_strays(plan: Plan, *, numpys: bool) -> Plan:
    """The plan with each part set to seed the generators that its code names, and perhaps NumPy's."""

    def seeding(part: Part, code: Any) -> Part:
        named = dict.fromkeys(Walk(code).generators if part.code.holds_generators else ())
        strays = {str(position): generator for position, generator in enumerate(named)}
        if numpys:
            strays["numpy"] = NUMPYS_GENERATOR
        return replace(part, strays=strays) if strays else part

    return Plan(
        tuple(seeding(cell, cell.scenario) for cell in plan.cells),
        *(
            tuple(seeding(method, method.function) for method in methods)
            for methods in (plan.estimators, plan.metrics, plan.estimands)
        ),
    )


def seed(strays: Mapping[str, Any], identity: str) -> None:
    for name, generator in strays.items():
        entropy = hashlib.sha256(f"{identity} stray {name}".encode()).digest()[:16]
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(int.from_bytes(entropy)).state
        else:
            generator.seed(entropy if isinstance(generator, random.Random) else np.frombuffer(entropy, "<u4"))


@contextlib.contextmanager
def restoring(plan: Plan) -> Iterator[Callable[[], bool]]:
    """Leave the caller's generators as they are. Yields a way to ask whether NumPy's has been used.

    Python's cannot be watched in this way, since a Dask worker draws from it as well.
    """
    parts: list[Cell | Method] = [*plan.cells, *plan.estimators, *plan.metrics, *plan.estimands]
    generators = {NUMPYS_GENERATOR, *(each for part in parts for each in part.strays.values())}
    before = {generator: _state(generator) for generator in generators}
    try:
        yield lambda: _moved(_state(NUMPYS_GENERATOR), before[NUMPYS_GENERATOR])
    finally:
        for generator, state in before.items():
            _set_state(generator, state)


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


def _moved(now: Any, then: Any) -> bool:
    if isinstance(now, dict):
        return any(_moved(now[key], then[key]) for key in now)
    return bool(np.any(now != then))
