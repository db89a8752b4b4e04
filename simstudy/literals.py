"""Unquoted words that read as a number or a boolean, but may be meant as text: 007, 1.10, TRUE."""

from collections.abc import Container
from typing import Any


class Unquoted:
    """Both readings, kept until the parameter's type is known. OmegaConf would take a dataclass apart."""

    def __init__(self, text: str, value: bool | int | float) -> None:
        self.text, self.value = text, value

    def __repr__(self) -> str:
        return self.text


def unquoted(text: str, value: Any) -> Any:
    """The `value` that was read from `text`, as an `Unquoted` if it does not give that text back."""
    return Unquoted(text, value) if isinstance(value, int | float) and str(value).lower() != text else value


def decided(value: Any, text_keys: Container[str] = (), *, is_text: bool = False) -> Any:
    """Nested settings with each `Unquoted` as its value, or as its text if it is under one of `text_keys`."""
    if type(value) is dict:
        return {key: decided(item, text_keys, is_text=key in text_keys) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(decided(item, text_keys, is_text=is_text) for item in value)
    if isinstance(value, Unquoted):
        return value.text if is_text else value.value
    return str(value).lower() if is_text and isinstance(value, int | float) else value
