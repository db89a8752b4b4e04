"""The functional estimators: a base curve modelled in L²[0, 1] by a dictionary of binormal curves."""

from estimators.functional.fits import fe, sfe
from estimators.functional.projection import Projection, project

__all__ = ["Projection", "fe", "project", "sfe"]
