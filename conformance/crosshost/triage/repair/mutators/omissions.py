"""A part that the reference has and the port forgot: a bound, a remainder, a condition."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tree_sitter import Node

from crosshost.suite.statement import Statement
from crosshost.toolchain.probes.syntax import condition_of, text_of
from crosshost.triage.repair.gaps import is_in_a_block
from crosshost.triage.repair.mutators.shapes import grouped
from crosshost.triage.repair.mutators.translation import Compound, Translator

_TEXTS = re.compile(r'"(?:[^"\\]|\\.)*"')
_VARIABLES = re.compile(r"(?<![\w.$#])(?!null\b|true\b|false\b)[a-z_$][\w$]*\b(?!\()")


def lacking(function: str, translator: Translator, statements: Sequence[Statement]) -> list[Compound]:
    """The expressions of these statements that the port's function has the variables for, and doesn't have."""
    words = set(re.findall(r"[\w$]+", function))
    found = (compound for statement in statements for compound in translator.compounds(statement.code))
    return [
        compound
        for compound in dict.fromkeys(found)
        if compound.code not in function and words.issuperset(_VARIABLES.findall(_TEXTS.sub("", compound.code)))
    ]


def around_operands(nodes: Iterable[Node], compounds: Sequence[Compound]) -> Iterator[tuple[Node, str]]:
    """`earlier` becomes `Math.min(earlier, 3)`, if the reference has that."""
    for node in nodes:
        yield from ((node, one.code) for one in compounds if text_of(node) in one.operands)


def with_conditions(statement: Node, compounds: Sequence[Compound]) -> Iterator[tuple[Node, str]]:
    """A statement that runs only under one of the reference's conditions, or a test that has it too."""
    tests = (code for one in compounds if one.is_a_test for code in (one.code, f"!({one.code})"))
    for test in tests:
        if statement.type == "if_statement" and (own := condition_of(statement)):
            yield from ((own, f"{grouped(text_of(own))} {logic} {test}") for logic in ("&&", "||"))
        elif statement.type == "expression_statement" and is_in_a_block(statement):
            yield statement, f"if ({test}) {text_of(statement)}"
