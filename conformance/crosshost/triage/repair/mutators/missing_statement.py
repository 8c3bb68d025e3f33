"""A Python statement that the port lacks, translated, after this statement or at the start of its body."""

from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from crosshost.causes.shapes import field
from crosshost.toolchain.probes.syntax import BLOCKS
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.gaps import gaps_in
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site


@mutator(Stage.EVERYWHERE)
def missing_statement(node: Node, site: Site) -> Iterator[Edit]:
    if node != site.node or not site.unported:
        return
    blocks = (node.parent, field(node, "body") or field(node, "consequence"))
    gaps = [
        gap
        for block in blocks
        if block and block.type in BLOCKS
        for gap in gaps_in(site.script, block)
        if gap.after == node or (block != node.parent and not gap.after.is_named)
    ]
    for python in site.unported:
        if (code := site.translator.statement(python.code)) and not site.clashes(code):
            yield from (replace(gap.filled(code), model=python) for gap in gaps)
