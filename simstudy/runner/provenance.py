"""The record of a run that lets someone make it again."""

import contextlib
import inspect
import os
import platform
import re
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.config.study import Entry, Study
from simstudy.measure.truths import fixed_true_values
from simstudy.plan.build import Plan
from simstudy.plan.cells import shared_with
from simstudy.plan.options import label
from simstudy.plan.text_parameters import with_texts_decided
from simstudy.store.manifest import CellRecord, Manifest

PACKAGES = ("simstudy", "numpy", "scipy", "numba", "pandas", "pyarrow", "matplotlib", "seaborn")


def describe_run(study: Study, plan: Plan, command: str) -> Manifest:
    study = with_texts_decided(study)
    cells = zip(plan.cells, fixed_true_values(plan), strict=True)
    return Manifest(
        name=study.name,
        cells=[CellRecord(cell.labels, study.replications, truths, cell.quantity) for cell, truths in cells],
        parameters=plan.parameters,
        sizes=plan.sizes,
        estimators=[estimator.name for estimator in plan.estimators],
        metrics=[metric.name for metric in plan.metrics],
        estimands={each.name: each.estimand for each in plan.estimators if each.estimand},
        seed=study.seed,
        level=study.level,
        alpha=list(study.alpha),
        null_value=study.null_value,
        null_when=_plain(study.null_when),
        measures={measure.name: measure.code.digest for measure in plan.measures},
        labels=study.labels,
        claims=_plain(study.claims),
        row_labels=plan.row_labels,
        aims=study.aims,
        descriptions=_descriptions(plan),
        reference=study.reference,
        precision=study.precision,
        exhibits=study.exhibits,
        command=command,
        config=_config(study),
        versions=_versions(plan),
        fingerprints=sorted({code.digest for _, code in plan.code}),
        code_folders=[_relative(folder, study.output) for folder in study.code_folders],
    )


def _versions(plan: Plan) -> dict[str, str]:
    """Of our own libraries, of those that the study's code uses, and of those that these require."""
    versions = {"python": platform.python_version()} | {name: metadata.version(name) for name in PACKAGES}
    codes = [*(code for _, code in plan.code), *(measure.code for measure in plan.measures)]
    modules = sorted({name for code in codes for name in code.libraries} - versions.keys())
    # Finding which package a module belongs to is slow, and most studies need not.
    packages = metadata.packages_distributions() if modules else {}
    names = [name for module in modules for name in packages.get(module, ())]
    for name in names:
        with contextlib.suppress(metadata.PackageNotFoundError):  # required on another platform
            if (package := metadata.distribution(name)).name not in versions:
                versions[package.name] = package.version
                required = (each for each in package.requires or () if "extra" not in each.partition(";")[2])
                names += [re.split(r"[^\w.-]", each)[0] for each in required]
    return versions


def _descriptions(plan: Plan) -> dict[str, dict[str, str]]:
    def summary(code: Any) -> str:
        text = inspect.cleandoc(getattr(code, "func", code).__doc__ or "").partition("\n\n")[0]
        # A dataclass without a docstring has its signature as one.
        return "" if text.startswith(f"{type(code).__name__}(") else " ".join(text.split())

    methods = {
        "estimator": plan.estimators,
        "metric": plan.metrics + plan.estimands,
        "measure": plan.measures,
    }
    described = {kind: {each.name: summary(each.function) for each in own} for kind, own in methods.items()}
    scenarios = {cell.name: cell.scenario for cell in plan.cells}
    return {"scenario": {name: summary(scenario) for name, scenario in scenarios.items()}} | described


def _config(study: Study) -> dict[str, Any]:
    """The study as a file that `simstudy run` takes, with every override applied."""
    scenarios = [_written(entry, shared_with(entry, study)) for entry in study.scenarios]
    keys = (
        "seed",
        "replications",
        "precision",
        "max_replications",
        "level",
        "null_value",
        "reference",
        "exhibits",
    )
    optional = {
        key: getattr(study, key) for key in ("alpha", "null_when", "timeout", "labels", "aims", "claims")
    }
    optional |= {"design": [row.values for row in study.design], "exclude": study.exclude}
    optional["measures"] = [_written(entry, {}) for entry in study.measures]
    return {
        "name": study.name,
        "scenario": scenarios,
        "sizes": _plain(study.sizes),
        "estimators": [_written(entry, {}) for entry in study.estimators],
        "metrics": None if study.metrics is None else [_written(entry, {}) for entry in study.metrics],
        **{key: getattr(study, key) for key in keys},
        **{key: _plain(value) for key, value in optional.items() if value},
    }


def _written(entry: Entry, extra: dict[str, Any]) -> Any:
    target = entry.target if isinstance(entry.target, str) else dotted_path(entry.target)
    named = {} if entry.name is None else {"name": entry.name}
    options = _plain(entry.options | extra)
    return {**named, "_target_": target, **options} if named or options else target


def dotted_path(target: Any) -> str:
    """Where a function or class can be imported from; under `__main__` if nowhere."""
    module, name = getattr(target, "__module__", None), getattr(target, "__qualname__", "<>")
    return f"__main__.{Entry(target).label}" if module is None or "<" in name else f"{module}.{name}"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return value if value is None or type(value) in (str, int, float, bool) else label(value)


def _relative(folder: Path, output: Path) -> str:
    try:
        return os.path.relpath(folder, output.resolve())
    except ValueError:  # another drive
        return str(folder)
