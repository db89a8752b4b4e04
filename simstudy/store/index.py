"""`simstudy.json`: the file that marks a folder as ours, and says what the last run left in it."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from simstudy.errors import FolderError
from simstudy.store.files import replacing
from simstudy.store.manifest import FORMAT_VERSION, CellRecord, Manifest, Note

INDEX = "simstudy.json"
ROWS = "replications.parquet"
FITS = "fits.parquet"
CURVES = "curves.parquet"


@dataclass
class Index:
    manifest: Manifest | None = None
    """None until a run has published its rows, and while it replaces them."""
    notes: list[Note] = field(default_factory=list)
    files: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each step of publishing, the size of every file that it wrote."""
    finished: list[str] = field(default_factory=list)
    design: str = ""
    """A digest of all that the files depend on."""

    @classmethod
    def read(cls, folder: Path) -> "Index":
        """A damaged file reads as an index of nothing, since a run can make it all again."""
        try:
            stored = json.loads((folder / INDEX).read_bytes())
        except ValueError:
            return cls()
        if not isinstance(stored, dict) or not isinstance(version := stored.pop("format", None), int):
            raise FolderError(f"{folder / INDEX} is not an index of results. Choose another folder.")
        if version > FORMAT_VERSION:
            raise FolderError(
                f"{folder} has results format {version}, which is newer than this simstudy's "
                f"({FORMAT_VERSION}). Upgrade simstudy."
            )
        try:
            if manifest := stored["manifest"]:
                cells = [CellRecord(**cell) for cell in manifest["cells"]]
                stored["manifest"] = Manifest(**manifest | {"cells": cells})
            stored["notes"] = [Note(**note) for note in stored["notes"]]
            return cls(**stored)
        except (KeyError, TypeError):
            return cls()

    def write(self, folder: Path) -> None:
        with replacing(folder / INDEX) as temporary:
            text = json.dumps({"format": FORMAT_VERSION, **vars(self)}, default=vars)
            temporary.write_text(text + "\n", encoding="utf-8")
