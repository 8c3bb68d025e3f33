"""A wrong number in a table or a constant, which the reference may keep under other names and in another shape."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tree_sitter import Node

from crosshost.suite.statement import Statement
from crosshost.toolchain.probes.constants import number_in
from crosshost.toolchain.probes.statements import PortStatement
from crosshost.toolchain.probes.syntax import field, text_of, walk
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.mutators.literals import NUMBER_IN_PYTHON


def _words(names: Iterable[str]) -> set[str]:
    words = (word for name in names for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))
    return {word.lower().removesuffix("s") for word in words}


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
        names += [text_of(field(at, "key")), text_of(field(at, "name")) * (at.type != "class_declaration")]
        at = at.parent
    return _words(names)


def _in_python(statements: Sequence[Statement]) -> Iterator[tuple[str, set[str]]]:
    """Each number, with the words of the last name before it and of the constant that holds it."""
    for statement in statements:
        for found in NUMBER_IN_PYTHON.finditer(statement.code):
            before = re.findall(r"[^\W\d]\w*", statement.code[: found.start()])[-1:]
            yield found[0], _words([*before, *(() if statement.function else statement.assigned)])


def mistyped_numbers(givers: Sequence[PortStatement], reference: Sequence[Statement]) -> Iterator[Edit]:
    """The reference's numbers for those of these statements that it doesn't bear out, the likeliest first."""
    theirs = list(_in_python(reference))
    ours = (walk(script.root) for script in dict.fromkeys(giver.script for giver in givers))
    lacking = Counter(float(text) for text, _ in theirs)
    lacking.subtract(number for nodes in ours for number in _numbers(nodes).values())
    ranked: list[tuple[tuple[float, ...], Edit]] = []
    for giver in givers:
        for node, own in _numbers(giver.own_nodes).items():
            words = _named_in_port(node)
            borne_out = max((len(words & other) for text, other in theirs if float(text) == own), default=-1)
            for text, other in theirs:
                shared, is_lacking = len(words & other), lacking[float(text)] > 0
                if shared > borne_out and (shared > 1 or is_lacking):
                    distance = abs(math.log1p(float(text)) - math.log1p(own))
                    ranked.append(((-shared, not is_lacking, distance), Edit.of(giver.script, [(node, text)])))
    return (edit for _, edit in sorted(ranked, key=lambda pair: pair[0]))


def off_by_one(givers: Iterable[PortStatement]) -> Iterator[Edit]:
    """Of constants such as `const GRACE_DAYS = 2`, which the reference may not spell out at all. Small ones first."""
    found = [(number, node, giver.script) for giver in givers for node, number in _numbers(giver.own_nodes).items()]
    for number, node, script in sorted(found, key=lambda one: one[0]):
        if type(number) is int and node.parent and node.parent.type == "variable_declarator":
            edits = (Edit.of(script, [(node, str(number + step))]) for step in (-1, 1))
            yield from (replace(edit, is_a_guess=True) for edit in edits)
