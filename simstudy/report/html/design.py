"""A study's design under the headings of ADEMP: aims, data, estimands, methods and performance measures."""

from collections.abc import Iterator

from simstudy.report.entries import replications
from simstudy.report.names import Names
from simstudy.report.text import label_text, listing
from simstudy.store.manifest import Manifest

Terms = Iterator[tuple[str, str]]
"""Terms, each with its description."""


def design(manifest: Manifest, measures: list[str]) -> dict[str, list[tuple[str, str]]]:
    names = Names(manifest)

    def described(kind: str, items: list[str]) -> Terms:
        for item in dict.fromkeys(items):
            yield names.value(kind, item), manifest.descriptions.get(kind, {}).get(item, "")

    metrics = described("metric", [*manifest.metrics, *manifest.estimands.values()])
    return {
        "Data-generating mechanisms": list(_data(manifest, names)),
        "Estimands": list(_estimands(manifest, names)),
        "Methods": list(described("estimator", manifest.estimators)),
        "Performance measures": [*metrics, *described("measure", measures), *_settings(manifest, names)],
    }


def _data(manifest: Manifest, names: Names) -> Terms:
    for scenario in list(dict.fromkeys(cell.labels["scenario"] for cell in manifest.cells))[:40]:
        cells, settings = [cell.labels for cell in manifest.cells if cell.labels["scenario"] == scenario], []
        for name in list(cells[0])[1:]:
            values = [names.value(name, value) for value in dict.fromkeys(cell.get(name) for cell in cells)]
            settings.append(f"{names.column(name)} = {listing(values, most=12)}")
        description = manifest.descriptions.get("scenario", {}).get(str(scenario), "")
        yield names.value("scenario", scenario), f"{description} {'; '.join(settings)}"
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
        yield "Null hypothesis", null_when or f"The true value is {manifest.null_value}."
    if manifest.precision:
        yield "Target Monte Carlo SE", str(manifest.precision)
