"""The calls in a reference that no switch can change, so that `mutate` can say what it didn't try."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from pathlib import Path

from crosshost.causes import WAYS_OF_SHAPE
from crosshost.findings import Mutant

# What these do is tried by leaving their statement out.
_PLAIN = frozenset(name for owner in (builtins, list, dict, set) for name in dir(owner))
_SWITCHED = frozenset(shape.strip(".()") for shape in WAYS_OF_SHAPE if shape.endswith("()"))
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def untried_calls(root: Path, files: Iterable[str]) -> Iterator[Mutant]:
    """Those of libraries. The project's own functions are switched from within."""
    trees = {file: ast.parse((root / file).read_bytes()) for file in sorted(files)}
    own = {node.name for tree in trees.values() for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)}
    for file, tree in trees.items():
        bodies = (part for node in ast.walk(tree) if isinstance(node, _FUNCTIONS) for part in node.body)
        calls = {node for part in bodies for node in ast.walk(part) if isinstance(node, ast.Call)}
        for line, name in sorted({(call.lineno, _name(call.func)) for call in calls}):
            if name[:1].islower() and name not in (*own, *_PLAIN, *_SWITCHED, "cls"):
                yield Mutant("untried", f"{file}:{line}", f"{name}()")


def _name(function: ast.expr) -> str:
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))
