"""Rewrites the reference's functions to note each statement that they run, with the values that it meets."""

import ast
import builtins
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from types import CodeType
from typing import Any

from crosshost.suite.statement import END, MAX_EVENTS, OUTCOME, READ, START, STEP, Statement, StatementKind, plain_name
from crosshost.values.stored import Json
from crosshost.worker.tracing.sketch import UNKNOWN, sketch

_NOTER = "__crosshost_statements__"
_KINDS: dict[type, StatementKind] = {
    **dict.fromkeys((ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Delete), "simple"),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), "loop"),
    **dict.fromkeys((ast.Break, ast.Continue), "jump"),
    ast.If: "test",
    ast.Return: "return",
    ast.Raise: "raise",
}
_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class StatementNoter:
    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self.notes: list[Json] = []
        self._looking = False
        vars(builtins)[_NOTER] = self

    def compile(self, source: bytes, file: str) -> CodeType:
        try:
            tree = _Rewriter(file, self.statements).visit(ast.parse(source, file))
            return compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)
        except RecursionError:
            return compile(source, file, "exec", dont_inherit=True)

    def begin_step(self, step: int) -> None:
        self.notes = self.notes if step else []
        self._note(step, STEP, lambda: None)

    def _note(self, number: int, what: int, look: Callable[[], Json]) -> None:
        # Looking at a value may run a property, which is traced code too.
        if not self._looking and len(self.notes) < MAX_EVENTS:
            self._looking = True
            try:
                self.notes.append([number, what, look()])
            finally:
                self._looking = False

    def values(self, number: int, what: int, *getters: Callable[[], Any]) -> None:
        self._note(number, what, lambda: list(map(_sketch_of, getters)))

    def read(self, number: int, index: int, value: Any) -> Any:
        self._note(number, READ, lambda: [index, _sketch_of(lambda: value)])
        return value

    def target(self, number: int, index: int, getter: Callable[[], Any]) -> None:
        self._note(number, READ, lambda: [index, _sketch_of(getter)])

    def outcome(self, number: int, value: Any) -> Any:
        self._note(number, OUTCOME, lambda: _sketch_of(lambda: value))
        return value

    def test(self, number: int, value: Any) -> bool:
        return bool(self.outcome(number, bool(value)))


def _sketch_of(getter: Callable[[], Any]) -> Json:
    try:
        return sketch(getter())
    except Exception:
        return UNKNOWN


def _variable(node: ast.AST) -> str | None:
    match node:
        case ast.Attribute(ast.Name("self"), name):
            return f"self.{name}"
        case ast.Name(name) if name != "self":
            return name
    return None


def _mentioned(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    if name := _variable(node):
        yield name, node
        return
    inner = ast.walk(node) if isinstance(node, _OWN_SCOPES) else ()
    own = {one.id if isinstance(one, ast.Name) else one.arg for one in inner if _binds(one)}  # type: ignore[attr-defined]
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.Call) and child is node.func and _variable(child)):
            yield from (pair for pair in _mentioned(child) if pair[0] not in own)


def _binds(node: ast.AST) -> bool:
    return isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))


def _call(method: str, *arguments: ast.expr | int | bool) -> ast.expr:
    nodes = [one if isinstance(one, ast.expr) else ast.Constant(one) for one in arguments]
    return ast.Call(ast.Attribute(ast.Name(_NOTER, ast.Load()), method, ast.Load()), nodes, [])


def _getter(code: str) -> ast.expr:
    return ast.parse(f"lambda: {code}", mode="eval").body


class _Reads(ast.NodeTransformer):
    """Notes `a[i].b` as it is read, so that one behind a guard is not read too early."""

    def __init__(self, number: int):
        self._number = number
        self.paths: list[str] = []

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, (*_OWN_SCOPES, ast.JoinedStr)):
            return node
        if isinstance(node, ast.Call):
            node.args = list(map(self.visit, node.args))
            node.keywords = list(map(self.visit, node.keywords))
            return node
        is_path = isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Load)
        if not is_path or _variable(node):
            return self.generic_visit(node)
        assert isinstance(node, ast.expr)
        self.paths.append(ast.unparse(node))
        return ast.copy_location(_call("read", self._number, len(self.paths) - 1, node), node)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str, statements: list[Statement]):
        self._file, self._statements = file, statements
        self._function, self._depth = "", 0

    def _add(
        self, node: ast.stmt, kind: StatementKind, code: str, names: Sequence[str], assigned: Sequence[str]
    ) -> int:
        statement = Statement(self._file, node.lineno, self._function, kind, code, tuple(dict.fromkeys(names)))
        self._statements.append(statement._replace(assigned=tuple(assigned), depth=self._depth))
        return len(self._statements) - 1

    def _values(self, number: int, what: int) -> ast.expr:
        return _call("values", number, what, *map(_getter, self._statements[number].variables))

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            return self._scope(node)
        kind = _KINDS.get(type(node))
        is_inert = isinstance(node, ast.Expr | ast.AnnAssign) and (
            not node.value or isinstance(node, ast.Expr) & isinstance(node.value, ast.Constant)
        )
        if not self._function and isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            # A constant or a field's default. It is listed for its values, and not traced.
            names = [one.id for one in ast.walk(node) if isinstance(one, ast.Name) and _binds(one)]
            self._add(node, "simple", ast.unparse(node.value), (), names)
        if not self._function or not kind or is_inert:
            return node if isinstance(node, ast.expr) else self.generic_visit(node)
        assert isinstance(node, ast.stmt)
        return [ast.copy_location(new, node) if new is not node else node for new in self._traced(node, kind)]

    def _scope(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> ast.AST:
        outer = self._function, self._depth
        if isinstance(node, ast.ClassDef):
            self._function = ""
            self.generic_visit(node)
        else:
            self._function, self._depth = "constructor" if node.name == "__init__" else plain_name(node.name), 0
            names = [one.arg for one in ast.walk(node.args) if isinstance(one, ast.arg) and one.arg != "self"]
            defaults = map(ast.unparse, filter(None, (*node.args.defaults, *node.args.kw_defaults)))
            number = self._add(node, "entry", f"def {node.name}({', '.join((*names, *defaults))})", names, names)
            self.generic_visit(node)
            entry = ast.copy_location(ast.Expr(self._values(number, END)), node.body[0])
            node.body.insert(ast.get_docstring(node) is not None, entry)
        self._function, self._depth = outer
        return node

    def _traced(self, node: Any, kind: StatementKind) -> list[ast.stmt]:
        head = deepcopy(node) if kind in ("test", "loop") else node
        if head is not node:
            head.body, head.orelse = [ast.Pass()], []
        mentions = list(_mentioned(ast.Assign([node.target], node.value) if isinstance(head, ast.AnnAssign) else head))
        assigned = [name for name, at in mentions if isinstance(getattr(at, "ctx", None), ast.Store)]
        number = self._add(
            node, kind, ast.unparse(head).removesuffix("\n    pass"), [name for name, _ in mentions], assigned
        )
        reads, before = _Reads(number), [ast.Expr(self._values(number, START))]
        if (
            isinstance(node, ast.AugAssign)
            and not _variable(node.target)
            and "(" not in (path := ast.unparse(node.target))
        ):
            reads.paths.append(path)
            before.append(ast.Expr(_call("target", number, 0, _getter(path))))
        for field in ("value", "test", "iter"):
            if getattr(node, field, None):
                setattr(node, field, reads.visit(getattr(node, field)))
        self._statements[number] = self._statements[number]._replace(paths=tuple(reads.paths))
        after: list[ast.stmt] = [ast.Expr(self._values(number, END))]
        if kind in ("test", "loop"):
            self._depth += 1
            node.body = self._block(node.body)
            self._depth -= (is_elif := [type(one) for one in node.orelse] == [ast.If])
            node.orelse = self._block(node.orelse)
            self._depth -= not is_elif
        if kind == "test":
            node.test, after = _call("test", number, node.test), []
        elif kind == "loop":
            node.body[:0] = [ast.Expr(_call("outcome", number, True)), *after]
            after = [ast.Expr(_call("outcome", number, False))]
        elif kind == "return" and node.value:
            node.value = _call("outcome", number, node.value)
        return [*before, node, *after]

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        visited = (self.visit(statement) for statement in body)
        return [one for result in visited for one in (result if isinstance(result, list) else [result])]
