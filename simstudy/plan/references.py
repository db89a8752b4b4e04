"""What a function's bytecode refers to outside itself."""

import dis
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any

from simstudy.plan.code_versions import is_users_module


@dataclass
class References:
    globals: dict[str, Any] = field(default_factory=dict)
    """By name, or by dotted name for a member of one of the user's modules."""
    modules: list[ModuleType] = field(default_factory=list)
    """The user's modules that those dotted names pass through."""
    imports: list[Any] = field(default_factory=list)
    """The modules that it imports inside its body, or the names of those that are missing."""
    words: set[str] = field(default_factory=set)
    """Every name and attribute."""
    dynamic: bool = False
    """Whether it looks names up as it runs, and so may use any of its module's."""

    @property
    def imports_by_name(self) -> bool:
        by_call = self.words & {"import_module", "__import__", "run_path", "exec_module"}
        return bool(by_call) or {"sys", "modules"} <= self.words


def references(function: FunctionType) -> References:
    found, scope = References(), function.__globals__
    for code in _with_nested(function.__code__):
        found.words.update(code.co_names)
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps):
            is_global = step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
            if step.opname == "IMPORT_NAME":
                level, members = steps[index - 2].argval, steps[index - 1].argval
                found.imports.append(_imported(step.argval, scope, members, level))
            elif is_global and step.argval in scope and step.argval != "__name__":
                _follow(found, step.argval, scope[step.argval], steps[index + 1 :])
            elif is_global and step.argval in ("eval", "exec", "globals"):
                found.dynamic = True
    return found


def names_in_text(text: str, scope: dict[str, Any]) -> set[str]:
    """The globals that a query such as "x > @LIMIT" or a formula such as "y ~ spline(x, K)" names."""
    names = set(re.findall(r"@(\w+)", text))
    if "~" in text:
        names.update(re.findall(r"(\w+)[.(]", text))
        # Other words are mostly columns, whose names a notebook is likely to use for something else too.
        names.update(word for word in re.findall(r"\w+", text) if type(scope.get(word)) in (int, float))
    return names & scope.keys()


def _follow(found: References, name: str, value: Any, later: Sequence[dis.Instruction]) -> None:
    """`helpers.shrink` refers to that function, not to all of its module."""
    for step in later:
        if not isinstance(value, ModuleType) or step.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
            break
        if not is_users_module(value.__name__) or step.argval not in vars(value):
            break
        found.modules.append(value)
        name, value = f"{name}.{step.argval}", vars(value)[step.argval]
    found.globals[name] = value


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
