"""Writing a command's files without ever overwriting anyone else's."""

import hashlib
import json
import tempfile
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from simstudy.errors import FolderError
from simstudy.report.plots.style import files as figure_files
from simstudy.store.files import replacing
from simstudy.summarise.spreadsheet import write_csv


def write_files(
    folder: str | PathLike[str],
    command: str,
    products: Mapping[str, pd.DataFrame | Figure],
    *,
    source: Path | None,
) -> list[Path]:
    """Put tables and figures in `folder`, in place of what `command` wrote there, and return their paths.

    A hidden record holds the digests of what was written. A file is replaced, or removed as out of date,
    only if it still has its digest and is not the `source` of the data.
    """
    folder = Path(folder).expanduser()
    record = folder / f".simstudy-{command}.json"
    try:
        files = dict(file for name, product in products.items() for file in _files(name, product))
        ours = _unchanged(record, source)
        for name in files.keys() - ours.keys():
            path = folder / name
            if path.exists() or path.is_symlink():
                what = "the data file" if _is_source(path, source) else f"not as `simstudy {command}` left it"
                raise FolderError(f"{path} is {what}, so nothing was written. Choose another --output.")
        # Recorded first, and beside the old digests, so that an interruption leaves no file unaccounted for.
        digests = [*ours.items(), *((name, _digest(content)) for name, content in files.items())]
        for name, content in {record.name: json.dumps(digests).encode(), **files}.items():
            with replacing(folder / name) as temporary:
                temporary.write_bytes(content)
        for name in ours.keys() - files.keys():
            (folder / name).unlink()
    except OSError as error:
        raise FolderError(f"Cannot write to {folder}: {error.strerror}. Choose another --output.") from None
    return [folder / name for name in files]


def _files(name: str, product: pd.DataFrame | Figure) -> list[tuple[str, bytes]]:
    """A figure's name has no suffix, as it is written in several formats."""
    if isinstance(product, Figure):
        return [(f"{name}.{suffix}", content) for suffix, content in figure_files(product).items()]
    with tempfile.TemporaryDirectory() as scratch:
        return [(name, write_csv(product, Path(scratch, name)).read_bytes())]


def _unchanged(record: Path, source: Path | None) -> dict[str, str]:
    try:
        listed = [(record.with_name(name), digest) for name, digest in json.loads(record.read_bytes())]
    except (FileNotFoundError, ValueError, TypeError):
        return {}
    return {
        path.name: digest
        for path, digest in listed
        if path.is_file() and not _is_source(path, source) and _digest(path.read_bytes()) == digest
    }


def _is_source(path: Path, source: Path | None) -> bool:
    return source is not None and path.exists() and source.exists() and path.samefile(source)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
