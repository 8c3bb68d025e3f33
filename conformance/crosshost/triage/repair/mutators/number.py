"""A whole number that is off by one: `3` becomes `4` and `2`."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import text_of
from crosshost.toolchain.probes.constants import number_in
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site


@mutator(Stage.EVERYWHERE, Stage.DEFINITIONS)
def number(node: Node, site: Site) -> Iterator[str]:
    if node.type == "number" and node.is_named and type(value := number_in(text_of(node))) is int:
        # `+ 0` and `-0` are left to the mutator that takes a term away.
        least = 1 if node.prev_sibling and node.prev_sibling.type in ("+", "-") else 0
        yield from (str(other) for other in (value + 1, value - 1) if other >= least)
