"""Rewrites the reference's modules to note the branches that they take. toolchain/probes/branches.py is its twin."""

import ast
import builtins
import operator
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import CodeType
from typing import Any

from crosshost.suite.branch import Branch, Survey
from crosshost.worker.subjects.subject import Subject
from crosshost.worker.tracing.reach import FunctionNode, Reach

_ORDERINGS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
# To ask whether two of these are equal runs none of the user's code.
_PLAIN = frozenset((int, bool, float, str, bytes, Decimal, date, datetime, time, timedelta))
_NOTER = "__crosshost_branches__"


class BranchNoter:
    def __init__(self) -> None:
        self.branches: dict[str, Branch] = {}
        # The modules as they were written, and their functions by the key of the entering branch.
        self._trees: dict[str, ast.Module] = {}
        self._functions: dict[str, FunctionNode] = {}
        self._unmeasured: set[str] = set()
        # For each branch that the current case took, the first step at which it did.
        self.taken: dict[str, int] = {}
        self.step = 0
        vars(builtins)[_NOTER] = self

    def compile(self, source: bytes, file: str) -> CodeType:
        written, tree = ast.parse(source, file), ast.parse(source, file)
        self._trees[file] = written
        pairs = zip(ast.walk(tree), ast.walk(written), strict=True)
        originals = {node: original for node, original in pairs if isinstance(original, FunctionNode)}
        rewriter = _Rewriter(file, self.branches)
        try:
            return compile(ast.fix_missing_locations(rewriter.visit(tree)), file, "exec", dont_inherit=True)
        except Exception:
            # The importer loads the file as it is written.
            self._unmeasured.add(file)
            raise
        finally:
            self._functions |= {key: originals[node] for key, node in rewriter.entries.items()}

    def survey(self, subject: Subject, reached: Iterable[str]) -> Survey:
        reach = Reach(self._trees, self._functions, self.branches)
        names = (operation.name for operation in subject.interface.operations)
        module = subject.reference.target.partition(":")[0]
        reach.search(module, subject.target, names, self._functions.keys() & reached)
        branches = {key: branch for key, branch in self.branches.items() if branch.function in reach.functions}
        # A file that can't be measured is never reached, so that the figure is not 100%.
        branches |= {file: Branch(file, 1, file) for file in self._unmeasured & reach.files}
        return Survey(branches, tuple(reach.files))

    def begin_step(self, step: int) -> None:
        self.step, self.taken = step, self.taken if step else {}

    @property
    def notes(self) -> object:
        return self.taken

    def hit(self, key: str) -> None:
        self.taken.setdefault(key, self.step)

    def compare(self, key: str, left: Any, name: str, right: Any) -> Any:
        result = getattr(operator, name)(left, right)
        if type(left) in _PLAIN and type(right) in _PLAIN and left == right:
            self.taken.setdefault(key, self.step)
        return result


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str, branches: dict[str, Branch]):
        self._file, self._branches, self._count, self._function = file, branches, 0, ""
        self.entries: dict[str, ast.AST] = {}

    def _key(self, at: Any, *, enters: bool = False, counts: bool = True) -> ast.expr:
        self._count += 1
        key = f"{self._count} {self._file}"
        if enters:
            self._function, self.entries[key] = key, at
        self._branches[key] = Branch(self._file, at.lineno, self._function, counts)
        return ast.Constant(key)

    def _call(self, method: str, at: ast.AST, *arguments: ast.expr) -> ast.expr:
        function = ast.Attribute(ast.Name(_NOTER, ast.Load()), method, ast.Load())
        return ast.copy_location(ast.Call(function, list(arguments), []), at)

    def _note(self, body: list[ast.stmt], key: ast.expr) -> None:
        is_docstring = isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant)
        body.insert(is_docstring, ast.copy_location(ast.Expr(self._call("hit", body[0], key)), body[0]))

    def _noted(self, value: ast.expr, key: ast.expr) -> ast.expr:
        """`hit(key) or value`, which is the value, since `hit` returns None."""
        return ast.copy_location(ast.BoolOp(ast.Or(), [self._call("hit", value, key), value]), value)

    def _tested(self, test: ast.expr, yes: ast.AST, no: ast.AST) -> ast.expr:
        """The test stays a condition, so Python asks each operand for its truth as often as before."""
        arms = (self._noted(ast.Constant(holds), self._key(arm)) for holds, arm in ((True, yes), (False, no)))
        return ast.copy_location(ast.IfExp(test, *arms), test)

    def _visit_function(self, node: FunctionNode) -> None:
        # Defaults and decorators run in the code around the function.
        self.visit(node.args)
        if not isinstance(node, ast.Lambda):
            node.decorator_list = list(map(self.visit, node.decorator_list))
        outer, key = self._function, self._key(node, enters=True)
        if isinstance(node, ast.Lambda):
            node.body = self._noted(self.visit(node.body), key)
        else:
            node.body = list(map(self.visit, node.body))
            self._note(node.body, key)
        self._function = outer

    def visit(self, node: ast.AST) -> Any:
        # A hint may be kept as its text, so it stays as it is.
        if isinstance(node, ast.arg):
            return node
        if isinstance(node, ast.AnnAssign):
            node.value = node.value and self.visit(node.value)
            return node
        if isinstance(node, FunctionNode):
            self._visit_function(node)
            return node
        self.generic_visit(node)
        if not self._function:
            return node
        match node:
            case ast.If() | ast.While() | ast.IfExp() if not isinstance(node.test, ast.Constant):
                arms = (arm[0] if isinstance(arm, list) else arm for arm in (node.body, node.orelse or node))
                node.test = self._tested(node.test, *arms)
            case ast.comprehension():
                # A filter that has run shows that the loop has.
                filters = [self._tested(test, test, test) for test in node.ifs]
                node.ifs = filters or [self._noted(ast.Constant(True), self._key(node.target))]
            case ast.For() | ast.AsyncFor():
                self._note(node.body, self._key(node.body[0]))
                if node.orelse or any(isinstance(inner, ast.Return) for inner in ast.walk(node)):
                    node.orelse = node.orelse or [ast.copy_location(ast.Pass(), node)]
                    self._note(node.orelse, self._key(node.orelse[0]))
            case ast.Try() | ast.TryStar() if node.orelse:
                self._note(node.orelse, self._key(node.orelse[0]))
            case ast.match_case(guard=ast.expr() as guard):
                node.guard = self._tested(guard, node.body[0], guard)
            case ast.ExceptHandler() | ast.match_case():
                self._note(node.body, self._key(node.body[0]))
            case ast.BoolOp():
                node.values[1:] = [self._noted(value, self._key(value)) for value in node.values[1:]]
            case ast.Compare(left, [order], [right]) if type(order) in _ORDERINGS:
                name = ast.Constant(_ORDERINGS[type(order)])
                return self._call("compare", node, self._key(node, counts=False), left, name, right)
            case ast.Compare():
                node.comparators[1:] = [self._noted(value, self._key(value)) for value in node.comparators[1:]]
        return node
