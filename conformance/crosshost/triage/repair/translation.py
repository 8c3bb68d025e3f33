"""A simple Python statement in JavaScript, under the names that the port has. Anything else gives nothing."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from crosshost.causes.shapes import grouped
from crosshost.suite.statement import plain_name
from crosshost.triage.repair.python_builtins import translations

_OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.And: "&&",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.Or: "||",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "===",
    ast.NotEq: "!==",
    ast.Is: "==",
    ast.IsNot: "!=",
    ast.Not: "!",
    ast.USub: "-",
}
_PRECEDENCE = ("||", "&&", "=== !== == != < <= > >=", "+ -", "* / %")


class _Untranslatable(Exception):
    pass


class Compound(NamedTuple):
    code: str
    # Its direct parts, but for constants.
    operands: tuple[str, ...]
    is_a_test: bool


def _parsed(code: str) -> ast.stmt | None:
    """A statement, or the head of an `if` or a loop."""
    with suppress(SyntaxError, ValueError):
        (statement,) = ast.parse(re.sub(r"^elif", "if", code) + (" pass" if code.endswith(":") else "")).body
        return statement
    return None


def _parts_of(code: str) -> Iterator[ast.AST]:
    """What the statement assigns, returns, tests or loops over, and then the parts of that."""
    statement = _parsed(code)
    whole = next((value for name in ("value", "test", "iter") if (value := getattr(statement, name, None))), None)
    yield from ast.walk(whole) if whole else ()


class Translator:
    def __init__(self, port_function: str, port_file: str):
        """The texts of the port's function and of its whole file, from which it takes the names."""
        self._names = {
            plain_name(word): word
            for text in (port_file, port_function)
            for word in re.findall(r"[A-Za-z_$][\w$]*", text)
        }
        self._fields = {plain_name(word): word for word in re.findall(r"(?<=this\.)#?[\w$]+", port_file)}

    def statement(self, code: str) -> str | None:
        with suppress(_Untranslatable, SyntaxError, KeyError):
            match ast.parse(code).body:
                case [ast.Assign([target], value)]:
                    return f"{self._code(target)} = {self._code(value)};"
                case [ast.AugAssign(target, operator, value)]:
                    return f"{self._code(target)} {_OPERATORS[type(operator)]}= {self._code(value)};"
                case [ast.Expr(value)]:
                    return f"{self._code(value)};"
                case [ast.Return(value)]:
                    return f"return {self._code(value)};" if value else "return;"
                case [ast.Break() | ast.Continue()]:
                    return f"{code};"
        return None

    def heads(self, code: str) -> list[str]:
        """The ways to write the head of an `if` or a loop: `range(n + 1)` ends with `i < n + 1` or with `i <= n`."""
        with suppress(_Untranslatable, KeyError):
            match _parsed(code):
                case ast.If(test):
                    return [f"if ({self._code(test)})"]
                case ast.While(test):
                    return [f"while ({self._code(test)})"]
                case ast.For(ast.Name(name), ast.Call(ast.Name("range"), bounds)):
                    return list(self._counting(self._names.get(plain_name(name), name), bounds))
                case ast.For(target, items):
                    return [f"for (const {self._code(target)} of {self._code(items)})"]
        return []

    def _counting(self, counter: str, bounds: list[ast.expr]) -> Iterator[str]:
        start, end = ("0", self._code(bounds[0])) if len(bounds) == 1 else map(self._code, bounds[:2])
        step = self._code(bounds[2]) if bounds[2:] else "1"
        order, sign = (">", "-") if step.startswith("-") else ("<", "+")
        size = step.removeprefix("-")
        update = f"{counter}{sign}{sign}" if size == "1" else f"{counter} {sign}= {size}"
        tests = [f"{order} {end}"]
        if end.endswith(f" {sign} 1"):
            tests.append(f"{order}= {end.removesuffix(f' {sign} 1')}")
        elif end.removeprefix("-").isdecimal():
            tests.append(f"{order}= {int(end) - int(f'{sign}1')}")
        return (f"for (let {counter} = {start}; {counter} {test}; {update})" for test in tests)

    def values(self, code: str) -> list[str]:
        found = []
        for node in _parts_of(code):
            with suppress(_Untranslatable, KeyError):
                found.append(self._code(node))
        return list(dict.fromkeys(found))

    def compounds(self, code: str) -> Iterator[Compound]:
        for node in _parts_of(code):
            if isinstance(node, ast.BinOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.Call):
                parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
                inner = [part for part in parts if isinstance(part, ast.expr) and not isinstance(part, ast.Constant)]
                with suppress(_Untranslatable, KeyError):
                    yield Compound(self._code(node), tuple(map(self._code, inner)), isinstance(node, ast.Compare))

    def _operand(self, node: ast.AST, operator: str, *, right: bool = False) -> str:
        def level(sign: str) -> int:
            return next((index for index, signs in enumerate(_PRECEDENCE) if sign in signs.split()), -9)

        inner = node.ops[0] if isinstance(node, ast.Compare) and len(node.ops) == 1 else getattr(node, "op", None)
        is_tighter = level(_OPERATORS.get(type(inner), "")) >= level(operator) + right >= 0
        return self._code(node) if is_tighter else grouped(self._code(node))

    def _code(self, node: ast.AST) -> str:
        code = self._code
        match node:
            case ast.Constant(str() | int() | float() | None as value):
                return json.dumps(value)
            case ast.Name("inf") | ast.Attribute(ast.Name("math"), "inf"):
                return "Infinity"
            case ast.Name(name):
                return str(self._names[plain_name(name)])
            case ast.Attribute(ast.Name("self"), name):
                return f"this.{self._fields.get(plain_name(name)) or self._names[plain_name(name)]}"
            case ast.Attribute(owner, name):
                return f"{code(owner)}.{self._names[plain_name(name)]}"
            case ast.Subscript(owner, ast.Slice(lower, upper, None)):
                return f"{code(owner)}.slice({code(lower) if lower else 0}{f', {code(upper)}' if upper else ''})"
            case ast.Subscript(owner, ast.UnaryOp(ast.USub()) as index):
                return f"{code(owner)}.at({code(index)})"
            case ast.Subscript(owner, index):
                return f"{code(owner)}[{code(index)}]"
            case ast.List(items) | ast.Tuple(items):
                return f"[{', '.join(map(code, items))}]"
            case ast.Dict([], []):
                return "{}"
            case ast.BinOp(ast.List([item]), ast.Mult(), count):
                return f"Array({code(count)}).fill({code(item)})"
            case ast.BinOp(left, ast.FloorDiv(), right):
                return f"Math.floor({self._operand(left, '/')} / {grouped(code(right))})"
            case ast.BinOp(left, operator, right):
                sign = _OPERATORS[type(operator)]
                return f"{self._operand(left, sign)} {sign} {self._operand(right, sign, right=True)}"
            case ast.UnaryOp(unary, operand):
                return _OPERATORS[type(unary)] + grouped(code(operand))
            case ast.BoolOp(logic, operands):
                return f" {(sign := _OPERATORS[type(logic)])} ".join(self._operand(one, sign) for one in operands)
            case ast.Compare(item, [ast.In() | ast.NotIn() as test], [items]):
                return f"{'!' if isinstance(test, ast.NotIn) else ''}{grouped(code(items))}.includes({code(item)})"
            case ast.Compare(left, orders, others):
                sides = [self._operand(one, "+") for one in (left, *others)]
                return " && ".join(
                    f"{sides[at]} {_OPERATORS[type(order)]} {sides[at + 1]}" for at, order in enumerate(orders)
                )
            case ast.IfExp(test, body, otherwise):
                return f"{self._operand(test, '||')} ? {code(body)} : {code(otherwise)}"
            case ast.Call(function, arguments, []):
                return self._call(function, list(map(code, arguments)))
        raise _Untranslatable

    def _call(self, function: ast.expr, arguments: list[str]) -> str:
        known = translations("", function.id, arguments) if isinstance(function, ast.Name) else []
        if isinstance(function, ast.Attribute) and ast.unparse(function.value) != "self":
            known = translations(grouped(self._code(function.value)), function.attr, arguments)
        return known[0] if known else f"{self._code(function)}({', '.join(arguments)})"
