"""A promise that is used where Python has the value: `isEven(n)` becomes `await isEven(n)`."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import enclosing_function, text_of
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site


@mutator(Stage.EVERYWHERE, respells=True)
def missing_await(node: Node, site: Site) -> Iterator[str]:
    if node.type != "call_expression" or (node.parent and node.parent.type == "await_expression"):
        return
    function = enclosing_function(node)
    if function and any(child.type == "async" for child in function.children):
        yield f"await {text_of(node)}"
