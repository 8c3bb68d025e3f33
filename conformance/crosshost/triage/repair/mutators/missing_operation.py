"""An operation that Python has around a value and the port forgot: `debt` becomes `Math.max(debt, 0)`."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import grouped, text_of
from crosshost.mutation.of_reference import HOLE
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site, is_a_value


@mutator(Stage.NEARBY)
def missing_operation(node: Node, site: Site) -> Iterator[Edit]:
    if not node.type.endswith(("expression", "identifier")) or not is_a_value(node):
        return
    text = text_of(node)
    for compound, python in site.lacking:
        if text in compound.operands:
            yield from site.replacing(node, compound.code, source=python)
    for wrapper in site.wrappers:
        for code in site.translator.values(wrapper)[:1]:
            if HOLE in code:
                is_an_argument = re.search(rf"(\(|, ){HOLE}[,)]", code)
                yield from site.replacing(node, code.replace(HOLE, text if is_an_argument else grouped(text)))
