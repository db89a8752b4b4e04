"""The tables/ folder of a run: each table as CSV, Markdown and LaTeX."""

from pathlib import Path

from simstudy.report.exhibits import exhibit_tables
from simstudy.report.markup import latex_table, markdown_table
from simstudy.report.measure_tables import measure_tables
from simstudy.report.text import file_stem
from simstudy.store.files import replacing
from simstudy.summarise.results import Results
from simstudy.summarise.spreadsheet import write_csv

# Lists the files that we wrote, so that those of an earlier design can go and the user's own can stay.
_INDEX = ".written"


def write_tables(results: Results) -> list[Path]:
    """Write every table, and claims.csv where the study has claims. Returns the files written."""
    folder = results.run.folder / "tables"
    exhibits = exhibit_tables(results)
    paths: list[Path] = []
    stems: set[str] = set()
    for table in [*exhibits, *measure_tables(results)]:
        stem = _unused(file_stem(table.name), stems)
        stems.add(stem)
        paths.append(write_csv(table.data, folder / f"{stem}.csv"))
        paths.append(_write_text(markdown_table(table), folder / f"{stem}.md"))
        paths.append(_write_text(latex_table(table), folder / f"{stem}.tex"))
    _remove_earlier_tables(folder, {path.name for path in paths})

    claims_path = results.run.folder / "claims.csv"
    claims = [write_csv(table.data, claims_path) for table in exhibits if table.name == "claims"]
    if not claims:
        claims_path.unlink(missing_ok=True)
    return claims + paths


def _unused(stem: str, taken: set[str]) -> str:
    candidates = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def _write_text(text: str, path: Path) -> Path:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
    return path


def _remove_earlier_tables(folder: Path, current: set[str]) -> None:
    index = folder / _INDEX
    earlier = set(index.read_text(encoding="utf-8").split()) if index.exists() else set()
    for path in folder.iterdir():
        if path.name in earlier - current:
            path.unlink()
    _write_text("\n".join(sorted(current)), index)
