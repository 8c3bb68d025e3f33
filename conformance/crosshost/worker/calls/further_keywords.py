"""Whether a function's `**kwargs` are keywords, which `names` renames, or data, whose keys stay as they are."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from typing import Any


def holds_keywords(function: Callable[..., Any], parameter: str) -> bool:
    """Whether the function hands them on, as in `super().__init__(**kwargs)`, or picks one by its name.

    One that only goes through them, as `for name, value in attributes.items()`, treats them as a dict.
    """
    code = function.__init__ if isinstance(function, type) else function  # type: ignore[misc]
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(code)))
    except (OSError, TypeError, SyntaxError):
        return True
    return any(_uses_as_keywords(node, parameter) for node in ast.walk(tree))


def _uses_as_keywords(node: ast.AST, parameter: str) -> bool:
    match node:
        case ast.Subscript(ast.Name(name), ast.Constant()) | ast.Compare(ast.Constant(), _, [ast.Name(name)]):
            return name == parameter
        case ast.Call(ast.Attribute(ast.Name(name), "get" | "pop" | "setdefault"), [ast.Constant(), *_]):
            return name == parameter
        case ast.Call(ast.Attribute(_, "format" | "substitute" | "update") | ast.Name("dict")):
            return False
        case ast.Call(keywords=keywords):
            return any(one.arg is None and ast.unparse(one.value) == parameter for one in keywords)
        case ast.arg(name, ast.Subscript(annotation)):
            return name == parameter and ast.unparse(annotation).endswith("Unpack")
    return False
