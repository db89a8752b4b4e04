"""Tables and figures that belong to one built-in study."""

from importlib import import_module
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from simstudy.report.table_model import Table
    from simstudy.summarise.results import Results

# Modules of this package with a function `tables(results)`. A results folder can name no other to import.
EXHIBITS = ("paper", "robustness", "zhang_huang")

# The files, the terminal and the report all ask, and an answer may take a pass over every row.
_made: "WeakKeyDictionary[Results, list[Table]]" = WeakKeyDictionary()


def exhibit_tables(results: "Results") -> "list[Table]":
    """The study's own tables, if it has any. The one named "claims" holds its verdicts."""
    name = results.run.manifest.exhibits
    if name not in EXHIBITS:
        return []
    if results not in _made:
        _made[results] = import_module(f"{__name__}.{name}").tables(results)
    return list(_made[results])
