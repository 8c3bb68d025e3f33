"""A wrong number in a table or a constant, which Python may keep under other names and in another shape."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from tree_sitter import Node

from crosshost.causes.shapes import field, text_of
from crosshost.suite.statement import Statement
from crosshost.suite.tokens import tokens_of
from crosshost.toolchain.probes.constants import number_in
from crosshost.toolchain.probes.syntax import walk
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.literals import NUMBER_IN_PYTHON
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site

# Each edit of a table needs a bundle of its own.
_MOST = 3


@mutator(Stage.DEFINITIONS)
def table_number(node: Node, site: Site) -> Iterator[Edit]:
    """Offers each number of Python's that stands under more of the same words than the port's own number does."""
    if node != site.node or not (ours := _numbers(site.nodes)):
        return
    theirs = list(_in_python(site.reference))
    lacking = Counter(float(text) for text, *_ in theirs)
    lacking.subtract(_numbers(walk(site.script.root)).values())
    ranked: list[tuple[tuple[float, ...], Node, str, Statement]] = []
    for one, own in ours.items():
        words = _named_in_port(one)
        borne_out = max((len(words & other) for text, other, _ in theirs if float(text) == own), default=-1)
        for text, other, statement in theirs:
            shared, is_lacking = len(words & other), lacking[float(text)] > 0
            if shared > borne_out and (shared > 1 or is_lacking):
                distance = abs(math.log1p(float(text)) - math.log1p(own))
                ranked.append(((-shared, not is_lacking, distance), one, text, statement))
    for _, one, text, statement in sorted(ranked, key=lambda option: option[0])[:_MOST]:
        yield from site.replacing(one, text, source=statement)


def _words(names: Iterable[str]) -> set[str]:
    return {word.removesuffix("s") for word in tokens_of(" ".join(names), split_names=True) if word.isalpha()}


def _numbers(nodes: Iterable[Node]) -> dict[Node, float]:
    found = {node: number_in(text_of(node)) for node in nodes if node.type == "number" and node.is_named}
    return {node: number for node, number in found.items() if number is not None}


def _named_in_port(node: Node) -> set[str]:
    """The keys and the variable under which it stands, and the texts in its row of a table."""
    at = node.parent
    row = at.parent if at and at.type == "pair" else at
    cells = [field(one, "value") or one for one in row.named_children] if row else []
    names = [text_of(cell) for cell in cells if cell.type == "string"]
    while at:
        if at.type != "class_declaration":
            names += [text_of(field(at, "key")), text_of(field(at, "name"))]
        at = at.parent
    return _words(names)


def _in_python(statements: Sequence[Statement]) -> Iterator[tuple[str, set[str], Statement]]:
    """Each number, with the words of the last name before it and of the constant that holds it."""
    for statement in statements:
        for found in NUMBER_IN_PYTHON.finditer(statement.code):
            before = re.findall(r"[^\W\d]\w*", statement.code[: found.start()])[-1:]
            yield found[0], _words([*before, *(() if statement.function else statement.assigned)]), statement
