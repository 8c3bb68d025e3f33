"""What a Python object holds, under which names."""

import dataclasses
from collections import UserDict, UserList, deque
from contextlib import suppress
from functools import lru_cache
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

_CONTAINERS = (dict, list, tuple, set, frozenset, deque, UserDict, UserList)
# A class that is written in Python has the first of these flags, and not the second.
_HEAP_TYPE = 1 << 9
_IMMUTABLE_TYPE = 1 << 8


@lru_cache(maxsize=1000)
def slots_of(kind: type) -> list[str]:
    declaring = (base for base in kind.__mro__ if "__slots__" in vars(base))
    members = (member for base in declaring for member in vars(base).items())
    return [name for name, member in members if type(member) is MemberDescriptorType and not name.startswith("__")]


def _shows_its_state(kind: type) -> bool:
    """A type that is written in C keeps its state out of sight."""
    bases = [base for base in kind.__mro__[:-1] if base.__module__ != "typing"]
    is_in_python = bases and all(base.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE for base in bases)
    return bool(is_in_python) or kind is SimpleNamespace


def attributes_of(value: Any) -> dict[str, Any]:
    """All that it keeps in slots or in `__dict__`, private or not, and a pydantic model's private attributes."""
    if not (isinstance(value, _CONTAINERS) or dataclasses.is_dataclass(value) or _shows_its_state(type(value))):
        return {}
    attributes = {name: getattr(value, name) for name in slots_of(type(value)) if hasattr(value, name)}  # type: ignore[arg-type]
    for name in ("__dict__", "__pydantic_private__"):
        # The object's own `__getattr__` must not run, since it may make up a value for any name.
        with suppress(AttributeError):
            attributes |= object.__getattribute__(value, name) or {}
    return attributes


def fields_of(value: Any) -> dict[str, Any] | None:
    """The fields of a dataclass or plain instance. None for a type that doesn't show its state."""
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
    if not _shows_its_state(kind):
        return None
    private = getattr(kind, "__private_attributes__", ())
    return {name: member for name, member in attributes_of(value).items() if name not in private}


def added_fields(value: Any) -> dict[str, Any]:
    """The public attributes that a subclass of a container keeps beside its items."""
    if not isinstance(value, _CONTAINERS) or getattr(value, "__dict__", None) is value:
        return {}
    items = ("data",) if isinstance(value, UserDict | UserList) else ()
    return {
        name: member
        for name, member in attributes_of(value).items()
        if not name.startswith("_") and name not in items and not callable(member)
    }
