"""All the work ever finished in a folder, in files that are only appended to.

Every slice carries a checksum, so a kill, a full disk or a cut file loses only the slices that it touches.
"""

import contextlib
import json
import os
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from simstudy.plan.build import Plan
from simstudy.plan.cells import Cell
from simstudy.plan.methods import Method
from simstudy.store.record import FRAME, MAGIC, Body, Header, decode_body

SYNC_SECONDS = 5


@dataclass(frozen=True)
class Slice:
    header: Header
    file: Path
    offset: int
    length: int

    def read(self) -> Body:
        with self.file.open("rb", buffering=0) as file:
            file.seek(self.offset)
            return decode_body(self.header, file.read(self.length))


class WorkLog:
    """The slices that serve one plan."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        self._folder = folder
        self._plan = plan
        self._metrics = {metric.code.digest for metric in plan.metrics}
        self._slices: dict[tuple[str, str], list[Slice]] = defaultdict(list)
        self._file: BinaryIO | None = None
        self._synced = time.monotonic()
        for path in sorted(folder.glob("*.log")):
            for found in _sound_slices(path):
                if not found.header.provisional:
                    self._slices[found.header.cell, found.header.estimator].append(found)

    def append(self, records: list[bytes]) -> None:
        if self._file is None:
            self._folder.mkdir(exist_ok=True)
            self._file = (self._folder / f"{time.time_ns()}.log").open("xb")
        path = Path(self._file.name)
        for record in records:
            _, head, body, _ = FRAME.unpack_from(record)
            header = Header(**json.loads(record[FRAME.size : FRAME.size + head]))
            found = Slice(header, path, self._file.tell() + FRAME.size + head, body)
            self._file.write(record)
            self._slices[header.cell, header.estimator].append(found)
        self._file.flush()
        if time.monotonic() - self._synced > SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()

    def close(self) -> None:
        if self._file is not None:
            # Whatever a full disk keeps from being written was reported by `append`.
            with contextlib.suppress(OSError):
                self._file.close()

    def cover(self, cell: Cell, estimator: Method, count: int) -> Iterator[tuple[range, Slice | None]]:
        """The first `count` replications as ranges in order, each with its slice, or None if missing."""
        current = (
            each for each in self._slices[cell.key, estimator.name] if self._serves(each, cell, estimator)
        )
        position = 0
        for found in sorted(current, key=lambda each: each.header.start):
            start, stop = min(found.header.start, count), min(found.header.stop, count)
            if position < start:
                yield range(position, start), None
                position = start
            if position < stop:
                yield range(position, stop), found
                position = stop
        if position < count:
            yield range(position, count), None

    def changes(self) -> list[str]:
        """Why results that are stored cannot be used: the parts that are new since they were computed."""
        changed: dict[str, None] = {}
        for cell in self._plan.cells:
            for estimator in self._plan.estimators:
                stored = self._slices[cell.key, estimator.name]
                if not stored or any(self._serves(each, cell, estimator) for each in stored):
                    continue
                latest = stored[-1].header
                if latest.scenario_code != cell.code.digest and not cell.code.doubt:
                    changed[f"scenario {cell.name} has changed"] = None
                if latest.estimator_code != estimator.code.digest and not estimator.code.doubt:
                    changed[f"estimator {estimator.name} has changed"] = None
                for metric in self._plan.metrics:
                    if metric.code.digest not in latest.metrics and not metric.code.doubt:
                        news = "has changed" if metric.name in latest.metrics.values() else "is new"
                        changed[f"metric {metric.name} {news}"] = None
        return list(changed)

    def _serves(self, found: Slice, cell: Cell, estimator: Method) -> bool:
        header = found.header
        return (
            header.scenario_code == cell.code.digest
            and header.estimator_code == estimator.code.digest
            and self._metrics <= header.metrics.keys()
        )


def _sound_slices(path: Path) -> Iterator[Slice]:
    size = path.stat().st_size
    with path.open("rb") as file:
        while len(frame := file.read(FRAME.size)) == FRAME.size:
            magic, head_length, body_length, checksum = FRAME.unpack(frame)
            if magic != MAGIC or file.tell() + head_length + body_length > size:
                return
            head = file.read(head_length)
            offset = file.tell()
            if zlib.crc32(file.read(body_length), zlib.crc32(head)) == checksum:
                yield Slice(Header(**json.loads(head)), path, offset, body_length)
