"""How many axes a function's source takes an array to have: `grid[y, x]` and `rows, columns = grid.shape` need two."""

import ast
import inspect
from collections.abc import Callable
from textwrap import dedent
from typing import Any

# NumPy's functions and attributes that are only of use on a matrix.
_OF_MATRICES = ("T", "transpose", "trace", "diagonal", "det", "inv", "eig", "eigh", "eigvals", "cholesky", "fliplr")


def axes_used(function: Callable[..., Any], parameter: str) -> int:
    """At least 1, which is also the answer if the source can't be read."""
    try:
        tree = ast.parse(dedent(inspect.getsource(function.__init__ if isinstance(function, type) else function)))  # type: ignore[misc]
    except (OSError, TypeError, SyntaxError):
        return 1
    return max(_axes(node, parameter) for node in ast.walk(tree))


def _axes(node: ast.AST, parameter: str) -> int:
    match node:
        case ast.Subscript(ast.Name(name), ast.Tuple(indices)) if name == parameter:
            return max(sum(ast.unparse(index) not in ("None", "np.newaxis", "...") for index in indices), 1)
        case ast.Subscript(ast.Subscript(ast.Name(name), ast.Name() | ast.Constant()), _) if name == parameter:
            return 2
        case ast.Subscript(ast.Attribute(ast.Name(name), "shape"), ast.Constant(int(axis))) if name == parameter:
            return axis + 1
        case ast.Assign([ast.Tuple(sizes)], ast.Attribute(ast.Name(name), "shape")) if name == parameter:
            return len(sizes)
        case ast.Compare(ast.Attribute(ast.Name(name), "ndim"), [ast.NotEq() | ast.Eq()], [ast.Constant(int(axes))]):
            return max(axes, 1) if name == parameter else 1
        case ast.Attribute(ast.Name(name), attribute) if name == parameter and attribute in _OF_MATRICES:
            return 2
        case ast.Call(ast.Attribute(owner, attribute), arguments, keywords):
            if parameter in map(ast.unparse, [owner, *arguments[:1]]):
                named = (one.value for one in keywords if one.arg == "axis")
                axes_named = [
                    one.value + 1 for one in named if isinstance(one, ast.Constant) and type(one.value) is int
                ]
                return max(axes_named, default=2 if attribute in _OF_MATRICES else 1)
    return 1
