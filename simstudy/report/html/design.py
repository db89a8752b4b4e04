"""A study's design under the headings of ADEMP: aims, data, estimands, methods and performance measures."""

from collections.abc import Iterable, Iterator

from simstudy.report.entries import replications
from simstudy.report.names import Names
from simstudy.report.text import label_text, listing
from simstudy.report.topics import topics
from simstudy.summarise.results import Results

_MOST_LISTED = 40
Terms = Iterator[tuple[str, str]]


def design(results: Results) -> dict[str, list[tuple[str, str]]]:
    """Under each heading, terms with their descriptions."""
    names = Names(results.run.manifest)
    methods = _described(results, names, "estimator", results.run.manifest.estimators)
    return {
        "Data-generating mechanisms": list(_data(results, names)),
        "Estimands": list(_estimands(results, names)),
        "Methods": list(methods),
        "Performance measures": list(_performance(results, names)),
    }


def _described(results: Results, names: Names, kind: str, items: Iterable[str]) -> Terms:
    descriptions = results.run.manifest.descriptions.get(kind, {})
    return ((names.value(kind, item), descriptions.get(item, "")) for item in list(items)[:_MOST_LISTED])


def _data(results: Results, names: Names) -> Terms:
    manifest = results.run.manifest
    scenarios = dict.fromkeys(str(cell.labels["scenario"]) for cell in manifest.cells)
    for scenario, (term, text) in zip(
        scenarios, _described(results, names, "scenario", scenarios), strict=False
    ):
        cells = [cell.labels for cell in manifest.cells if cell.labels["scenario"] == scenario]
        settings = []
        for name in (name for name in (*manifest.parameters, *manifest.sizes) if name in cells[0]):
            values = [names.value(name, value) for value in dict.fromkeys(cell.get(name) for cell in cells)]
            settings.append(f"{names.column(name)} = {listing(values, most=12)}")
        yield term, f"{text} {'; '.join(settings)}"
    seed = f", from the seed {manifest.seed}" if manifest.config else ""
    yield "Each cell", f"{replications(manifest)}{seed}. Every method sees the same data sets."


def _estimands(results: Results, names: Names) -> Terms:
    cells = results.run.manifest.cells
    estimands = list(dict.fromkeys(name for cell in cells for name in cell.quantity.estimands))
    for estimand in estimands[:12]:
        truths = dict.fromkeys(cell.truths.get(estimand, {}).get("estimate") for cell in cells)
        if known := [label_text(truth) for truth in truths if truth is not None]:
            text = f"True value: {listing(known, most=12)}."
        elif any(cell.truth_varies for cell in cells):
            text = "Each replication has its own true value."
        else:
            text = "The true curve." if cells[0].quantity.kind == "curve" else "No true value is given."
        yield names.value("estimand", estimand) or "Target", text
    if len(estimands) > 12:
        yield "…", f"{len(estimands):,} estimands in all."


def _performance(results: Results, names: Names) -> Terms:
    manifest = results.run.manifest
    yield from _described(
        results, names, "metric", dict.fromkeys([*manifest.metrics, *manifest.estimands.values()])
    )
    yield from _described(results, names, "measure", manifest.measures)
    shown = dict.fromkeys(
        names.value("measure", pair[1]) for topic in topics(results) for pair in topic.pairs
    )
    yield "Measures", f"{listing(list(shown), most=_MOST_LISTED)}, each with its Monte Carlo SE."
    if set(manifest.fields) - {"estimate"}:
        yield "Confidence level", label_text(manifest.level)
        null_when = names.cell(manifest.null_when, list(manifest.null_when))
        yield "Null hypothesis", null_when or f"The true value is {manifest.null_value}."
    for term, value in (("Target Monte Carlo SE", manifest.precision), ("Reference", manifest.reference)):
        if value:
            yield term, str(value)
