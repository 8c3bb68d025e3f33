"""A step too many: `n + 1` becomes `n`, `!done` becomes `done`, and a copy becomes the original."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import Binary, Call, Other, bare, shape_of, text_of
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site


@mutator(Stage.NEARBY)
def unwrap(node: Node, site: Site) -> Iterator[str]:
    match shape_of(node):
        case Binary(left, _, right):
            yield from (bare(left), bare(right))
        case Call("" | "Math", _, arguments):
            yield from arguments
        case Call(owner, _, _) if (
            owner not in ("new", "this") and node.parent and node.parent.type != "expression_statement"
        ):
            yield owner
        case Other("unary_expression", text) if text[0] in "!-":
            yield text[1:]
        case Other("object" | "array", _) if [child.type for child in node.named_children] == ["spread_element"]:
            yield text_of(node.named_children[0]).removeprefix("...")
