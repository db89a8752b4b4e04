"""The tables/ folder of a run: each table as CSV, Markdown and LaTeX."""

from pathlib import Path

from simstudy.report.exhibits import exhibit_tables
from simstudy.report.markup import latex_table, markdown_table
from simstudy.report.measure_tables import measure_tables
from simstudy.report.text import file_stem
from simstudy.store.files import replacing
from simstudy.summarise.results import Results
from simstudy.summarise.spreadsheet import write_csv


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
    claims = [table.data for table in exhibits if table.name == "claims"]
    return [write_csv(frame, results.run.folder / "claims.csv") for frame in claims] + paths


def _unused(stem: str, taken: set[str]) -> str:
    candidates = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def _write_text(text: str, path: Path) -> Path:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
    return path
