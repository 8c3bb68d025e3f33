"""The numbers, texts and truth values that a statement spells out, in a form that both languages share."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from crosshost.causes.shapes import text_of

NUMBER_IN_PYTHON = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?:e-?\d+)?\b")
_IN_PYTHON = {
    "number": NUMBER_IN_PYTHON,
    "string": re.compile(r"'((?:[^'\"\\]|\\.)*)'"),
    "boolean": re.compile(r"\b(?:True|False)\b"),
}


class Literal(NamedTuple):
    kind: str
    text: str


def literals_in_python(code: str) -> list[Literal]:
    found = ((kind, text) for kind, pattern in _IN_PYTHON.items() for text in pattern.findall(code))
    return [Literal(kind, text.lower() if kind == "boolean" else text) for kind, text in found]


def literal_of(node: Node) -> Literal | None:
    match node.type if node.is_named else None:
        case "number":
            return Literal("number", text_of(node).replace("_", ""))
        case "string":
            return Literal("string", text_of(node)[1:-1])
        case "true" | "false":
            return Literal("boolean", node.type)
    return None


def with_literals(nodes: Iterable[Node], literals: Collection[Literal]) -> Iterator[tuple[Node, str]]:
    """Each of the literals, for each node of its kind."""
    for node in nodes:
        if own := literal_of(node):
            quote = text_of(node)[0] if own.kind == "string" else ""
            yield from ((node, f"{quote}{text}{quote}") for kind, text in literals if kind == own.kind)
