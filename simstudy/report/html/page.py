"""The report as one page, and a run's results in a notebook."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import jinja2
import yaml

from simstudy.errors import counted
from simstudy.report.entries import replications
from simstudy.report.exhibits import exhibit_tables
from simstudy.report.html.findings import cautions, sentences
from simstudy.report.tables import MOST_ROWS_IN_A_FILE, topic_table
from simstudy.report.terminal import leading_tables, remarks
from simstudy.report.topics import main_topics, topics
from simstudy.store.manifest import Manifest
from simstudy.summarise.names import Names, has_equal_sizes, label_text, listing
from simstudy.summarise.results import Results

Terms = Iterator[tuple[str, str]]
"""Terms, each with its description."""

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


def design(manifest: Manifest, measures: list[str]) -> dict[str, list[tuple[str, str]]]:
    """Under the headings of ADEMP: aims, data, estimands, methods and performance measures."""
    names = Names(manifest)

    def described(kind: str, items: list[str]) -> Terms:
        for item in dict.fromkeys(items):
            yield names.value(kind, item), _description(manifest, kind, item)

    metrics = described("metric", [*manifest.metrics, *manifest.estimands.values()])
    performance = [*metrics, *described("measure", list(manifest.measures))]
    if others := [name for name in dict.fromkeys(measures) if name not in manifest.measures]:
        text = listing([names.value("measure", name) for name in others], most=20)
        performance.append(("Over the replications", f"The {text}."))
    return {
        "Data-generating mechanisms": list(_data(manifest, names)),
        "Estimands": list(_estimands(manifest, names)),
        "Methods": list(described("estimator", manifest.estimators)),
        "Performance measures": [*performance, *_settings(manifest, names)],
    }


def _description(manifest: Manifest, kind: str, name: str) -> str:
    """From a docstring, without the backquotes around its names."""
    return manifest.descriptions.get(kind, {}).get(name, "").replace("`", "")


def _data(manifest: Manifest, names: Names) -> Terms:
    # Two lists of equal sizes would read as if they were crossed.
    repeats = manifest.sizes[:-1] if has_equal_sizes(manifest) else []
    for scenario in list(dict.fromkeys(cell.labels["scenario"] for cell in manifest.cells))[:40]:
        cells, settings = [cell.labels for cell in manifest.cells if cell.labels["scenario"] == scenario], ""
        for name in list(cells[0])[1:]:
            values = [names.value(name, value) for value in dict.fromkeys(cell.get(name) for cell in cells)]
            settings += f"{names.column(name)} = "
            if name not in repeats:
                settings += f"{listing(values, most=12)}; "
        description = _description(manifest, "scenario", str(scenario))
        yield names.value("scenario", scenario), f"{description} {settings.removesuffix('; ')}"
    yield "Each cell", f"{replications(manifest)}, the same data sets for every method."


def _estimands(manifest: Manifest, names: Names) -> Terms:
    for part in manifest.cells[0].quantity.parts[:12]:
        truths = (
            cell.truths.get(name, {}).get("estimate") for cell in manifest.cells for name in part.estimands
        )
        if known := [label_text(truth) for truth in dict.fromkeys(truths) if truth is not None]:
            text = f"True value: {listing(known, most=12)}."
        elif manifest.cells[0].truth_varies:
            text = "Each replication has its own true value."
        else:
            text = "The true curve." if part.kind == "curve" else "No true value is given."
        yield listing([names.value("estimand", name) for name in part.estimands]) or "Target", text


def _settings(manifest: Manifest, names: Names) -> Terms:
    if set(manifest.fields) - {"estimate"}:
        yield "Confidence level", label_text(manifest.level)
        null_when = names.cell(manifest.null_when, list(manifest.null_when))
        yield "Null hypothesis", null_when or f"That the true value is {_numbers(manifest.null_value)}."
    if manifest.precision:
        yield "Target Monte Carlo SE", _numbers(manifest.precision)


def _numbers(setting: Any) -> str:
    """A number, or a mapping as in "0 for slope and 1 for ratio"."""
    if isinstance(setting, dict):
        return listing([f"{label_text(number)} for {name}" for name, number in setting.items()])
    return label_text(setting)
