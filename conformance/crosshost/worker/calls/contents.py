"""What an object holds, private or not."""

from collections import deque
from collections.abc import Mapping, Set
from contextlib import suppress
from enum import Enum
from typing import Any

from crosshost.values.codecs import codec_of
from crosshost.values.stored import fields_of

_DEEPEST = 12


def attributes_of(value: Any) -> dict[str, Any]:
    """Also those that a dataclass or a pydantic model keeps beside its fields."""
    if (fields := fields_of(value)) is None and not isinstance(value, dict | list | tuple | deque | set):
        return {}
    attributes = dict(fields or {})
    for name in ("__dict__", "__pydantic_private__"):
        with suppress(AttributeError):
            attributes |= object.__getattribute__(value, name) or {}
    return attributes


def _members_of(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [*value.keys(), *value.values()]
    if isinstance(value, list | tuple | deque | Set):
        return list(value)
    is_scalar = isinstance(value, Enum | str | int | float) or codec_of(type(value))
    return [] if is_scalar else list((fields_of(value) or {}).values())


def contents(value: Any, depth: int = _DEEPEST) -> Any:
    """Equal for two objects, or one at two times, if they hold the same."""
    if members := _members_of(value) if depth else None:
        return type(value), [contents(member, depth - 1) for member in members]
    return repr(value) if isinstance(value, Enum | str | int | float | None) or codec_of(type(value)) else type(value)
