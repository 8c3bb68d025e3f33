"""The rewrite that a known cause has for the port: `a % b` becomes `mod(a, b)`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tree_sitter import Node

from crosshost.causes.shapes import Shape, fitted, shape_of
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.mutators.remedies import Remedy, remedies_within_functions
from crosshost.triage.repair.site import Site

# A rewrite that fits more places than this is unlikely to be right in them all.
_MOST_PLACES = 8


@mutator(Stage.EVERYWHERE)
def cause_rewrite(node: Node, site: Site) -> Iterator[Edit]:
    if node != site.node:
        return
    shapes = {one: shape_of(one) for one in site.nodes}
    for remedy in remedies_within_functions(site.expected):
        options = rewrites_of(shapes, remedy)
        edits = (edit for one, codes in options.items() for code in codes for edit in site.replacing(one, code))
        yield from (replace(edit, remedy=remedy) for edit in edits)
        yield from all_at_once(options, remedy, site)


def rewrites_of(shapes: Mapping[Node, Shape], remedy: Remedy) -> dict[Node, list[str]]:
    return {node: codes for node, shape in shapes.items() if (codes := list(remedy.rewrite(shape, node)))}


def all_at_once(options: Mapping[Node, list[str]], remedy: Remedy, site: Site) -> Iterator[Edit]:
    """One mistake is often made several times, and then no single edit helps."""
    if 1 < len(options) <= _MOST_PLACES:
        for codes in zip(*options.values(), strict=False):
            pairs = [(node, fitted(code, node)) for node, code in zip(options, codes, strict=True)]
            yield Edit.of(site.script, pairs, remedy)
