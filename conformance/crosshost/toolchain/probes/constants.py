"""The constants in the port's source."""

from collections.abc import Iterable
from contextlib import suppress

from crosshost.causes.shapes import text_of
from crosshost.suite.constants import Constants
from crosshost.toolchain.probes.syntax import Script, walk


def constants_of(scripts: Iterable[Script]) -> Constants:
    literals: list[object] = []
    patterns = []
    for node in (node for script in scripts for node in walk(script.root)):
        if node.type == "string_fragment":
            literals.append(text_of(node))
        elif node.type == "regex_pattern":
            patterns.append(text_of(node))
        elif node.type == "number":
            literals.append(number_in(text_of(node)))
    return Constants.of(literals, patterns)


def number_in(text: str) -> float | None:
    with suppress(ValueError):
        return int(text.removesuffix("n"), 0)
    with suppress(ValueError):
        return float(text)
    return None
