"""The names that a module imports only under `if TYPE_CHECKING:`, so that its annotations can be evaluated."""

import ast
import linecache
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any


def checker_import(name: str, module: Mapping[str, Any]) -> dict[str, Any]:
    """The name with its value, or nothing if it can't be imported. `module` is the globals, and stays as it is."""
    for statement in _imports(module.get("__file__") or "").get(name, ()):
        scope = {key: module.get(key) for key in ("__name__", "__package__")}
        # A stub-only package, such as _typeshed, exists for the type checker alone.
        with suppress(Exception):
            exec(statement, scope)
            return {name: scope[name]}
    return {}


@cache
def _imports(file: str) -> dict[str, list[str]]:
    """By the name that it binds, a statement that imports nothing else."""
    found: dict[str, list[str]] = {}
    with suppress(SyntaxError, ValueError):
        blocks = (node for node in ast.parse("".join(linecache.getlines(file))).body if isinstance(node, ast.If))
        guarded = (part for block in blocks if ast.unparse(block.test).endswith("TYPE_CHECKING") for part in block.body)
        for node in (node for part in guarded for node in ast.walk(part)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in list(node.names):
                    node.names = [alias]
                    found.setdefault(alias.asname or alias.name.partition(".")[0], []).append(ast.unparse(node))
    return found
