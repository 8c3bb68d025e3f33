"""Small edits of the reference's source: a part left out, or a slip such as `<=` for `<`."""

import ast
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from crosshost.suite.statement import Statement
from crosshost.words import shortened

HOLE = "CROSSHOSTHOLE"
_SHOWN_CODE = 80
_DROPPABLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete, ast.Raise, ast.Break, ast.Continue, ast.If, ast.For)
# Types are no logic, and an exception's message is never compared.
_NO_LOGIC = ("annotation", "returns", "decorator_list", "exc", "msg", "body", "orelse")
_CONFUSED: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
}


class ReferenceEdit(NamedTuple):
    statement: Statement
    start: int
    end: int
    text: str
    # What it does, if it only takes code away: "without `x += 1`".
    words: str = ""
    # The code that it takes from around a value, such as `max(x, 0)`, with HOLE for the value.
    frame: str = ""

    @property
    def is_whole(self) -> bool:
        return self.text == "pass"

    def applied(self, source: bytes) -> bytes:
        return source[: self.start] + self.text.encode() + source[self.end :]


def _source_of(file: str) -> bytes:
    return Path(file).read_bytes().removeprefix(BOM_UTF8)


def overlay_of(edits: Iterable[ReferenceEdit]) -> dict[str, bytes]:
    """The new text of each file that these edits change. They must not overlap."""
    texts: dict[str, bytes] = {}
    for edit in sorted(edits, key=lambda edit: -edit.start):
        file = edit.statement.file
        texts[file] = edit.applied(texts.get(file) or _source_of(file))
    return texts


def _quoted(code: str) -> str:
    return f"`{shortened(code, _SHOWN_CODE)}`"


def _with(node: Any, **fields: object) -> ast.AST:
    other: ast.AST = copy(node)
    vars(other).update(fields)
    return other


def _each_left_out(node: ast.AST, name: str) -> Iterator[tuple[ast.AST, ast.AST]]:
    parts = getattr(node, name)
    return ((_with(node, **{name: [*parts[:at], *parts[at + 1 :]]}), part) for at, part in enumerate(parts))


def _shorter(node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """What is left of an expression without one part, and that part."""
    match node:
        case ast.BoolOp():
            yield from _each_left_out(node, "values")
        case ast.List(ctx=ast.Load()) | ast.Tuple(ctx=ast.Load()) | ast.Set():
            yield from _each_left_out(node, "elts")
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
            yield from ((left, node), (right, node))
        case ast.UnaryOp(_, inner) | ast.Subscript(inner, ast.Slice(), ast.Load()):
            yield inner, node
        case ast.Compare(left, [_, _] as orders, [middle, right]):
            yield from (
                (ast.Compare(left, orders[:1], [middle]), node),
                (ast.Compare(middle, orders[1:], [right]), node),
            )
        case ast.FormattedValue(format_spec=spec) if spec:
            yield _with(node, format_spec=None), node
        case ast.Call(function, arguments, _):
            owners = [function.value] if isinstance(function, ast.Attribute) else []
            yield from ((inner, node) for inner in (*owners, *arguments) if not isinstance(inner, ast.Starred))
            yield from _each_left_out(node, "keywords")
            if owners and arguments and ast.unparse(function).endswith(".pop"):
                yield ast.Call(ast.Attribute(owners[0], "get"), arguments, []), node
            if ast.unparse(function) in ("set", "dict.fromkeys") and len(arguments) == 1:
                yield ast.Call(ast.Name("list"), arguments, []), node
        case ast.ListComp(generators=[loop]) | ast.GeneratorExp(generators=[loop]) | ast.DictComp(generators=[loop]):
            yield from ((_with(node, generators=[rest]), test) for rest, test in _each_left_out(loop, "ifs"))


def _mistaken(node: ast.AST, fields: Sequence[str]) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(_, [order], _):
            yield from (_with(node, ops=[other()]) for other in _CONFUSED.get(type(order), ()))
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + step) for step in (1, -1))
        case ast.Attribute(_, name, ast.Load()) if name in fields:
            yield from (_with(node, attr=other) for other in fields if other != name)


def _logic_in(node: ast.AST) -> Iterator[ast.AST]:
    is_statement = isinstance(node, ast.stmt)
    for name, value in ast.iter_fields(node):
        for child in (
            (value if isinstance(value, list) else [value]) if not (is_statement and name in _NO_LOGIC) else ()
        ):
            if isinstance(child, ast.AST):
                yield child
                yield from _logic_in(child)


class _File:
    def __init__(self, source: bytes):
        self._starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]
        tree = ast.parse(source)
        self._statements = {node.lineno: node for node in reversed(list(ast.walk(tree))) if isinstance(node, ast.stmt)}
        self._fields = list(dict.fromkeys(re.findall(r"(?<=\.)[a-z_]\w*\b(?!\()", ast.unparse(tree))))

    def _span(self, node: Any) -> tuple[int, int]:
        return self._starts[node.lineno - 1] + node.col_offset, self._starts[node.end_lineno - 1] + node.end_col_offset

    def omissions(self, statement: Statement) -> Iterator[ReferenceEdit]:
        if (node := self._statements.get(statement.line)) is None:
            return
        if statement.function and isinstance(node, _DROPPABLE):
            yield ReferenceEdit(
                statement, *self._span(node), "pass", f"without {_quoted(statement.code.removesuffix(':'))}"
            )
        for part in _logic_in(node):
            for rest, gone in _shorter(part):
                words = f"with {_quoted(ast.unparse(rest))} for" if gone is part else "without"
                frame = ast.unparse(_swapped(part, rest, ast.Name(HOLE)))
                edit = self._replaced(statement, node, part, rest)
                yield edit._replace(words=f"{words} {_quoted(ast.unparse(gone))}", frame=frame if HOLE in frame else "")

    def slips(self, statement: Statement) -> Iterator[ReferenceEdit]:
        if (node := self._statements.get(statement.line)) is None:
            return
        if isinstance(node, ast.AugAssign):
            yield ReferenceEdit(statement, *self._span(node), f"{ast.unparse(node.target)} = {ast.unparse(node.value)}")
        for part in _logic_in(node):
            yield from (self._replaced(statement, node, part, other) for other in _mistaken(part, self._fields))

    def _replaced(self, statement: Statement, node: ast.stmt, part: ast.AST, other: ast.AST) -> ReferenceEdit:
        # Before Python 3.12, the nodes inside an f-string don't know their columns. So the outermost is written anew.
        outer = next((one for one in _logic_in(node) if isinstance(one, ast.JoinedStr) and part in ast.walk(one)), part)
        return ReferenceEdit(statement, *self._span(outer), f"({ast.unparse(_swapped(outer, part, other))})")


def _swapped(node: Any, part: ast.AST, other: ast.AST) -> Any:
    if isinstance(node, list):
        return [_swapped(one, part, other) for one in node]
    if node is part or not isinstance(node, ast.AST):
        return other if node is part else node
    return _with(node, **{name: _swapped(value, part, other) for name, value in ast.iter_fields(node)})


def reference_edits(statements: Iterable[Statement]) -> Iterator[ReferenceEdit]:
    """Those that leave something out come first."""
    statements = [statement for statement in statements if statement.kind != "entry"]
    files = {}
    for file in {statement.file for statement in statements}:
        # The reference may run on a newer Python than this one.
        with suppress(SyntaxError, RecursionError):
            files[file] = _File(_source_of(file))
    for make in (_File.omissions, _File.slips):
        for statement in statements:
            if statement.file in files:
                yield from make(files[statement.file], statement)
