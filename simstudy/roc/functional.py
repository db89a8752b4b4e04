"""FE and SFE as a study runs them: on one projection of each block, which takes most of their time."""

import functools
from typing import Any

import estimators
from estimators.functional import project
from simstudy.estimate.shared_steps import shared

_project = shared(project)


@functools.wraps(estimators.fe, assigned=["__doc__"])
def fe(x: Any, y: Any, *, monotone: bool = True, **options: Any) -> estimators.Curve:
    return _project(x, y, **options).fe(monotone=monotone)


@functools.wraps(estimators.sfe, assigned=["__doc__"])
def sfe(x: Any, y: Any, **options: Any) -> estimators.Curve:
    own = {name: options.pop(name) for name in ("monotone", "tolerance") if name in options}
    return _project(x, y, **options).sfe(**own)
