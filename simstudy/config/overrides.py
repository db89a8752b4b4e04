"""Command-line overrides: Hydra's grammar, with a sweep read as a list."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal

from antlr4 import CommonTokenStream, InputStream
from hydra.core.override_parser import types
from hydra.core.override_parser.overrides_parser import OverridesParser, create_functions
from hydra.core.override_parser.overrides_visitor import HydraOverrideVisitor
from hydra.errors import HydraException
from hydra.grammar.gen.OverrideLexer import OverrideLexer
from hydra.grammar.gen.OverrideParser import OverrideParser

from simstudy.config.limits import MAX_CONFIG_VALUES, refuse_above
from simstudy.config.sources import LITERAL_KEYS
from simstudy.errors import ConfigError
from simstudy.literals import unquoted

Action = Literal["set", "append", "remove"]
ACTIONS: dict[types.OverrideType, Action] = {
    types.OverrideType.ADD: "append",
    types.OverrideType.DEL: "remove",
}


@dataclass(frozen=True)
class Override:
    key: str
    value: Any
    action: Action = "set"
    interpolates: bool = False
    """Whether its value has a `${…}` to expand. One given in Python never has."""


class _Visitor(HydraOverrideVisitor):
    """Keeps the text of each number and boolean, except in the arguments of a function such as range()."""

    def visitPrimitive(self, ctx: Any) -> Any:
        return unquoted(ctx.getText().strip(), super().visitPrimitive(ctx))

    def visitFunction(self, ctx: Any) -> Any:
        return HydraOverrideVisitor(self.functions).visitFunction(ctx)


def parse_override(text: str) -> Override:
    return replace(_parsed(text), interpolates="${" in text)


def _parsed(text: str) -> Override:
    key, equals, raw = text.partition("=")
    if equals and key.lstrip("+") in LITERAL_KEYS:
        return Override(key.lstrip("+"), raw)
    if equals and key.lstrip("+") in ("design", "exclude") and not raw.startswith(("[", "'", '"', "null")):
        # A query or a path has characters that Hydra's grammar lacks.
        return Override(key.lstrip("+"), raw, "append" if key.startswith("+") else "set")
    if not equals and not text.startswith("~"):
        raise ConfigError(f"{text!r} is not an override. Write key=value, with no spaces.")
    try:
        OverridesParser.create().parse_override(text)
    except (HydraException, RecursionError):
        raise ConfigError(
            f"Cannot read {text[:200]!r}. Write a list as a,b or [a,b], a range as range(0,1,0.25), "
            "and an option as estimators.NAME.option=value."
        ) from None
    tree = OverrideParser(CommonTokenStream(OverrideLexer(InputStream(text)))).override()
    parsed = _Visitor(create_functions()).visit(tree)
    return Override(parsed.key_or_group, _plain(parsed._value, key), ACTIONS.get(parsed.type, "set"))


def _plain(value: Any, key: str) -> Any:
    if isinstance(value, types.QuotedString):
        return value.text
    if isinstance(value, types.RangeSweep):
        return _decimal_range(value, key)
    if isinstance(value, types.ChoiceSweep):
        value = value.list
    if isinstance(value, list):
        return [_plain(item, key) for item in value]
    if isinstance(value, dict):
        return {name: _plain(item, key) for name, item in value.items()}
    if isinstance(value, types.Sweep | types.Glob):
        raise ConfigError(f"{key}: interval() and glob() name no values. Use a,b or range(start,end,step).")
    return value


def _decimal_range(sweep: types.RangeSweep, key: str) -> list[int | float]:
    """range(0, 0.3, 0.1) is exactly 0, 0.1, 0.2, which binary arithmetic would not give."""
    bounds: tuple[Any, ...] = (sweep.start, sweep.stop, sweep.step)
    if sweep.step == 0 or not all(map(math.isfinite, bounds)):
        raise ConfigError(f"{key}: a range needs finite ends and a step other than 0.")
    start, stop, step = (Decimal(str(bound)) for bound in bounds)
    count = math.ceil((stop - start) / step)
    refuse_above(MAX_CONFIG_VALUES, count, f"values in the range of {key}")
    kind = int if all(isinstance(bound, int) for bound in bounds) else float
    return [kind(start + index * step) for index in range(count)]
