"""A known cause's rewrite, at every place in the function that it fits."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import shape_of
from crosshost.toolchain.probes.syntax import walk
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.mutators.cause_rewrite import all_at_once, rewrites_of
from crosshost.triage.repair.mutators.remedies import remedies_within_functions
from crosshost.triage.repair.site import Site, with_tokens


@mutator(Stage.NEARBY)
def repeated_cause(node: Node, site: Site) -> Iterator[Edit]:
    if node != site.node:
        return
    here = {one: shape_of(one) for one in site.nodes}
    if remedies := [remedy for remedy in remedies_within_functions(site.expected) if rewrites_of(here, remedy)]:
        shapes = {one: shape_of(one) for one in with_tokens(list(walk(site.function)))}
        for remedy in remedies:
            yield from all_at_once(rewrites_of(shapes, remedy), remedy, site)
