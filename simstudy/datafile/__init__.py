"""Both papers' methods on a user's own data: `fit` and `screen`. They load on first use."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simstudy.datafile.fitting.analysis import fit
    from simstudy.datafile.screening.analysis import screen

__all__ = ["fit", "screen"]


def __getattr__(name: str) -> Any:
    if name == "fit":
        from simstudy.datafile.fitting.analysis import fit

        return fit
    if name == "screen":
        from simstudy.datafile.screening.analysis import screen

        return screen
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
