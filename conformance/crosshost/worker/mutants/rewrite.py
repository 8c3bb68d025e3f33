"""Rewrites a module so that each risky operation goes through a site: `a % b` becomes `SITES[7](a, b)`.

The shapes that the catalogue can name are the operators, `name()` for a function (of math, json and re too),
`.name()` for a method, and the keys of sites.PYTHON. Every operand is still evaluated once, in Python's order.
"""

import ast
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from crosshost.causes import WAYS_OF_SHAPE
from crosshost.causes.model import Behaviour
from crosshost.causes.ordering import ORDERINGS
from crosshost.words import shortened
from crosshost.worker.mutants import sites

# Builtins of the reference's process. Names with two underscores at each end are never mangled.
SITES = "__crosshost_sites__"
HELPERS = {
    f"__crosshost_{helper.__name__}__": helper
    for helper in (sites.Left, sites.Updated, sites.Assigned, sites.untested, partial)
}

_OPERATORS: dict[type, tuple[str, str]] = {
    ast.Add: ("+", "add"),
    ast.Sub: ("-", "sub"),
    ast.Mult: ("*", "mul"),
    ast.FloorDiv: ("//", "floordiv"),
    ast.Mod: ("%", "mod"),
    ast.Pow: ("**", "pow"),
    ast.BitAnd: ("&", "and"),
    ast.BitOr: ("|", "or"),
    ast.BitXor: ("^", "xor"),
    ast.LShift: ("<<", "lshift"),
    ast.RShift: (">>", "rshift"),
}
_ORDERINGS: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_MEMBERSHIPS: dict[type, str] = {ast.In: "in", ast.NotIn: "not in"}
_NONE_TESTS: dict[type, str] = {ast.Is: "is None", ast.IsNot: "is not None"}
_MODULES = ("math", "json", "re")
_ITERATING = ("list", "tuple", "iter", "enumerate", "zip", "reversed", "sorted", "min", "max", "map", "filter", "deque")
_ITERATING_METHODS = (".join()", ".extend()")
_NO_DICT_OR_STRING = (*_ITERATING, "range", "set", "items", "keys", "values", "split")
_DISPLAYS = (ast.List, ast.Tuple, ast.Set, ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.Lambda, ast.Starred)
_DROPPABLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete, ast.Raise, ast.Break, ast.Continue, ast.Return)
_PYTHON_ONLY = ("commands", "specs", "key")
# Types and patterns are no logic, and an exception's message is never compared.
_UNTOUCHED_FIELDS = ("annotation", "returns", "type_params", "pattern", "bases", "decorator_list", "exc", "msg")
_INFINITIES = tuple(f"float('{sign}{word}')" for sign in ("", "+", "-") for word in ("inf", "infinity"))
_SHOWN_CODE = 70


class Place(NamedTuple):
    shape: str
    line: int
    code: str
    python_only: bool


def _helper(function: Any, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(f"__crosshost_{function.__name__}__", ast.Load()), list(arguments), [])


def _call_shape(function: ast.expr) -> str:
    if isinstance(function, ast.Name):
        return f"{function.id}()"
    if not isinstance(function, ast.Attribute):
        return ""
    of_module = isinstance(function.value, ast.Name) and function.value.id in _MODULES
    return f"{function.attr}()" if of_module else f".{function.attr}()"


def _index_shape(index: ast.expr) -> str:
    if isinstance(index, ast.Constant):
        return "fixed index" if type(index.value) is int else ""
    return "slice" if isinstance(index, ast.Slice) else "" if isinstance(index, ast.Tuple) else "index"


class Rewriter:
    """`register` is told of each site and of what Python does there, and returns the site's index in SITES."""

    def __init__(self, source: str, register: Callable[[Place, Behaviour], int]):
        self._lines = source.encode().split(b"\n")
        self._register = register
        self._scopes: list[ast.AST] = []
        self._python_only = False

    def visit(self, node: Any) -> Any:
        rewrite = getattr(self, f"_{type(node).__name__.lower()}", self._children)
        new = rewrite(node)
        return ast.copy_location(new, node) if hasattr(node, "lineno") else new

    def _children(self, node: Any) -> Any:
        for name, value in ast.iter_fields(node):
            if name in _UNTOUCHED_FIELDS:
                continue
            visit: Any = (
                self._test if name in ("test", "ifs", "guard") else self._iterated if name == "iter" else self.visit
            )
            if isinstance(value, list):
                value[:] = [
                    self._member(node, child, visit) if isinstance(child, ast.AST) else child for child in value
                ]
            elif isinstance(value, ast.AST):
                setattr(node, name, visit(value))
        return node

    def _member(self, parent: ast.AST, node: Any, visit: Callable[[Any], Any]) -> Any:
        in_function = self._scopes and not isinstance(self._scopes[-1], ast.ClassDef)
        inert = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        final = isinstance(node, ast.Return) and not isinstance(parent, ast.If)
        if not (in_function and isinstance(node, _DROPPABLE)) or inert or final:
            return visit(node)
        runs = ast.Call(self._site("statement", node), [ast.Constant(True)], [])
        return ast.copy_location(ast.If(runs, [visit(node)], []), node)

    def _site(self, shape: str, node: Any, python: Behaviour | None = None, line: int | None = None) -> ast.expr:
        place = Place(shape, line or node.lineno, self._code(node), self._python_only)
        index = self._register(place, python or sites.PYTHON.get(shape, operator.call))
        return ast.Subscript(ast.Name(SITES, ast.Load()), ast.Constant(index), ast.Load())

    def _code(self, node: Any) -> str:
        lines = self._lines[node.lineno - 1 : node.end_lineno] or [b""]
        lines[-1] = lines[-1][: node.end_col_offset]
        text = b" ".join(lines)[node.col_offset :].decode(errors="replace")
        return shortened(" ".join(text.split()), _SHOWN_CODE)

    def _through(self, site: ast.expr, *operands: ast.expr) -> ast.expr:
        return ast.Call(site, [self.visit(operand) for operand in operands], [])

    def _scope(self, node: Any) -> Any:
        outer = self._python_only
        is_method = bool(self._scopes) and isinstance(self._scopes[-1], ast.ClassDef)
        self._python_only |= is_method and node.name in _PYTHON_ONLY
        self._scopes.append(node)
        self._children(node)
        self._scopes.pop()
        self._python_only = outer
        return node

    _classdef = _functiondef = _asyncfunctiondef = _scope

    def _if(self, node: ast.If) -> Any:
        is_script = isinstance(node.test, ast.Compare) and getattr(node.test.left, "id", "") == "__name__"
        return node if is_script else self._children(node)

    def _test(self, node: ast.expr, python: Behaviour = operator.truth) -> ast.expr:
        if isinstance(node, ast.BoolOp) and python is operator.truth:
            node.values = list(map(self._test, node.values))
            return node
        if isinstance(node, ast.Compare | ast.Constant) or isinstance(getattr(node, "op", None), ast.Not):
            return self.visit(node)  # type: ignore[no-any-return]
        return ast.copy_location(self._through(self._site("test", node, python), node), node)

    def _iterated(self, node: ast.expr) -> Any:
        made_by = _call_shape(node.func).strip(".()") if isinstance(node, ast.Call) else ""
        if isinstance(node, (*_DISPLAYS, ast.Constant)) or made_by in _NO_DICT_OR_STRING:
            return self.visit(node)
        return ast.copy_location(self._through(self._site("iteration", node), node), node)

    def _starred(self, node: ast.Starred) -> ast.expr:
        node.value = (self._iterated if isinstance(node.ctx, ast.Load) else self.visit)(node.value)
        return node

    def _boolop(self, node: ast.BoolOp) -> ast.expr:
        *tested, last = node.values
        node.values = [*(self._test(value, sites.keep_value) for value in tested), self.visit(last)]
        return _helper(sites.untested, node)

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Invert):
            return self._through(self._site("~", node), node.operand)
        node.operand = (self._test if isinstance(node.op, ast.Not) else self.visit)(node.operand)
        return node

    def _binop(self, node: ast.BinOp) -> Any:
        if type(node.op) not in _OPERATORS:
            return self._children(node)
        shape, name = _OPERATORS[type(node.op)]
        site = self._site(shape, node, getattr(operator, f"__{name}__"), node.right.lineno)
        return self._through(site, node.left, node.right)

    def _augassign(self, node: ast.AugAssign) -> Any:
        if type(node.op) not in _OPERATORS:
            return self._children(node)
        shape, name = _OPERATORS[type(node.op)]
        site, target = self._site(shape, node, getattr(operator, f"__i{name}__")), node.target
        if isinstance(target, ast.Name):
            return ast.Assign([target], self._through(site, ast.Name(target.id, ast.Load()), node.value))
        self._children(node)
        target.value = _helper(sites.Updated, site, target.value)
        return node

    def _compare(self, node: ast.Compare) -> Any:
        kinds, operands = [type(op) for op in node.ops], [node.left, *node.comparators]
        if all(kind in _ORDERINGS for kind in kinds):
            links = [self._site(_ORDERINGS[kind], node, ORDERINGS[_ORDERINGS[kind]]) for kind in kinds]
            if len(links) == 1:
                return self._through(links[0], *operands)
            lefts = [_helper(sites.Left, link, self.visit(left)) for link, left in zip(links, operands, strict=False)]
            return ast.Compare(lefts[0], node.ops, [*lefts[1:], self.visit(operands[-1])])
        if len(kinds) == 1 and kinds[0] in _MEMBERSHIPS and not isinstance(operands[1], _DISPLAYS):
            return self._through(self._site(_MEMBERSHIPS[kinds[0]], node), *operands)
        if len(kinds) == 1 and kinds[0] in _NONE_TESTS and getattr(operands[1], "value", ...) is None:
            return self._through(self._site(_NONE_TESTS[kinds[0]], node), *operands)
        return self._children(node)

    def _subscript(self, node: ast.Subscript) -> Any:
        shape = _index_shape(node.slice)
        if shape and isinstance(node.ctx, ast.Load):
            return self._through(self._site(shape, node), node.value, node.slice)
        self._children(node)
        if shape == "index" and isinstance(node.ctx, ast.Store):
            node.value = _helper(sites.Assigned, self._site("store", node), node.value)
        return node

    def _call(self, node: ast.Call) -> ast.expr:
        shape = _call_shape(node.func)
        # Nobody ports float("inf") by parsing the text.
        is_site = shape in WAYS_OF_SHAPE and ast.unparse(node).lower() not in _INFINITIES
        site = self._site(shape, node, line=node.func.end_lineno) if is_site else None
        iterates = shape[:-2] in _ITERATING or shape in _ITERATING_METHODS
        iterates &= not (shape in ("min()", "max()") and len(node.args) > 1)
        node.func = self.visit(node.func)
        for position, argument in enumerate(node.args):
            if position == 0 and shape in ("map()", "filter()"):
                node.args[position] = self._passed_function(argument)
            else:
                node.args[position] = (self._iterated if iterates else self.visit)(argument)
        for keyword in node.keywords:
            keyword.value = (self._passed_function if iterates and keyword.arg == "key" else self.visit)(keyword.value)
        return ast.Call(site, [node.func, *node.args], node.keywords) if site else node

    def _passed_function(self, node: ast.expr) -> Any:
        """As in `map(int, parts)` and `key=len`."""
        if (shape := _call_shape(node)) not in WAYS_OF_SHAPE:
            return self.visit(node)
        return _helper(partial, self._site(shape, node), self.visit(node))

    def _formattedvalue(self, node: ast.FormattedValue) -> ast.expr:
        # Before Python 3.12, the nodes inside an f-string don't know their columns.
        code = shortened(ast.unparse(ast.JoinedStr([node])), _SHOWN_CODE)
        index = self._register(Place("f-string", node.value.lineno, code, self._python_only), sites.PYTHON["f-string"])
        site = ast.Subscript(ast.Name(SITES, ast.Load()), ast.Constant(index), ast.Load())
        conversion = ast.Constant(chr(node.conversion) if node.conversion > 0 else "")
        return ast.FormattedValue(
            self._through(site, node.value, conversion, node.format_spec or ast.Constant("")), -1, None
        )
