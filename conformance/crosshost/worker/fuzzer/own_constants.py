"""The constants of one function, as against those of its whole module. They are read from source text alone.

A function's own are those in its body and in whatever it names: helpers, module constants, attributes and classes.
"""

import ast
import inspect
import operator
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple

from crosshost.suite.constants import Constants
from crosshost.worker.origins import is_library

# How many names in a row are followed, as from a function to its helper to that one's constant.
_MAX_DEPTH = 4
_LARGEST_EXPONENT = 64
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: lambda base, exponent: base ** min(exponent, _LARGEST_EXPONENT),
}


class Boundary(NamedTuple):
    """A value that the source compares with. `len(order.lines) > 5` has the value 5, and names `len` and `lines`."""

    value: float | str
    names: frozenset[str]


class OwnConstants(NamedTuple):
    constants: Constants
    boundaries: list[Boundary]


class Definitions:
    """What each name stands for in some modules, and in the project's modules that those import."""

    def __init__(self, modules: Iterable[ModuleType | None]):
        self._nodes: dict[str, list[ast.AST]] = defaultdict(list)
        own = list(filter(None, dict.fromkeys(modules)))
        imported = [other for module in own for other in _imported_by(module)]
        for module in dict.fromkeys(own + imported):
            self._add(_statements(module), in_function=False)

    def _add(self, statements: Iterable[ast.AST], *, in_function: bool) -> None:
        for node in statements:
            if isinstance(node, ast.Assign | ast.AnnAssign):
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    if isinstance(target, ast.Name) and not in_function:
                        self._nodes[target.id].append(node)
                    elif isinstance(target, ast.Attribute):
                        self._nodes[target.attr].append(node)
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                self._nodes[node.name].append(node)
                # Other methods' assignments to an attribute would bring in the constants of the whole class.
                self._add(node.body if node.name == "__init__" else (), in_function=True)
            elif isinstance(node, ast.ClassDef):
                self._nodes[node.name] += (part for part in node.body if not isinstance(part, ast.FunctionDef))
                self._add(node.body, in_function=False)
            elif isinstance(node, ast.stmt):
                self._add(ast.iter_child_nodes(node), in_function=in_function)

    def of(self, name: str, patterns: Iterable[str]) -> OwnConstants:
        """The constants of the function of this name, with those of the module's `patterns` that it spells out."""
        nodes = [node for root in self._reached_from(name) for node in ast.walk(root)]
        literals = [node.value for node in nodes if isinstance(node, ast.Constant)]
        own_patterns = [pattern for pattern in patterns if pattern.removeprefix("(?x)") in literals]
        boundaries = dict.fromkeys(boundary for node in nodes for boundary in self._boundaries(node))
        return OwnConstants(Constants.of(literals, own_patterns), list(boundaries))

    def source_of(self, name: str) -> str:
        """The source of the function of this name, and of the definitions that it names."""
        return "\n".join(map(ast.unparse, self._reached_from(name)))

    def _reached_from(self, name: str) -> list[ast.AST]:
        reached: list[ast.AST] = []
        seen, names = {name}, [name]
        for _ in range(_MAX_DEPTH):
            roots = [root for name in names for root in self._nodes.get(name, ())]
            nodes = (node for root in roots for node in ast.walk(root))
            names = [name for name in dict.fromkeys(map(_name_of, nodes)) if name not in seen]
            seen.update(names)
            reached += roots
        return reached

    def _boundaries(self, node: ast.AST) -> Iterator[Boundary]:
        if isinstance(node, ast.Compare):
            operands = [node.left, *node.comparators]
        elif isinstance(node, ast.Match):
            cases = (part for case in node.cases for part in ast.walk(case.pattern))
            operands = [node.subject, *(part.value for part in cases if isinstance(part, ast.MatchValue))]
        else:
            return
        names = frozenset(_name_of(part) for operand in operands for part in ast.walk(operand)) - {""}
        for operand in operands:
            known = Constants.of(self._values(operand, _MAX_DEPTH))
            yield from (Boundary(number, names) for number in known.numbers)
            yield from (Boundary(word, names) for word in known.words)

    def _values(self, node: ast.AST | None, depth: int) -> list[Any]:
        """What an expression such as `-LIMIT`, `24 * 60` or `("a", "b")` stands for, if it is constant."""
        match node:
            case ast.Constant(value):
                return [value]
            case ast.Name() | ast.Attribute() if depth:
                return [value for one in self._nodes.get(_name_of(node), ()) for value in self._values(one, depth - 1)]
            case ast.Assign(value=inner) | ast.AnnAssign(value=inner):
                return self._values(inner, depth)
            case ast.Call(function, [inner]) if _name_of(function) in ("Decimal", "frozenset"):
                return self._values(inner, depth)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items) | ast.Dict(items):
                return [value for item in items for value in self._values(item, depth)]
            case ast.UnaryOp(ast.USub(), inner):
                return [-number for number in Constants.of(self._values(inner, depth)).numbers]
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                sides = (Constants.of(self._values(side, depth)).numbers for side in (left, right))
                with suppress(ArithmeticError):
                    return list(map(_ARITHMETIC[type(sign)], *sides))
        return []


def _name_of(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _statements(module: ModuleType) -> list[ast.stmt]:
    try:
        return ast.parse(inspect.getsource(module)).body
    except (OSError, TypeError, SyntaxError):
        return []


def _imported_by(module: ModuleType) -> Iterator[ModuleType]:
    for node in _statements(module):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        if isinstance(node, ast.ImportFrom):
            package = (module.__package__ or "").rsplit(".", node.level - 1)[0] if node.level else ""
            base = ".".join(filter(None, (package, node.module)))
            names = [base, *(f"{base}.{name}" for name in names)]
        for other in filter(None, map(sys.modules.get, names)):
            if (file := getattr(other, "__file__", None)) and not is_library(file):
                yield other
