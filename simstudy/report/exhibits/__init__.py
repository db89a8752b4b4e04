"""Tables and figures that belong to one built-in study."""

from importlib import import_module
from typing import TYPE_CHECKING

from simstudy.report.table_model import Table, once_for_each_results

if TYPE_CHECKING:
    from simstudy.summarise.results import Results

# Modules of this package with a function `tables(results)`. A results folder can name no other to import.
EXHIBITS = ("paper", "robustness", "zhang_huang")


@once_for_each_results
def exhibit_tables(results: "Results") -> list[Table]:
    """The study's own tables, if it has any. The one named "claims" holds its verdicts."""
    name = results.run.manifest.exhibits
    return import_module(f"{__name__}.{name}").tables(results) if name in EXHIBITS else []
