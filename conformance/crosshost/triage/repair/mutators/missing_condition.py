"""A test that Python has and the port forgot, added to an `if` or put before a statement."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import condition_of, grouped, text_of
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.gaps import is_in_a_block
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site

# A function may lack many of the reference's tests. Those that ran last come first.
_MOST_TESTS = 5


@mutator(Stage.NEARBY)
def missing_condition(node: Node, site: Site) -> Iterator[Edit]:
    if node != site.node:
        return
    tests = [(compound.code, python) for compound, python in site.lacking if compound.is_a_test]
    for test, python in tests[:_MOST_TESTS]:
        if node.type == "if_statement" and (own := condition_of(node)):
            for logic in ("&&", "||"):
                yield from site.replacing(own, f"{grouped(text_of(own))} {logic} {test}")
        elif node.type == "expression_statement" and is_in_a_block(node):
            yield from site.replacing(node, f"if ({test}) {text_of(node)}", source=python)
