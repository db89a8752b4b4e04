"""Saying why stored results do not match the study's present code."""

import shlex
from collections.abc import Iterator, Mapping

from simstudy.plan.build import Plan
from simstudy.plan.fingerprint import Fingerprint
from simstudy.store.work import Work

PRINTED = {"numpy": "NumPy", "scipy": "SciPy", "python": "Python", "sklearn": "scikit-learn"}


def changes(plan: Plan, work: Work, upgrades: Mapping[str, tuple[str, str]]) -> list[str]:
    """`upgrades` has the old and the new version of libraries."""
    sentences: dict[str, None] = {}
    for position in range(len(plan.cells)):
        for index in range(len(plan.estimators)):
            for code, sentence in _changes(plan, work, position, index):
                used = ("python", "numpy", *code.libraries, *(["scipy"] if code.built_in else []))
                causes = [_upgraded(name, *upgrades[name]) for name in used if name in upgrades]
                if not code.uncacheable_reason:
                    sentences |= dict.fromkeys(causes or [sentence])
    return list(sentences)


def _upgraded(library: str, old: str, new: str) -> str:
    return (
        f"{PRINTED.get(library, library)} has changed from {old} to {new}: the rows that depend on it are "
        "computed again, unless `reuse` names their code."
    )


def _changes(plan: Plan, work: Work, position: int, index: int) -> Iterator[tuple[Fingerprint, str]]:
    cell, estimator = work.outline.cells[position], work.outline.estimators[index]
    # Fits without a draw code were seen to differ, which was said then.
    stored = [each for each in work.fits_of(cell.key, estimator.name) if each.draw_code and not each.limits]
    if not stored:
        return
    piece = work.pieces(cell, estimator, min(each.start for each in stored) + 1)[-1]
    if not any(each.draw_code == work.draw_code(each, cell, estimator) for each in stored):
        yield (
            plan.cells[position].code,
            f"The scenario {cell.name} has changed: its fits are kept only where the data are the same.",
        )
    elif piece.fits is None and cell.cacheable:
        yield (
            plan.estimators[index].code,
            f"The estimator {estimator.name} has changed, or its estimands have: it is fitted again. "
            f"If its results are the same, reuse={shlex.quote(estimator.name.partition('(')[0])} keeps them.",
        )
    if piece.fits is not None and piece.current:
        known = {each.metric for each in work.metrics_of(piece.fits.fits_id)}
        for metric in (each for each in plan.metrics if each.name not in piece.metrics):
            news = "has changed, or the truth has" if metric.name in known else "is new"
            yield metric.code, f"The metric {metric.name} {news}: it is measured afresh."
