"""The constants in the reference's source."""

import ast
import inspect
import re
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType

from crosshost.suite.constants import Constants

_TAKE_PATTERNS = ("compile", "match", "fullmatch", "search", "sub", "split", "findall", "finditer")
_WORD = re.compile(r"\w{3,}")


def constants_of(modules: Iterable[ModuleType | None]) -> Constants:
    literals: list[object] = []
    patterns: list[str] = []
    sources: list[str] = []
    for module in filter(None, dict.fromkeys(modules)):
        with suppress(OSError, TypeError, SyntaxError):
            sources.append(inspect.getsource(module))
            for node in ast.walk(ast.parse(sources[-1])):
                match node:
                    case ast.Constant(value):
                        literals.append(value)
                    case ast.Call(ast.Attribute(ast.Name("re"), name), [ast.Constant(str(text)), *_]):
                        patterns += [text] if name in _TAKE_PATTERNS[1:] else []
        # Only the compiled ones show their flags, and how they were put together.
        classes = (member for member in vars(module).values() if inspect.isclass(member))
        for owner in (module, *(kind for kind in classes if kind.__module__ == module.__name__)):
            compiled = (member for member in vars(owner).values() if isinstance(member, re.Pattern))
            patterns += (
                "(?x)" * bool(one.flags & re.VERBOSE) + one.pattern for one in compiled if type(one.pattern) is str
            )
    # A compiled pattern may have been put together from a run-time value, such as a key from the environment.
    source = "\n".join([*sources, *(literal for literal in literals if type(literal) is str)])
    return Constants.of(literals, (one for one in patterns if all(word in source for word in _WORD.findall(one))))
