"""Fills the report's template."""

import base64
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import jinja2
import yaml

from simstudy.report.choice import MOST_QUANTITIES, leading_views
from simstudy.report.exhibits import exhibit_tables
from simstudy.report.html.design import design, overview
from simstudy.report.html.findings import findings
from simstudy.report.measure_tables import measure_tables
from simstudy.report.plots.view import quantities
from simstudy.report.table_model import TIED_MARK
from simstudy.report.terminal import headline
from simstudy.summarise.results import Results

_MOST_ROWS = 60
_MOST_TABLES = 40
_MOST_NOTES = 40
_PIXELS_AN_INCH = 110


@dataclass(frozen=True)
class Picture:
    """A drawn figure, as it goes both into figures/ and into the page."""

    stem: str
    caption: str
    call: str
    """The Python that draws it again, if any."""
    files: dict[str, bytes]
    """By suffix."""
    dpi: int

    @property
    def source(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.files["png"]).decode()

    @property
    def size(self) -> list[int]:
        """Width and height on the page, which give every figure's text one size."""
        pixels = struct.unpack_from(">II", self.files["png"], 16)
        return [round(length * _PIXELS_AN_INCH / self.dpi) for length in pixels]


def notebook_view(results: Results) -> str:
    return f"<pre>{escape(headline(results))}</pre>"


def page(results: Results, pictures: Sequence[Picture]) -> str:
    """The report. The first picture is the main plot."""
    views = leading_views(results)
    manifest = results.run.manifest
    exhibits = exhibit_tables(results)
    leading = {f"{view.metric}_{view.measure}" for view in views}
    *tables, failure_rates = measure_tables(results)
    tables.sort(key=lambda table: table.name not in leading)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        manifest=manifest,
        overview=overview(manifest),
        findings=findings(results, views),
        left_out=len(quantities(results)) > MOST_QUANTITIES,
        design=design(manifest),
        exhibits=[table for table in exhibits if table.name != "claims"],
        claims=next((table for table in exhibits if table.name == "claims"), None),
        tables=tables[:_MOST_TABLES],
        leading=leading,
        pictures=pictures,
        failure_rates=failure_rates,
        notes=sorted(results.run.notes(), key=lambda note: (note.kind, -note.count)),
        config=yaml.safe_dump(manifest.config, sort_keys=False, allow_unicode=True, default_flow_style=None),
        most_rows=_MOST_ROWS,
        most_notes=_MOST_NOTES,
        tied_mark=TIED_MARK,
    )
