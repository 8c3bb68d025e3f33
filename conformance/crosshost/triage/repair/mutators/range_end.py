"""Python's `range()` reads its end once, and a JavaScript loop at every turn. Keeps the end in a variable."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import field, text_of
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site


@mutator(Stage.EVERYWHERE, respells=True)
def range_end(node: Node, site: Site) -> Iterator[Edit]:
    start, test = field(node, "initializer"), field(node, "condition")
    end = test and field(test, "right")
    if not (start and end and start.type.endswith("declaration")) or end.type == "number" or "end" in site.variables:
        return
    declared = f"{text_of(start).removesuffix(';')}, end = {text_of(end)};"
    yield Edit.of(site.script, [(start, declared), (end, "end")])
