"""Monte Carlo simulation studies: generate, analyse, summarise.

Each public name is imported on first use, so that the command line starts at once.
"""

import importlib
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from estimators.blocks import blockwise
    from simstudy.api import load, replay, run
    from simstudy.checking.verdict import check
    from simstudy.errors import SimstudyError
    from simstudy.report import plots
    from simstudy.roc.fitting.analysis import fit
    from simstudy.roc.screening.analysis import screen
    from simstudy.summarise.results import Results
    from simstudy.summarise.table import summarize

__all__ = [
    "Results",
    "SimstudyError",
    "blockwise",
    "check",
    "fit",
    "load",
    "plots",
    "replay",
    "run",
    "screen",
    "summarize",
]

IMPORTED_AT = time.time()

_HOMES = {
    "Results": "simstudy.summarise.results",
    "SimstudyError": "simstudy.errors",
    "blockwise": "estimators.blocks",
    "check": "simstudy.checking.verdict",
    "fit": "simstudy.roc.fitting.analysis",
    "load": "simstudy.api",
    "replay": "simstudy.api",
    "run": "simstudy.api",
    "screen": "simstudy.roc.screening.analysis",
    "summarize": "simstudy.summarise.table",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'simstudy' has no attribute {name!r}")
    from simstudy.clash import require_our_estimators

    require_our_estimators()
    if name == "plots":
        return importlib.import_module("simstudy.report.plots")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
