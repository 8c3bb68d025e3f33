"""Reads the reference's objects without running its code. toolchain/probes/looks.py is the twin.

A property may count its calls, `__getattr__` may build what it lacks, and a defaultdict grows when it is read. So
`self.stock[name]` is looked at as `item(attribute(self, "stock"), name)`, which raises LookupError at such a thing.
"""

import ast
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from types import MemberDescriptorType
from typing import Any

_SEQUENCES = (list, tuple, deque, str, bytes, bytearray, range)
_PRIMITIVES = (int, bool, float, str, bytes, type(None))
_EMPTY_DEFAULTS = (int, float, str, list, dict, set)
_MISSING = object()


def attribute(owner: Any, name: str) -> Any:
    kinds = (*(owner.__mro__ if issubclass(type(owner), type) else ()), *type(owner).__mro__)
    shared = next((vars(kind)[name] for kind in kinds if name in vars(kind)), _MISSING)
    if type(shared) is MemberDescriptorType:
        return shared.__get__(owner)
    if not hasattr(type(shared), "__set__") and (own := own_attributes(owner).get(name, _MISSING)) is not _MISSING:
        return own
    if shared is _MISSING or hasattr(type(shared), "__get__"):
        raise LookupError(name)
    return shared


def own_attributes(owner: Any) -> Any:
    try:
        return object.__getattribute__(owner, "__dict__")
    except AttributeError:
        return {}


def item(owner: Any, key: Any) -> Any:
    if issubclass(type(owner), dict):
        if (found := dict.get(owner, key, _MISSING)) is not _MISSING:
            return found
        # The default of a counter is known without asking for it.
        if type(owner) is Counter:
            return 0
        if type(owner) is defaultdict and (make := owner.default_factory) and make in _EMPTY_DEFAULTS:
            return make()
    elif type(owner) in _SEQUENCES:
        return owner[primitive(key)]
    raise LookupError


def primitive(value: Any) -> Any:
    """Raises for anything else, since arithmetic on it may be the reference's code."""
    if type(value) not in _PRIMITIVES:
        raise LookupError
    return value


def look_at(node: ast.expr, call: Callable[..., ast.expr], class_name: str) -> ast.expr | None:
    """Code that gives the expression's value. None if to work that out may have an effect.

    `call(name, *arguments)` is the code that calls one of the functions above. `class_name` is the class around it.
    """

    def look(part: ast.expr) -> ast.expr:
        match part:
            case ast.Name(name):
                return ast.Name(name, ast.Load())
            case ast.Constant():
                return part
            case ast.Attribute(owner, name):
                return call("attribute", look(owner), ast.Constant(_mangled(name, class_name)))
            case ast.Subscript(owner, key):
                return call("item", look(owner), look(key))
            case ast.Tuple(parts):
                return ast.Tuple(list(map(look, parts)), ast.Load())
            case ast.BinOp(left, operator, right):
                return ast.BinOp(call("primitive", look(left)), operator, call("primitive", look(right)))
            case ast.UnaryOp(operator, operand):
                return ast.UnaryOp(operator, call("primitive", look(operand)))
        raise LookupError

    try:
        return look(node)
    except LookupError:
        return None


def _mangled(name: str, class_name: str) -> str:
    prefix = class_name.lstrip("_")
    return f"_{prefix}{name}" if prefix and name.startswith("__") and not name.endswith("__") else name
