"""A study's design in a few lines."""

from collections.abc import Iterable

from simstudy.config.study import Label
from simstudy.errors import counted
from simstudy.report.html.wording import listing
from simstudy.report.plots.factors import size_factor
from simstudy.report.text import label_text
from simstudy.store.manifest import Manifest

_MOST_LISTED = 40


def overview(manifest: Manifest) -> str:
    estimators, cells = counted(len(manifest.estimators), "estimator"), counted(len(manifest.cells), "cell")
    return f"{estimators} in {cells}, with {_replications(manifest)} a cell"


def design(manifest: Manifest) -> list[tuple[str, str]]:
    """Terms, each with its description."""
    by_scenario: dict[Label, list[dict[str, Label]]] = {}
    for cell in manifest.cells:
        by_scenario.setdefault(cell.labels["scenario"], []).append(cell.labels)
    lines = []
    for scenario, cells in list(by_scenario.items())[:_MOST_LISTED]:
        values = {name: _values(cell.get(name) for cell in cells) for name in manifest.parameters}
        parameters = "; ".join(f"{name} = {text}" for name, text in values.items() if text)
        lines.append((f"Scenario {scenario}", parameters or "no parameters"))
    sizes = size_factor(manifest, range(len(manifest.cells)))
    precision = manifest.precision
    if isinstance(precision, dict):
        target = listing([f"{limit} for {metric}" for metric, limit in precision.items()])
    else:
        target = label_text(precision)
    has_inference = bool(set(manifest.fields) - {"estimate"})
    lines += [
        ("Other scenarios", _values(list(by_scenario)[_MOST_LISTED:])),
        (f"Sizes, {sizes.name}", _values(sizes.levels)),
        ("Estimators", _values(manifest.estimators)),
        ("Metrics", _values(manifest.metrics)),
        ("Each cell", f"{_replications(manifest)}, the same data sets for every estimator"),
        ("Target Monte Carlo SE", target),
        ("Confidence level", label_text(manifest.level) * has_inference),
        ("Null value", label_text(manifest.null_value) * has_inference),
        ("Reference estimator", manifest.reference or ""),
        ("Seed", str(manifest.seed)),
    ]
    return [(term, text) for term, text in lines if text]


def _replications(manifest: Manifest) -> str:
    counts = [cell.replications for cell in manifest.cells]
    return f"{min(counts):,} to " * (min(counts) < max(counts)) + counted(max(counts), "replication")


def _values(values: Iterable[Label | None]) -> str:
    texts = [label_text(value) for value in dict.fromkeys(values) if value is not None]
    if len(texts) > _MOST_LISTED:
        return f"{', '.join(texts[:5])}, …, {texts[-1]} ({len(texts):,} in all)"
    return ", ".join(texts)
