"""An array that Python fills and the port leaves empty: `Array(n)` becomes `Array(n).fill(0)`."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import Call, field, shape_of, text_of
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site


@mutator(Stage.EVERYWHERE)
def unfilled_array(node: Node, site: Site) -> Iterator[str]:
    match shape_of(node):
        case Call("new" | "", "Array", [_]) if not (node.parent and text_of(field(node.parent, "property")) == "fill"):
            yield from (f"{text_of(node)}.fill({value})" for value in ("0", "false", "true", "1", "-1"))
