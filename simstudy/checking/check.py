"""The public checker."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from simstudy.checking.probes import ROWS, implied_quantity, probe
from simstudy.checking.trials import AWKWARD, ORDINARY, UNEQUAL, Trial
from simstudy.config.build import build_study
from simstudy.config.overrides import Override
from simstudy.draw.capture import capturing
from simstudy.draw.global_rngs import GlobalRngs
from simstudy.errors import CheckError, ConfigError
from simstudy.plan.build import Plan, planned
from simstudy.plan.cells import Cell
from simstudy.plan.methods import Method
from simstudy.plan.options import parameters_of


@dataclass(frozen=True)
class Diagnosis:
    estimator: str
    problems: list[str]
    notes: list[str]
    """Awkward samples on which it fails. A run records such a failure, so it is no fault."""

    def __str__(self) -> str:
        title = f"{self.estimator} {'has problems' if self.problems else 'passes'}"
        lines = [f"  problem  {line}" for line in self.problems] + [
            f"  note     {line}" for line in self.notes
        ]
        return "\n".join([title, *lines])


def check(estimator: Any, *, study: str | Path | None = None) -> None:
    """Try an estimator on ordinary and awkward samples.

    Parameters
    ----------
    estimator : function, name or mapping
        As a study would list it. It gets one or two normal samples, as its signature asks.
    study : str or path, optional
        For any other kind of data: a study whose first cell draws it.

    Raises
    ------
    AssertionError
        With what is wrong: a result's form, changed inputs, unseeded randomness, or rows that mix in a block.

    Examples
    --------
    >>> simstudy.check(lambda x: x.mean())
    """
    if faulty := [diagnosis for diagnosis in examine(estimator, study=study) if diagnosis.problems]:
        raise CheckError("\n".join(map(str, faulty)))


def examine(estimator: Any, *, study: str | Path | None = None) -> list[Diagnosis]:
    """An `estimator` of None stands for all those of the `study`."""
    settings: dict[str, Any] = {"metrics": []} | dict.fromkeys(
        ("reference", "precision", "measures", "claims")
    )
    if estimator is not None:
        settings["estimators"] = [estimator]
    if study is None:
        settings["scenario"] = {"_target_": Trial, "kind": [*ORDINARY, *AWKWARD]}
    with planned(build_study(study, [Override(*setting) for setting in settings.items()])) as plan:
        if study is not None:
            return [
                _diagnose(plan, method, {str(plan.cells[0]): plan.cells[0]}) for method in plan.estimators
            ]
        return [_diagnose(plan, method, _trials(method, plan.cells)) for method in plan.estimators]


def _trials(method: Method, cells: tuple[Cell, ...]) -> dict[str, Cell]:
    groups = sum(
        parameter.default is parameter.empty
        and parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
        and name != "rng"
        for name, parameter in parameters_of(method.function).items()
    )
    if hidden := [name for name in method.inputs if name != "rng"]:
        raise ConfigError(f"{method.name} takes {hidden[0]!r}. Name a study that draws it: --study FILE.")
    if groups > 2:
        raise ConfigError(
            f"{method.name} takes {groups} arguments. Name a study that draws them: --study FILE."
        )
    return {
        cell.scenario.kind: replace(cell, scenario=replace(cell.scenario, groups=groups or 2))
        for cell in cells
    }


def _diagnose(plan: Plan, method: Method, cells: dict[str, Cell]) -> Diagnosis:
    problems: dict[str, dict[str, None]] = defaultdict(dict)
    notes: dict[str, dict[str, None]] = defaultdict(dict)
    # No generator is seeded here, so that an estimator that draws from one other than its `rng` is found out.
    rngs = GlobalRngs(replace(plan, cells=(), estimators=()))
    rngs.include_numpy = False
    with capturing(rngs) as capture:
        first = next(iter(cells.values()))
        if isinstance(first.scenario, Trial):
            quantity = implied_quantity(method, first, capture)
            cells = {kind: replace(cell, quantity=quantity) for kind, cell in cells.items()}
        probes = {kind: probe(method, cell, capture) for kind, cell in cells.items()}
    # A curve comes from two groups. Anything else may come from pairs, such as times and events.
    excused = {*AWKWARD} if any(found.gave_curves for found in probes.values()) else {*AWKWARD, UNEQUAL}
    for kind, found in probes.items():
        for fault in found.faults:
            problems[fault][kind] = None
        for reason in found.failures:
            # A method may decline a sample now and then; a bad result on an ordinary one is a fault.
            unusable = len(found.failures) >= len(ROWS) or reason.startswith(("returned", "its curve"))
            (problems if unusable and kind not in excused else notes)[f"fails: {reason}"][kind] = None
    return Diagnosis(
        method.name, _lines(problems), _lines({key: notes[key] for key in notes if key not in problems})
    )


def _lines(found: dict[str, dict[str, None]]) -> list[str]:
    return [
        f"{text} ({', '.join(list(kinds)[:3])}{', …' if len(kinds) > 3 else ''})"
        for text, kinds in found.items()
    ]
