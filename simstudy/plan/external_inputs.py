"""The files and environment variables that code reads as it runs, as far as its text names them."""

import hashlib
import os
import re
from collections.abc import Set
from pathlib import Path

MAY_READ = re.compile(
    r"(read|load).*|genfromtxt|fromfile|memmap|DictReader|(builtins\.)?open"
    r"|subprocess|Popen|check_output|check_call|os\.(system|popen)"
)
# Only names that can mean nothing else: `server.load` reads no file.
SURELY_READS = re.compile(
    r"read_(csv|table|fwf|parquet|feather|excel|json|pickle|hdf|stata|sql\w*|text|bytes)"
    r"|loadtxt|loadmat|genfromtxt|fromfile|(numpy|joblib|torch)\.load|builtins\.open"
)
SCRATCH = {
    "tempfile",
    "TemporaryDirectory",
    "NamedTemporaryFile",
    "mkstemp",
    "mkdtemp",
    "StringIO",
    "BytesIO",
}
LONGEST_PATH = 250


def variables(words: Set[str], texts: Set[str]) -> list[tuple[str, str]]:
    if not words & {"environ", "getenv"}:
        return []
    return [(name, os.environ[name]) for name in sorted(texts & os.environ.keys())]


def file_digests(words: Set[str], texts: Set[str], sources: Set[Path]) -> list[bytes] | None:
    """Of the files that `texts` name, or None if the code reads some file and they name none."""
    if not any(map(MAY_READ.fullmatch, words)):
        return []
    files = _named_files(texts, {Path.cwd(), *(source.parent for source in sources)}) - sources
    if not files and any(map(SURELY_READS.fullmatch, words)) and not words & SCRATCH:
        return None
    return [_digest(file) for file in sorted(files)]


def _named_files(texts: Set[str], folders: set[Path]) -> set[Path]:
    """A path may be written in up to three parts, or be a word of a command."""
    names = {name for text in texts if 0 < len(text) < LONGEST_PATH for name in (text, *text.split())}
    files: set[Path] = set()
    for _ in range(3):
        paths = {folder / os.path.expanduser(name) for folder in folders for name in names}  # noqa: PTH111
        # Unlike Path's methods, these never raise on text that is no path.
        files.update(path.resolve() for path in filter(os.path.isfile, paths))
        folders = {path.resolve() for path in filter(os.path.isdir, paths)} - folders
    return files


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
