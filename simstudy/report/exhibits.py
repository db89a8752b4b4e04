"""The tables and figures that belong to one study: its claims' verdicts, and what a built-in one adds.

A results folder stores only a name. `conf/exhibits/NAME.yaml` gives that name's module, so a folder cannot
choose what is imported. The module may offer `tables(results)` and `figures(results)`.
"""

from importlib import import_module, resources
from types import ModuleType
from typing import TYPE_CHECKING

import yaml

from simstudy.report.table_model import Table, TableEntry
from simstudy.report.topics import once_for_each_results
from simstudy.summarise.claims import NOT_TESTED
from simstudy.summarise.results import Results
from simstudy.summarise.verdicts import FAIL, PASS

if TYPE_CHECKING:
    from simstudy.report.choice import Drawing

_HEADER = ["id", "verdict", "claim", "measured", "evidence"]
RULE = (
    f"A claim is reproduced if every check passes by {PASS} Monte Carlo SEs, and not reproduced if any "
    f"fails by {-FAIL}."
)


@once_for_each_results
def exhibit_tables(results: Results) -> list[Table]:
    """The study's own tables, if it has any. The one named "claims" holds its verdicts."""
    make = getattr(_module(results), "tables", None)
    return [*_claim_tables(results), *(make(results) if make else [])]


def exhibit_figures(results: Results) -> list["Drawing"]:
    """The study's own figures, if it has any."""
    draw = getattr(_module(results), "figures", None)
    return draw(results) if draw else []


def _module(results: Results) -> ModuleType | None:
    for file in (resources.files("simstudy.conf") / "exhibits").iterdir():
        if file.name == f"{results.run.manifest.exhibits}.yaml":
            return import_module(yaml.safe_load(file.read_text(encoding="utf-8"))["_target_"])
    return None


def _claim_tables(results: Results) -> list[Table]:
    """None for a sweep that only starts from a built-in study, and can test none of its claims."""
    frame = results.claims
    are_own = not isinstance(results.run.manifest.claims, str | None)
    if frame.empty or ((frame["verdict"] == NOT_TESTED).all() and not are_own):
        return []
    rows = []
    for row in frame.itertuples():
        # The terminal leaves out the evidence, and a misspelt name must show there.
        measured = row.evidence if are_own and row.verdict == NOT_TESTED else row.measured
        texts = (row.id, row.verdict, row.claim, measured, f"Test: {row.test}. {row.evidence}")
        rows.append([TableEntry(text) for text in texts])
    return [
        Table("claims", "The study's claims", _HEADER, rows, len(_HEADER), RULE, frame, prose=("evidence",))
    ]
