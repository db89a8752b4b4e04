"""Counting failures and warnings by reason, and keeping the first example of each."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from simstudy.store.manifest import Note

MAX_REASONS = 50
NUMBER = re.compile(r"(?<![\w.])[-+]?\d[\d.]*(?:e[-+]?\d+)?")


@dataclass
class _Count:
    text: str
    cell: int
    replication: int
    count: int = 0


class Tally:
    def __init__(self) -> None:
        self._counts: dict[tuple[str, str], dict[str, _Count]] = {}

    def add(self, kind: str, estimator: str, cell: int, texts: dict[int, str]) -> None:
        if not texts:
            return
        counts = self._counts.setdefault((kind, estimator), {})
        first = {texts[replication]: replication for replication in sorted(texts, reverse=True)}
        for text, count in sorted(Counter(texts.values()).items(), key=lambda item: first[item[0]]):
            # Messages that differ only in their numbers are one reason.
            pattern = NUMBER.sub("#", text)
            if pattern not in counts and len(counts) >= MAX_REASONS:
                pattern = text = "other reasons"
            counted = counts.setdefault(pattern, _Count(text, cell, first.get(text, min(texts))))
            counted.count += count

    def notes(self, replay_command: Callable[[int, str, int], str]) -> list[Note]:
        notes = [
            Note(
                kind, estimator, each.text, each.count, replay_command(each.cell, estimator, each.replication)
            )
            for (kind, estimator), counts in self._counts.items()
            for each in counts.values()
        ]
        return sorted(notes, key=lambda note: (note.kind, -note.count))
