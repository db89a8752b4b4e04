"""Monte Carlo simulation studies: generate, analyse, summarise.

Each public name is imported on first use, so that the command line starts at once.
"""

import importlib
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simstudy import plots
    from simstudy.api import load, replay, run, solve
    from simstudy.checking.check import check
    from simstudy.decorators import blockwise
    from simstudy.draw.datasets import Draw
    from simstudy.errors import SimstudyError
    from simstudy.estimate.shared_steps import shared
    from simstudy.roc.fitting.analysis import fit
    from simstudy.roc.screening.analysis import screen
    from simstudy.runner.from_table import from_table
    from simstudy.summarise.results import Results
    from simstudy.summarise.table import summarize

__all__ = [
    "Draw",
    "Results",
    "SimstudyError",
    "blockwise",
    "check",
    "fit",
    "from_table",
    "load",
    "plots",
    "replay",
    "run",
    "screen",
    "shared",
    "solve",
    "summarize",
]

IMPORTED_AT = time.time()

_HOMES = {
    "Draw": "simstudy.draw.datasets",
    "Results": "simstudy.summarise.results",
    "SimstudyError": "simstudy.errors",
    "blockwise": "simstudy.decorators",
    "check": "simstudy.checking.check",
    "fit": "simstudy.roc.fitting.analysis",
    "from_table": "simstudy.runner.from_table",
    "load": "simstudy.api",
    "replay": "simstudy.api",
    "run": "simstudy.api",
    "shared": "simstudy.estimate.shared_steps",
    "screen": "simstudy.roc.screening.analysis",
    "solve": "simstudy.api",
    "summarize": "simstudy.summarise.table",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'simstudy' has no attribute {name!r}")
    from simstudy.module_shadowing import require_our_estimators

    require_our_estimators()
    if name == "plots":
        return importlib.import_module("simstudy.plots")
    # Kept, since a scenario looks up `simstudy.Draw` in every replication.
    globals()[name] = getattr(importlib.import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
