"""The report as one page, and a run's results in a notebook."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import jinja2
import yaml

from simstudy.errors import counted
from simstudy.report.entries import replications
from simstudy.report.exhibits import exhibit_tables
from simstudy.report.html.design import design
from simstudy.report.html.findings import cautions, sentences
from simstudy.report.tables import MOST_ROWS_IN_A_FILE, topic_table
from simstudy.report.terminal import leading_tables, remarks
from simstudy.report.topics import main_topics, topics
from simstudy.summarise.names import Names
from simstudy.summarise.results import Results

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Picture:
    """A drawn figure, as it goes both into figures/ and into the page."""

    stem: str
    caption: str
    call: str
    """The Python that draws it again, if any."""
    png: bytes
    """At 200 dots an inch."""

    @property
    def source(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()

    @property
    def width(self) -> int:
        """On the page, where every figure's text has one size."""
        return round(0.55 * int.from_bytes(self.png[16:20]))


def notebook_view(results: Results) -> str:
    warnings = [f"<p><b>Caution:</b> {escape(text)}</p>" for text in results.run.manifest.cautions]
    tables = [table.to_html() for table in leading_tables(results)]
    return "\n".join(warnings + tables + [f"<p>{escape(text)}</p>" for text in remarks(results)])


def page(results: Results, pictures: Sequence[Picture]) -> str:
    """The report. The first picture is the main plot."""
    manifest, chosen, leading = results.run.manifest, topics(results), main_topics(results)[:10]
    estimators, cells = counted(len(manifest.estimators), "estimator"), counted(len(manifest.cells), "cell")
    return TEMPLATES.get_template("report.html").render(
        manifest=manifest,
        names=Names(manifest),
        overview=f"{estimators} in {cells}, with {replications(manifest)} a cell",
        cautions=list(cautions(results)),
        findings=[(topic_table(topic, manifest), list(sentences(topic, manifest))) for topic in leading],
        remarks=list(remarks(results)),
        exhibits=exhibit_tables(results),
        design=design(manifest, [measure for topic in chosen for _, measure in topic.pairs]),
        tables=[topic_table(topic, manifest, MOST_ROWS_IN_A_FILE) for topic in chosen],
        pictures=pictures,
        notes=sorted(results.run.notes(), key=lambda note: (note.kind, -note.count)),
        config=yaml.safe_dump(manifest.config, sort_keys=False, allow_unicode=True, default_flow_style=None),
    )
