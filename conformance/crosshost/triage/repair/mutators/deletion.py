"""A statement left out. This never has a reason, but it shows a line that does harm."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.toolchain.probes.syntax import line_of
from crosshost.triage.repair.edit import Change, Edit
from crosshost.triage.repair.gaps import is_in_a_block
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site

_OPTIONAL = ("expression_statement", "if_statement", "break_statement", "continue_statement")


@mutator(Stage.NEARBY)
def deletion(node: Node, site: Site) -> Iterator[Edit]:
    if node == site.node and node.type in _OPTIONAL and is_in_a_block(node):
        yield Edit(site.script, (Change(node.start_byte, node.end_byte, ""),), (line_of(node),))
