"""Writes a run's figures/ and report.html."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from simstudy.errors import DataError
from simstudy.report.choice import choose_plots, leading_views
from simstudy.report.exhibits import NumberedFigure, exhibit_figures
from simstudy.report.html.page import Picture, page
from simstudy.report.plots.style import PRINT_DPI, SCREEN_DPI, render
from simstudy.report.text import file_stem
from simstudy.store.files import replacing
from simstudy.summarise.results import Results


def write_report(results: Results) -> list[Path]:
    """Draw the plots that suit the study, each once, and write the report. Returns the files written."""
    folder, views = results.run.folder, leading_views(results)
    pictures = list(numbered_pictures(exhibit_figures(results)))
    for choice in choose_plots(results, views):
        stem = file_stem(choice.name)
        if any(picture.stem == stem for picture in pictures):
            stem += f"_{len(pictures)}"
        try:
            figure = choice.draw()
        except DataError:
            continue  # it has nothing to show, as when no curve was stored for its cells
        pictures.append(Picture(stem, choice.title, choice.call, {"png": render(figure, "png")}, SCREEN_DPI))
    paths = write_pictures(pictures, folder / "figures")
    return [*paths, _write(page(results, pictures).encode(), folder / "report.html")]


def numbered_pictures(figures: Iterable[NumberedFigure]) -> Iterator[Picture]:
    for made in figures:
        files = {kind: render(made.figure, kind, dpi=PRINT_DPI) for kind in ("png", "pdf")}
        yield Picture(f"figure{made.number}", f"Figure {made.number}. {made.title}", "", files, PRINT_DPI)


def write_pictures(pictures: list[Picture], folder: Path) -> list[Path]:
    return [
        _write(content, folder / f"{picture.stem}.{kind}")
        for picture in pictures
        for kind, content in picture.files.items()
    ]


def _write(content: bytes, path: Path) -> Path:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    return path
