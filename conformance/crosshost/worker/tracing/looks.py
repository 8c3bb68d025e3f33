"""Reads the reference's objects without running its code. toolchain/probes/looks.py is the twin.

A property may count its calls, `__getattr__` may build what it lacks, and a defaultdict grows when it is read. So
`self.stock[name]` is looked at as `item(attribute(self, "stock"), name)`, which raises LookupError at such a thing.
"""

import ast
import dataclasses
from collections import Counter, UserDict, defaultdict, deque
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from functools import lru_cache
from types import FunctionType, MemberDescriptorType, SimpleNamespace, WrapperDescriptorType
from typing import Any

from crosshost.values.attributes import slots_of

# It has no fields, so a sketch shows it as unknown.
_UNSEEN = object()
_PRIMITIVES = (int, bool, float, str, bytes, type(None))
_EMPTY_DEFAULTS = (int, float, str, list, dict, set)
# What a walk through a container calls.
_READERS = ("__iter__", "__len__", "__getitem__", "items")
# For each base, how to get what a subclass holds without asking the subclass.
_CONTENTS: dict[type, Callable[[Any], Any]] = {
    dict: lambda value: dict(dict.items(value)),
    list: lambda value: list(list.__iter__(value)),
    tuple: lambda value: tuple(tuple.__iter__(value)),
    deque: lambda value: list(deque.__iter__(value)),
    set: lambda value: set(set.__iter__(value)),
    frozenset: lambda value: set(frozenset.__iter__(value)),
    str: lambda value: str.__getitem__(value, slice(None)),
    UserDict: lambda value: _own_attributes(value).get("data", _UNSEEN),
}


def attribute(owner: Any, name: str) -> Any:
    kinds = (*(owner.__mro__ if issubclass(type(owner), type) else ()), *type(owner).__mro__)
    is_mangled = name.startswith("__") and not name.endswith("__")
    for spelling in [f"_{kind.__name__.lstrip('_')}{name}" for kind in kinds] if is_mangled else [name]:
        shared = next((vars(kind)[spelling] for kind in kinds if spelling in vars(kind)), _UNSEEN)
        if type(shared) is MemberDescriptorType:
            return shared.__get__(owner)
        if not hasattr(type(shared), "__set__") and spelling in (own := _own_attributes(owner)):
            return own[spelling]
        if shared is not _UNSEEN and not hasattr(type(shared), "__get__"):
            return shared
    if name in (private := _own_attributes(owner, "__pydantic_private__")):
        return private[name]
    raise LookupError(name)


def _own_attributes(owner: Any, table: str = "__dict__") -> Any:
    try:
        return object.__getattribute__(owner, table) or {}
    except AttributeError:
        return {}


def item(owner: Any, key: Any) -> Any:
    kind = type(owner)
    if not issubclass(kind, dict):
        if type(getattr(kind, "__getitem__", None)) is WrapperDescriptorType:
            return owner[tuple(map(primitive, key)) if type(key) is tuple else primitive(key)]
    elif dict.__contains__(owner, key):
        return dict.__getitem__(owner, key)
    elif kind is Counter:
        return 0
    elif kind is defaultdict and owner.default_factory in _EMPTY_DEFAULTS:
        return owner.default_factory()
    raise LookupError


def primitive(value: Any) -> Any:
    """Raises for anything else, since arithmetic on it may be the reference's code."""
    if type(value) not in _PRIMITIVES:
        raise LookupError
    return value


def passive(value: Any) -> Any:
    """The value, or a stand-in with the same contents, whose items and fields can be listed with no effect."""
    stand_in = _stand_in_for(type(value))  # type: ignore[arg-type]
    return stand_in(value) if stand_in else value


@lru_cache(maxsize=1000)
def _stand_in_for(kind: type) -> Callable[[Any], Any] | None:
    def is_written(*names: str) -> bool:
        return any(type(vars(base).get(name)) in (FunctionType, property) for base in kind.__mro__ for name in names)

    # Even isinstance() runs these.
    if is_written("__getattribute__", "__class__"):
        return lambda value: _UNSEEN
    if issubclass(kind, (*_CONTENTS, Mapping, Set)) and is_written(*_READERS):
        return next((contents for base, contents in _CONTENTS.items() if issubclass(kind, base)), lambda value: _UNSEEN)
    is_record = dataclasses.is_dataclass(kind)
    names = [field.name for field in dataclasses.fields(kind)] if is_record else slots_of(kind)
    if names and is_written("__getattr__", *names):
        return lambda value: _with_fields(value, [*names, *(() if is_record else _own_attributes(value))])
    return None


def _with_fields(value: Any, names: list[str]) -> SimpleNamespace:
    fields = {}
    for name in names:
        with suppress(LookupError, AttributeError):
            fields[name] = attribute(value, name)
    return SimpleNamespace(**fields)


def getter(code: str, module: str) -> ast.expr:
    """A lambda that looks at the expression. `module` is the code by which the reference reaches this module."""

    def look(node: ast.expr) -> str:
        match node:
            case ast.Name() | ast.Constant():
                return ast.unparse(node)
            case ast.Attribute(owner, name):
                return f"{module}.attribute({look(owner)}, {name!r})"
            case ast.Subscript(owner, key):
                return f"{module}.item({look(owner)}, {look(key)})"
            case ast.Tuple(parts):
                return f"({''.join(f'{look(part)}, ' for part in parts)})"
            case ast.BinOp(left, operator, right):
                return ast.unparse(ast.BinOp(operand(left), operator, operand(right)))
            case ast.UnaryOp(operator, inner):
                return ast.unparse(ast.UnaryOp(operator, operand(inner)))
        # To work out anything else may have an effect, so this raises LookupError.
        return "{}[0]"

    def operand(node: ast.expr) -> ast.expr:
        return ast.Name(f"{module}.primitive({look(node)})")

    return ast.parse(f"lambda: {look(ast.parse(code, mode='eval').body)}", mode="eval").body
