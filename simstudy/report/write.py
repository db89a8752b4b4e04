"""Writes a run's figures/ and report.html."""

from collections.abc import Sequence
from pathlib import Path

from simstudy.errors import DataError
from simstudy.report.choice import MOST_PLOTS, Drawing, choose_plots
from simstudy.report.exhibits import exhibit_figures
from simstudy.report.html.page import Picture, page
from simstudy.report.parallel import forked_map
from simstudy.report.plots.style import files
from simstudy.store.files import replacing
from simstudy.summarise.results import Results

_BESIDE_OWN_FIGURES = 2


def write_report(results: Results, jobs: int | None = None) -> list[Path]:
    """Draw the plots that suit the study, each once, and write the report. Returns the files written."""
    folder, own = results.run.folder, exhibit_figures(results)
    chosen = choose_plots(results, _BESIDE_OWN_FIGURES if own else MOST_PLOTS)
    pictures, paths = write_figures([*chosen[:1], *own, *chosen[1:]], folder / "figures", jobs)
    return [*paths, _write(page(results, pictures).encode(), folder / "report.html")]


def write_figures(
    drawings: Sequence[Drawing], folder: Path, jobs: int | None = None
) -> tuple[list[Picture], list[Path]]:
    """Each as PNG and PDF, with its caption as text. Returns them for the page, and the files written."""
    pictures: list[Picture] = []
    paths = []
    for drawing, made in zip(drawings, forked_map(_draw, drawings, jobs), strict=True):
        if not made:
            continue
        stem = drawing.stem
        if any(picture.stem == stem for picture in pictures):
            stem += f"_{len(pictures)}"
        pictures.append(Picture(stem, made["txt"].decode().strip(), drawing.call, made["png"]))
        paths += [_write(content, folder / f"{stem}.{suffix}") for suffix, content in made.items()]
    return pictures, paths


def _draw(drawing: Drawing) -> dict[str, bytes]:
    try:
        return files(drawing.draw())
    except DataError:
        return {}  # it has nothing to show, as when no estimator succeeded


def _write(content: bytes, path: Path) -> Path:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    return path
