"""Build the API reference from the docstrings, with pdoc: python -m scripts.api_reference [FOLDER]."""

import sys
import warnings
from importlib import import_module
from inspect import Signature
from pathlib import Path
from types import ModuleType

from pdoc import doc, render

import simstudy
from simstudy.report.table_model import Table
from simstudy.roc.fitting.result import Fit
from simstudy.roc.screening.result import Screening
from simstudy.runner.replay import Replay
from simstudy.solving.solution import Solution

# Users get these back from calls, and never import them.
RETURNED = [Table, Replay, Solution, Fit, Screening]
# These classes have further members, which are for the package's own use.
MEMBERS = {
    "Results": ["replications", "summary", "ranking", "differences", "tests", "claims", "compare", "table"],
    "Table": ["frame", "data", "to_latex", "to_markdown", "to_html"],
    "Solution": ["details", "points", "text", "pages", "plot"],
    "Fit": ["figures", "write"],
    "Screening": ["figures", "write"],
    "Curve": ["error", "auc", "area", "heights", "heights_at", "areas"],
    "BinormalCurve": ["__init__"],
    "Polyline": ["__init__"],
    "Target": ["__init__", "against"],
}


def page(name: str, module: ModuleType, returned: list[type]) -> doc.Module:
    """A module's public names under the name that users write. pdoc cannot find those that load lazily."""
    members = {name: getattr(module, name) for name in module.__all__}
    members |= {kind.__name__: kind for kind in returned}
    members = {name: value for name, value in members.items() if not isinstance(value, ModuleType)}
    loaded = ModuleType(name, module.__doc__)
    vars(loaded).update(members, __all__=list(members))
    documented = doc.Module(loaded)
    with warnings.catch_warnings():
        # pdoc cannot read the annotations that Solution inherits from DataFrame, which we leave out anyway.
        warnings.filterwarnings("ignore", ".* for pandas")
        for kind in documented.classes:
            if kind.name in MEMBERS:
                kind.members = {name: kind.members[name] for name in MEMBERS[kind.name]}
    for function in [*documented.functions, *(each for kind in documented.classes for each in kind.methods)]:
        function.signature = without_types(function.signature)
    return documented


def without_types(signature: Signature) -> Signature:
    """The docstrings give the types in words. Spelt out, `ArrayLike` alone takes five lines."""
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return signature.replace(parameters=parameters, return_annotation=signature.empty)


def pages() -> dict[str, doc.Module]:
    modules = {"simstudy": simstudy, "simstudy.plots": simstudy.plots}
    modules |= {
        name: import_module(name) for name in ("estimators", "estimators.metrics", "estimators.regression")
    }
    return {
        name: page(name, module, RETURNED if module is simstudy else []) for name, module in modules.items()
    }


def build(folder: Path) -> Path:
    render.configure(docformat="numpy", show_source=False)
    modules = pages()
    files = {f"{name.replace('.', '/')}.html": render.html_module(modules[name], modules) for name in modules}
    files |= {"index.html": render.html_index(modules), "search.js": render.search_index(modules)}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder / "index.html"


if __name__ == "__main__":
    print(build(Path(sys.argv[1] if len(sys.argv) > 1 else "build/api")))
