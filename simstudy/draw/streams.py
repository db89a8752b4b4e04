"""Random streams. Each depends on the seed, the cell's content and a replication's number alone."""

import hashlib

from numpy.random import SFC64, Generator

from simstudy.plan.cells import Cell


def data_stream(cell: Cell, block: range) -> Generator:
    return _stream(f"{cell.key} data {block.start}")


def estimator_stream(cell: Cell, estimator: str, replication: int) -> Generator:
    return _stream(f"{cell.key} estimator {replication} {estimator}")


def _stream(identity: str) -> Generator:
    return Generator(SFC64(int.from_bytes(hashlib.sha256(identity.encode()).digest()[:16])))
