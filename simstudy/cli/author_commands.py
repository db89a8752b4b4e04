"""`new`, `list` and `check`: the commands for writing a study."""

import argparse
import inspect
import keyword
import re
from importlib import resources
from pathlib import Path
from typing import Any

from simstudy.errors import ConfigError


def add_commands(commands: Any) -> None:
    new = commands.add_parser("new", help="write a small working study to edit")
    new.add_argument("name", help="writes NAME.yaml and NAME.py")
    new.set_defaults(handler=_new)

    listing = commands.add_parser("list", help="show the built-in studies, scenarios, estimators and metrics")
    listing.set_defaults(handler=_list)

    check = commands.add_parser("check", help="try estimators on ordinary and awkward samples")
    check.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="a built-in estimator, module.function, or a study for all of its estimators",
    )
    check.add_argument(
        "--study", metavar="FILE", help="take the ordinary samples from this study's first cell"
    )
    check.set_defaults(handler=_check)


def _new(arguments: argparse.Namespace) -> int:
    import importlib.util

    study = Path(arguments.name.removesuffix(".yaml") + ".yaml")
    module = re.sub(r"\W", "_", study.stem)
    if not module.isidentifier() or keyword.iskeyword(module) or importlib.util.find_spec(module):
        module = f"study_{module}"
    files = {study: "study.yaml", study.with_name(f"{module}.py"): "methods.py"}
    for path in files:
        if path.exists():
            raise ConfigError(f"{path} exists, and is left as it is. Choose another name.")
    try:
        study.parent.mkdir(parents=True, exist_ok=True)
        for path, template in files.items():
            text = (resources.files("simstudy.cli") / "template" / template).read_text(encoding="utf-8")
            path.write_text(text.replace("MODULE", module), encoding="utf-8")
    except OSError as error:
        raise ConfigError(f"Cannot write {study}: {error.strerror}. Choose another place.") from None
    print(
        f"Wrote {' and '.join(map(str, files))}. Edit them, or run them as they are:\n  simstudy run {study}"
    )
    return 0


def _list(arguments: argparse.Namespace) -> int:
    from simstudy.config import catalog

    groups = {"Studies": "study", "Scenarios": "scenario", "Estimators": "estimator", "Metrics": "metric"}
    width = max(len(name) for group in groups.values() for name in catalog.names(group))
    sections = []
    for title, group in groups.items():
        lines = [f"  {name:{width}}  {_described(group, name, width)}" for name in catalog.names(group)]
        sections.append("\n".join([title, *lines]))
    print("\n\n".join(sections))
    return 0


def _described(group: str, name: str, width: int) -> str:
    from simstudy.config import catalog
    from simstudy.plan.loading import builtin
    from simstudy.plan.options import parameters_of, spelled

    if group == "study":
        return catalog.text(group, name).splitlines()[1].removeprefix("# ")
    target, defaults = builtin(group, name)
    options = []
    for option, parameter in parameters_of(target).items():
        if option != "rng" and (group == "scenario" or parameter.kind is parameter.KEYWORD_ONLY):
            default = defaults.get(option, parameter.default)
            options.append(
                option if default is None or default is parameter.empty else f"{option}={spelled(default)}"
            )
    summary = (inspect.getdoc(target) or "\n").splitlines()[0]
    return f"{summary}\n{'':{width + 6}}{', '.join(options)}" if options else summary


def _check(arguments: argparse.Namespace) -> int:
    from simstudy.checking.check import examine
    from simstudy.config import catalog

    if not (arguments.names or arguments.study):
        raise ConfigError("Name an estimator or a study, as in `simstudy check mine.robust`.")
    diagnoses = [] if arguments.names else examine(None, study=arguments.study)
    for name in arguments.names:
        is_study = name.lower().endswith((".yaml", ".yml")) or catalog.find("study", name)
        diagnoses += examine(None, study=name) if is_study else examine(name, study=arguments.study)
    print("\n\n".join(map(str, diagnoses)))
    return int(any(diagnosis.problems for diagnosis in diagnoses))
