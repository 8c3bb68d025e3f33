"""What an object holds, private or not."""

from collections import deque
from collections.abc import Mapping, Set
from enum import Enum
from typing import Any

from crosshost.values.attributes import fields_of
from crosshost.values.codecs import codec_of

_DEEPEST = 12


def _members_of(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [*value.keys(), *value.values()]
    if isinstance(value, list | tuple | deque | Set):
        return list(value)
    is_scalar = isinstance(value, Enum | str | int | float) or codec_of(type(value))
    return [] if is_scalar else list((fields_of(value) or {}).values())


def contents(value: Any, depth: int = _DEEPEST) -> Any:
    """A comparable copy of all that an object holds, private or not."""
    if members := _members_of(value) if depth else None:
        return type(value), [contents(member, depth - 1) for member in members]
    return repr(value) if isinstance(value, Enum | str | int | float | None) or codec_of(type(value)) else type(value)
