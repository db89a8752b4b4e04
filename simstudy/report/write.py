"""Writes a run's figures/ and report.html."""

from collections.abc import Iterable
from pathlib import Path

from simstudy.errors import DataError
from simstudy.report.choice import choose_plots, leading_views
from simstudy.report.exhibits import NumberedFigure, exhibit_figures
from simstudy.report.html.page import Picture, page
from simstudy.report.plots.style import PRINT_DPI, render
from simstudy.report.text import file_stem
from simstudy.store.files import replacing
from simstudy.summarise.results import Results


def write_report(results: Results) -> list[Path]:
    """Draw the plots that suit the study, each once, and write the report. Returns the files written."""
    folder, views = results.run.folder, leading_views(results)
    pictures: list[Picture] = []
    numbered = list(exhibit_figures(results))
    for choice in choose_plots(results, views):
        stem = file_stem(choice.name)
        if any(picture.stem == stem for picture in pictures):
            stem += f"_{len(pictures)}"
        try:
            figure = choice.draw()
        except DataError:
            continue  # it has nothing to show, as when no curve was stored for its cells
        pictures.append(Picture(stem, choice.title, choice.call, render(figure, "png", dpi=200)))
    paths = [_write(picture.png, folder / "figures" / f"{picture.stem}.png") for picture in pictures]
    paths += write_numbered(numbered, folder / "figures")
    for made in numbered:
        png = (folder / "figures" / f"figure{made.number}.png").read_bytes()
        pictures.append(Picture(f"figure{made.number}", f"Figure {made.number}. {made.title}", "", png))
    return [*paths, _write(page(results, pictures).encode(), folder / "report.html")]


def write_numbered(figures: Iterable[NumberedFigure], folder: Path) -> list[Path]:
    return [
        _write(render(made.figure, kind, dpi=PRINT_DPI), folder / f"figure{made.number}.{kind}")
        for made in figures
        for kind in ("png", "pdf")
    ]


def _write(content: bytes, path: Path) -> Path:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    return path
