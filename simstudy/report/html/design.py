"""A study's design under the headings of ADEMP: aims, data, estimands, methods and performance measures."""

from collections.abc import Iterator
from typing import Any

from simstudy.report.entries import replications
from simstudy.store.manifest import Manifest
from simstudy.summarise.names import Names, has_equal_sizes, label_text, listing

Terms = Iterator[tuple[str, str]]
"""Terms, each with its description."""


def design(manifest: Manifest, measures: list[str]) -> dict[str, list[tuple[str, str]]]:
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
