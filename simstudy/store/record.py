"""A slice of finished work: one estimator's results on consecutive replications of one cell, as bytes."""

import json
import re
import struct
import zlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from simstudy.measure.sheet import Sheet
from simstudy.plan.cells import Cell
from simstudy.plan.methods import Method

MAGIC = b"simstudy slice 1"
# The magic, the lengths of the header and the body, and the checksum of both.
FRAME = struct.Struct("<16sIQI")
# Installing a package or freeing a disk mends these, and leaves every fingerprint as it was.
MACHINES_FAULT = re.compile(
    r"(scenario: )?(Import|ModuleNotFound|OS|FileNotFound|Permission|Connection\w*)Error\b"
)


@dataclass(frozen=True)
class Header:
    cell: str
    estimator: str
    scenario_code: str
    estimator_code: str
    metrics: dict[str, str]
    """The name of each metric that was measured, by its fingerprint."""
    start: int
    stop: int
    seconds: float
    arrays: list[tuple[str, str, str, list[int]]]
    """The estimand, column, type and shape of each array in the body. The notes follow them, as JSON."""
    provisional: bool = False
    """Whether a row failed through the machine's fault. Such a slice serves only the run that made it."""


@dataclass(frozen=True)
class Body:
    arrays: dict[tuple[str, str], np.ndarray]
    notes: list[tuple[str, str, str, str, list[int]]]
    """Estimand, kind, the metric's fingerprint or "", the text, and the replications that it concerns."""


def encode(cell: Cell, estimator: Method, metrics: tuple[Method, ...], sheet: Sheet) -> bytes:
    arrays = sheet.arrays()
    by_text = defaultdict(list)
    for key, texts in sheet.notes.items():
        for replication, text in texts.items():
            by_text[*key, text].append(replication)
    header = Header(
        cell=cell.key,
        estimator=estimator.name,
        scenario_code=cell.code.digest,
        estimator_code=estimator.code.digest,
        metrics={metric.code.digest: metric.name for metric in metrics},
        start=sheet.start,
        stop=sheet.stop,
        seconds=sheet.seconds_per_row(),
        arrays=[(*key, array.dtype.str, list(array.shape)) for key, array in arrays.items()],
        provisional=any(MACHINES_FAULT.match(text) for *_, text in by_text),
    )
    notes = json.dumps([(*key, replications) for key, replications in by_text.items()]).encode()
    head = json.dumps(vars(header)).encode()
    body = b"".join([*(array.tobytes() for array in arrays.values()), notes])
    return FRAME.pack(MAGIC, len(head), len(body), zlib.crc32(body, zlib.crc32(head))) + head + body


def decode_body(header: Header, body: bytes) -> Body:
    arrays: dict[tuple[str, str], Any] = {}
    offset = 0
    for estimand, column, dtype, shape in header.arrays:
        count = shape[0] * (shape[1] if len(shape) > 1 else 1)
        array = arrays[estimand, column] = np.frombuffer(body, dtype, count, offset).reshape(shape)
        offset += array.nbytes
    return Body(arrays, json.loads(body[offset:]))
