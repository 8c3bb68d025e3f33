"""A call of Python's own function or method that was carried over as it stood: `len(x)` becomes `x.length`."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import Call, field, grouped, shape_of
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.python_builtins import translations
from crosshost.triage.repair.site import Site


@mutator(Stage.EVERYWHERE, respells=True)
def python_call(node: Node, site: Site) -> Iterator[str]:
    if isinstance(call := shape_of(node), Call):
        yield from translations(call.owner, call.name, call.arguments)
    if node.type.endswith("expression"):
        yield _in_javascript(node)


def _in_javascript(node: Node) -> str:
    """The node's text with all Python's own functions in it translated at once, since one left over would throw."""
    text, position = "", node.start_byte
    source = node.text or b""
    for child in node.children:
        text += source[position - node.start_byte : child.start_byte - node.start_byte].decode() + _in_javascript(child)
        position = child.end_byte
    match shape_of(node):
        case Call("", name, _) if listed := field(node, "arguments"):
            return next(iter(translations("", name, list(map(_in_javascript, listed.named_children)))), text)
        case Call(owner, name, []) if name.startswith("is"):
            return next(map(grouped, translations(owner, name, [])), text)
    return text + source[position - node.start_byte :].decode()
