"""YAML as studies are written: `yes` and `NO` are words, and `1e3` and `-.5` are numbers."""

import re
from typing import Any

import yaml

from simstudy.literals import decided, unquoted

TAG = "tag:yaml.org,2002:"
BOOLEAN_WORDS = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}


class _Resolver(yaml.resolver.Resolver):
    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag not in (f"{TAG}bool", f"{TAG}timestamp")]
        for first, resolvers in yaml.resolver.Resolver.yaml_implicit_resolvers.items()
    }


_Resolver.add_implicit_resolver(f"{TAG}bool", re.compile(r"(?i:true|false)$"), list("tTfF"))
_Resolver.add_implicit_resolver(
    f"{TAG}float",
    re.compile(r"[-+]?(\.\d+([eE][-+]?\d+)?|\d[\d_]*\.?\d*[eE][-+]?\d+)$"),
    list("-+.0123456789"),
)


class Loader(_Resolver, yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"found duplicate key {key.value}", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return {decided(key): value for key, value in super().construct_mapping(node, deep).items()}

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        return unquoted(node.value, super().construct_object(node, deep))


class _Dumper(_Resolver, yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Unescaped, it would be read as an interpolation.
        return super().represent_str(re.sub(r"(\\*)\$\{", r"\1\1\\${", data))


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(settings: dict[str, Any]) -> str:
    """Text that reads back as these settings."""
    return yaml.dump(settings, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None)


def as_boolean(value: Any) -> Any:
    """For a setting that is true or false: a word such as `yes` as a boolean, and anything else as it is."""
    return BOOLEAN_WORDS.get(value.lower(), value) if isinstance(value, str) else value
