"""A small step that a value lacks: `n` becomes `n + 1`, `Math.floor(n)` or a copy, and a test is negated."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import Binary, Call, Member, Other, condition_of, field, grouped, shape_of, text_of
from crosshost.toolchain.probes.statements import is_assigned
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site

_COMPUTED = ("identifier", "member_expression", "binary_expression", "subscript_expression", "call_expression")


@mutator(Stage.NEARBY)
def wrap(node: Node, site: Site) -> Iterator[str]:
    text, parent = text_of(node), node.parent
    if not parent:
        return
    if parent.parent and node == condition_of(parent.parent):
        yield f"!{grouped(text)}"
    is_used = node in (field(parent, name) for name in ("index", "right", "value"))
    if node.type in _COMPUTED and (is_used or parent.type in ("arguments", "return_statement")):
        yield from (f"{text} + 1", f"{text} - 1", f"Math.floor({text})", f"Number({text})", f"Math.abs({text})")
        if node.type in ("identifier", "subscript_expression"):
            yield from (f"[...{text}]", f"{{ ...{text} }}")
    match shape_of(node):
        case Other("assignment_expression", _):
            target, value = (text_of(field(node, side)) for side in ("left", "right"))
            yield from (f"{target} = Math.{name}({target}, {value})" for name in ("max", "min"))
        case Member(items, "length") if not is_assigned(node):
            yield f"new Set({items}).size"
        case Call(_, "String" | "toString", _):
            yield f'{text}.padStart(2, "0")'
        case Binary(left, "??" | "||" as operator, _) if isinstance(
            inner := shape_of(field(node, "right") or node), Binary
        ):
            # `a ?? 0 + b` adds only to the default.
            yield f"({left} {operator} {inner.left}) {inner.operator} {inner.right}"
