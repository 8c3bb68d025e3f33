"""Python declares nothing and has no constants. Adds the `let` that a name lacks, or makes a `const` a `let`."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import field, text_of
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site


@mutator(Stage.EVERYWHERE, respells=True)
def declaration(node: Node, site: Site) -> Iterator[Edit]:
    if node != site.node:
        return
    assigned = site.entry.statement.assigned
    for keyword in dict.fromkeys(site.keywords[name] for name in assigned if name in site.keywords):
        if keyword.type == "const" and keyword.parent != node:
            yield Edit.of(site.script, [(keyword, "let")])
    if (target := _undeclared_target(node)) and not site.clashes(f"let {text_of(target)} = "):
        yield Edit.of(site.script, [(target, f"let {text_of(target)}")])


def _undeclared_target(node: Node) -> Node | None:
    """The `x` of `x = 1`, of `for (x = 0; ...)` or of `for (x of xs)`."""
    if node.type == "for_in_statement":
        target = None if field(node, "kind") else field(node, "left")
    else:
        head = node.named_children[0] if node.type == "expression_statement" else field(node, "initializer")
        target = field(head, "left") if head and head.type == "assignment_expression" else None
    return target if target and target.type in ("identifier", "array_pattern") else None
