"""The tables and figures that belong to one built-in study.

A results folder stores only a name. `conf/exhibits/NAME.yaml` gives that name's module, so a folder cannot
choose what is imported. The module may offer `tables(results)` and `figures(results)`.
"""

from importlib import import_module, resources
from types import ModuleType
from typing import TYPE_CHECKING

import yaml

from simstudy.report.claims import claim_tables
from simstudy.report.table_model import Table
from simstudy.report.topics import once_for_each_results
from simstudy.summarise.results import Results

if TYPE_CHECKING:
    from simstudy.report.choice import Drawing


@once_for_each_results
def exhibit_tables(results: Results) -> list[Table]:
    """The study's own tables, if it has any. The one named "claims" holds its verdicts."""
    make = getattr(_module(results), "tables", None)
    return [*claim_tables(results), *(make(results) if make else [])]


def exhibit_figures(results: Results) -> list["Drawing"]:
    """The study's own figures, if it has any."""
    draw = getattr(_module(results), "figures", None)
    return draw(results) if draw else []


def _module(results: Results) -> ModuleType | None:
    for file in (resources.files("simstudy.conf") / "exhibits").iterdir():
        if file.name == f"{results.run.manifest.exhibits}.yaml":
            return import_module(yaml.safe_load(file.read_text(encoding="utf-8"))["_target_"])
    return None
