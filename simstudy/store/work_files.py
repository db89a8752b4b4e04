"""The files of a work folder: Parquet files that appear whole and never change.

A file is named by the SHA-256 of its bytes. So a damaged one is known, and costs only its own rows. A long
run joins its small files into larger ones, which other processes find when they miss the small ones.
"""

import bisect
import contextlib
import functools
import hashlib
import itertools
import json
import os
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.store.files import replacing
from simstudy.store.records import Record, holds_records, records_in
from simstudy.store.segments import KEYS, Segment, segments_of

RECORDS = "records"
SYNC_SECONDS = 5
GROUP_ROWS = 2**15
KEPT_GROUPS = 64
# So many small files are joined, and then so many of the joined ones, for as long as they are small.
JOINED_FILES = 64
SMALL_BYTES = 500_000


class WorkFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._contents: dict[str, list[Segment]] = {}
        self._group_edges: dict[str, list[int]] = {}
        self._places: dict[tuple[str, str | None, int], Segment] = {}
        self._group = functools.lru_cache(KEPT_GROUPS)(_read_group)
        self._small: dict[tuple[str, int], list[Path]] = defaultdict(list)
        self._synced = time.monotonic()

    def scan(self) -> tuple[list[Segment], list[Record]]:
        """What the sound files hold, of those that have not been seen yet."""
        segments: list[Segment] = []
        records: list[Record] = []
        tried: set[Path] = set()
        is_complete = False
        while not is_complete:
            is_complete, paths = True, set(self.folder.glob("*/[!.]*.parquet"))
            for path in sorted(each for each in paths - tried if str(each) not in self._contents):
                try:
                    parquet = _open_sound(path)
                except FileNotFoundError:
                    is_complete = False  # it has just been joined into a new file
                    continue
                if parquet is None:
                    continue
                segments += self._enter(path, parquet.metadata)
                if path.parent.name == RECORDS:
                    records += records_in(parquet.read(use_threads=False))
            tried |= paths
        for name in self._contents.keys() & map(str, paths):
            self._places.update((_key(each), each) for each in self._contents[name])
        return segments, records

    def write(self, table: pa.Table, *, durable: bool = False, level: int = 0) -> list[Segment]:
        """`level` is the number of times that these rows have been joined."""
        kind = RECORDS if holds_records(table) else "metrics" if "metric" in table.column_names else "fits"
        content = _as_parquet(table)
        path = self.folder / kind / f"{hashlib.sha256(content).hexdigest()}.parquet"
        with replacing(path) as temporary, temporary.open("wb") as file:
            file.write(content)
            if durable or time.monotonic() - self._synced > SYNC_SECONDS:
                file.flush()
                os.fsync(file.fileno())
                self._synced = time.monotonic()
        segments = self._enter(path, pq.read_metadata(pa.BufferReader(content)))
        self._places.update((_key(each), each) for each in segments)
        if kind != RECORDS and len(content) < SMALL_BYTES:
            self._small[kind, level].append(path)
            if len(self._small[kind, level]) == JOINED_FILES:
                self._join(self._small.pop((kind, level)), level + 1)
        return segments

    def read(self, segment: Segment, columns: Sequence[str]) -> pa.Table:
        while True:
            place = self._places[_key(segment)]
            try:
                return self._read(place, columns)
            except FileNotFoundError:
                self.scan()
                if self._places[_key(segment)] is place:
                    raise

    def _read(self, segment: Segment, columns: Sequence[str]) -> pa.Table:
        edges, length = self._group_edges[segment.file], len(segment.replications) * segment.width
        first, last = (bisect.bisect(edges, row) - 1 for row in (segment.offset, segment.offset + length - 1))
        groups = [self._group(segment.file, group) for group in range(first, last + 1)]
        table = pa.concat_tables(groups) if len(groups) > 1 else groups[0]
        return table.select(columns).slice(segment.offset - edges[first], length)

    def _enter(self, path: Path, metadata: pq.FileMetaData) -> list[Segment]:
        lengths = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
        self._group_edges[str(path)] = [0, *itertools.accumulate(lengths)]
        segments = self._contents[str(path)] = segments_of(metadata)
        for segment in segments:
            segment.file = str(path)
        return segments

    def _join(self, paths: list[Path], level: int) -> None:
        """The small files go only once the large one is on the disk. A stop in between leaves copies."""
        tables, segments, offset = {}, [], 0
        for path in paths:
            # A damaged file must not get a new checksum.
            if (parquet := _open_sound(path)) is not None:
                tables[path] = parquet.read(use_threads=False)
                segments += [
                    replace(each, offset=each.offset + offset, file="") for each in self._contents[str(path)]
                ]
                offset += len(tables[path])
        if len(tables) < 2:
            return
        joined = pa.concat_tables(tables.values(), promote_options="default").combine_chunks()
        metadata = {"segments": json.dumps(list(map(vars, segments)))}
        self.write(joined.replace_schema_metadata(metadata), durable=True, level=level)
        for path in tables:
            del self._contents[str(path)], self._group_edges[str(path)]
            with contextlib.suppress(PermissionError):  # on Windows, while another process reads it
                path.unlink()


def _key(segment: Segment) -> tuple[str, str | None, int]:
    return segment.id, segment.metric, segment.start


def _open_sound(path: Path) -> pq.ParquetFile | None:
    content = path.read_bytes()
    is_sound = hashlib.sha256(content).hexdigest() == path.stem
    return pq.ParquetFile(pa.BufferReader(content)) if is_sound else None


def _read_group(path: str, group: int) -> pa.Table:
    with pa.OSFile(path) as source, pq.ParquetFile(source) as file:
        columns = [name for name in file.schema_arrow.names if name not in (*KEYS, "metric")]
        return file.read_row_group(group, columns, use_threads=False)


def _as_parquet(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    texts = [
        column.name
        for column in table.schema
        if not pa.types.is_primitive(column.type) and column.type != pa.binary()
    ]
    options = {
        "compression": "none",
        "write_statistics": False,
        "store_schema": False,
        "write_batch_size": GROUP_ROWS,
    }
    encoding = {"replication": "DELTA_BINARY_PACKED"}
    with pq.ParquetWriter(
        sink, table.schema, use_dictionary=texts, column_encoding=encoding, **options
    ) as writer:
        writer.write_table(table, row_group_size=GROUP_ROWS)
        writer.add_key_value_metadata(table.schema.metadata)
    return sink.getvalue()
