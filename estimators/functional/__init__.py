"""The functional estimators: EE4 modelled in L²[0, 1] by a dictionary of binormal curves."""

from estimators.functional.fits import fe, sfe

__all__ = ["fe", "sfe"]
