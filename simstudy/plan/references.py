"""What a function's bytecode refers to outside itself."""

import dis
import re
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

READING = re.compile(r"read.*|load.*|genfromtxt|fromfile|DictReader")


@dataclass(frozen=True)
class References:
    globals: tuple[tuple[str, Any], ...]
    imports: tuple[Any, ...]
    """The modules that it imports inside its body, or the names of those that are missing."""
    dynamic: bool
    imports_by_name: bool
    reads_files: bool


def references(function: FunctionType) -> References:
    names: set[str] = set()
    attributes: set[str] = set()
    imports = []
    in_formula: set[str] = set()
    for code in _with_nested(function.__code__):
        attributes.update(code.co_names)
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                names.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                level, members = steps[index - 2].argval, steps[index - 1].argval
                imports.append(_imported(step.argval, function.__globals__, members, level))
        # A model formula such as "y ~ spline(x)" names helpers in text.
        for formula in (item for item in code.co_consts if isinstance(item, str) and "~" in item):
            if formula is not function.__doc__:
                in_formula.update(re.findall(r"(\w+)[.(]", formula))
    scope = function.__globals__
    return References(
        globals=tuple((name, scope[name]) for name in sorted(names) if name in scope and name != "__name__"),
        imports=tuple(imports),
        dynamic=bool(names & {"eval", "exec", "globals"} or in_formula & scope.keys()),
        imports_by_name=bool(attributes & {"import_module", "__import__", "run_path", "exec_module"})
        or {"sys", "modules"} <= attributes,
        reads_files=any(map(READING.fullmatch, attributes)),
    )


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _imported(name: str, scope: dict[str, Any], members: Any, level: int) -> Any:
    try:
        return __import__(name, scope, None, members or (), level)
    except Exception as error:
        # Rows fail for this reason, and are computed again once it changes.
        return f"{name}: {error}"
