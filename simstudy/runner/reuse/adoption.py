"""`reuse=NAME`: the stored rows that may serve although their code or libraries have changed."""

from collections.abc import Iterator, Sequence

from simstudy.errors import ConfigError, suggest
from simstudy.plan.build import Plan
from simstudy.store.outline import CellOutline, MethodOutline
from simstudy.store.records import ADOPTED, Record
from simstudy.store.segments import Segment
from simstudy.store.work import Work


def reused_names(given: Sequence[str], plan: Plan) -> set[str]:
    """A name also stands for all of its sweep, and may be written as a dotted path."""
    known = list(dict.fromkeys(name for name, _ in plan.code))
    names: set[str] = set()
    for name in given:
        meant = [each for each in known if name in (each, each.partition("(")[0])]
        meant = meant or [each for each in known if name.endswith("." + each.partition("(")[0])]
        if not meant:
            raise ConfigError(
                f"reuse names {name!r}, which is no scenario, estimator or metric of this study. "
                + suggest(name, known)
            )
        names.update(meant)
    return names


def adoptions(names: set[str], plan: Plan, work: Work) -> list[Record]:
    """The records under which the latest earlier work of these names would serve."""
    return [
        record
        for cell in (work.outline.cells if names else ())
        for estimator in work.outline.estimators
        for record in _adopt(names, plan, work, cell, estimator)
    ]


def _adopt(
    names: set[str], plan: Plan, work: Work, cell: CellOutline, estimator: MethodOutline
) -> Iterator[Record]:
    def wanted(fits: Segment) -> dict[str, str]:
        return {
            "code": cell.codes.fits[estimator.name] if estimator.name in names else fits.code,
            "draw_code": work.draw_code(fits, cell, estimator) if cell.name in names else fits.draw_code,
        }

    stored = work.fits_of(cell.key, estimator.name)
    usable = [each for each in stored if wanted(each)["code"] == cell.codes.fits[estimator.name]]
    served = {each.id for each in usable if _codes(each) == wanted(each)}
    # Of the versions of a segment that was adopted before, that of the present scenario comes first.
    usable.sort(key=lambda each: each.draw_code != work.draw_code(each, cell, estimator))
    # Fits whose data were seen to have changed have no draw code.
    for fits in _latest([each for each in usable if each.id not in served and each.draw_code]):
        served.add(fits.id)
        changed = (estimator.name, "code"), (cell.name, "draw_code")
        yield _record(
            fits, wanted(fits), [name for name, key in changed if _codes(fits)[key] != wanted(fits)[key]]
        )
    for metric in plan.metrics:
        code = cell.codes.metrics[metric.name]
        values = [each for fits in served for each in work.metrics_of(fits) if each.metric == metric.name]
        measured = {each.id for each in values if each.code == code}
        values = [each for each in values if each.id not in measured]
        if metric.name in names:
            codes = {"code": code, "method": metric.code.digest}
            yield from (_record(each, codes, [metric.name]) for each in _latest(values))
        elif cell.name in names:
            unedited = [each for each in values if each.method == metric.code.digest]
            yield from (_record(each, {"code": code}, [cell.name]) for each in _latest(unedited))


def _codes(segment: Segment) -> dict[str, str]:
    return {"code": segment.code, "draw_code": segment.draw_code}


def _latest(segments: list[Segment]) -> list[Segment]:
    """Those of the code that ran last."""
    last = max(segments, key=lambda each: each.made, default=None)
    return [each for each in segments if last and _codes(each) == _codes(last)]


def _record(segment: Segment, codes: dict[str, str], names: list[str]) -> Record:
    return Record(ADOPTED, segment.id, {"codes": codes, "names": names})
