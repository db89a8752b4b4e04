import re
from functools import cache
from html import escape
from html.parser import HTMLParser

import pytest

import simstudy
from simstudy.report.html.page import page
from simstudy.report.write import write_report
from tests.report import shapes

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


@pytest.fixture(scope="module")
def written(study):
    @cache
    def write(shape):
        results = simstudy.load(study(shape).run.folder)
        paths = write_report(results)
        assert "replications" not in vars(results)  # the rows were never loaded whole
        return paths, paths[-1].read_text(encoding="utf-8")

    return write


@pytest.mark.parametrize("shape", [shape for shape in shapes.SHAPES if shape != "grid"])
def test_every_shape_of_study_gets_a_self_contained_report(study, written, shape):
    paths, html = written(shape)
    folder = study(shape).run.folder
    assert sorted(paths) == sorted([*(folder / "figures").iterdir(), folder / "report.html"])
    tags = Tags(html).found
    assert sum(tag == "img" for tag, _ in tags) == sum(path.suffix == ".png" for path in paths) > 0
    links = [attributes[key] for _, attributes in tags for key in ("src", "href") if key in attributes]
    assert all(link.startswith(("data:", "#")) for link in links)
    sections = [attributes["id"] for tag, attributes in tags if tag == "h2"]
    assert sections == ["findings", "design", "plots", "tables", "failures", "reproduce"]
    assert not re.search(r"\b(nan|None|inf)\b", html[html.index("<main>") : html.index('id="design"')])


def test_names_and_reasons_stay_text(written):
    _, html = written("awkward")
    assert all(f">{escape(name)}<" in html for name in shapes.AWKWARD)
    assert "<h1>&lt;b&gt;</h1>" in html
    assert "&lt;i&gt;out of order" in html
    assert html.count("<b>") == html.count("</b>")


def test_the_papers_figures_are_written_in_both_formats_with_captions(written):
    names = {path.name for path in written("curves")[0]}
    assert {"figure1.png", "figure1.pdf", "figure6.pdf", "mean_curves.png"} <= names
    assert "figure3.png" not in names
    assert all({f"{name[:-4]}.pdf", f"{name[:-4]}.txt"} <= names for name in names if name.endswith(".png"))


def test_the_page_stops_growing_with_replications_and_cells(tmp_path):
    def size(name, cells, replications):
        scenario = shapes.entry(shapes.Normal, shift=list(range(cells)))
        study = {"scenario": scenario, "sizes": [5], "estimators": [shapes.median, shapes.shrunk]}
        results = shapes.run(tmp_path / name, **study, replications=replications)
        return len(page(results, []))

    assert size("long", 2, 20_000) < 1.1 * size("short", 2, 20)
    assert size("wide", 400, 5) < 1.1 * size("narrow", 70, 5)
