"""Python's syntax that means something else in JavaScript: `a < b < c` becomes `a < b && b < c`."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import Binary, Other, field, fitted, shape_of, text_of
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.literals import literal_of
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site

_ORDERINGS = ("<", "<=", ">", ">=")
_EQUALITIES = ("==", "===", "!=", "!==")


@mutator(Stage.EVERYWHERE, respells=True)
def python_syntax(node: Node, site: Site) -> Iterator[str | Edit]:
    yield from _respelled(node)
    if node == site.node:
        # With two such comparisons in one statement, neither edit helps alone.
        found = [(one, code) for one in site.nodes if one.type == "binary_expression" for code in _respelled(one)]
        if len(found) > 1:
            yield Edit.of(site.script, [(one, fitted(code, one)) for one, code in found])


def _respelled(node: Node) -> Iterator[str]:
    first, second, value = (field(node, name) for name in ("left", "right", "value"))
    match shape_of(node):
        case Binary(left, "*", count) if first and first.type == "array":
            yield f"Array({count}).fill({left[1:-1]})"
        case Binary(left, operator, right) if first and operator in (*_ORDERINGS, *_EQUALITIES):
            inner = shape_of(first)
            if isinstance(inner, Binary) and inner.operator in (_ORDERINGS if operator in _ORDERINGS else _EQUALITIES):
                yield f"{left} && {inner.right} {operator} {right}"
            # The grammar reads `0 < a < n` from the right, since `a<n` may begin a type's arguments.
            elif second and isinstance(rest := shape_of(second), Binary) and operator == "<" == rest.operator:
                yield f"{left} < {rest.left} && {right}"
        case Binary(left, "&" | "|" | "^" as operator, _) if second:
            # In Python these bind more tightly than a comparison.
            inner = shape_of(second)
            if isinstance(inner, Binary) and inner.operator in (*_ORDERINGS, *_EQUALITIES):
                yield f"({left} {operator} {inner.left}) {inner.operator} {inner.right}"
        case Other("sequence_expression", text):
            yield f"[{text}]"
        case Other("variable_declarator", _) if value and value.type == "assignment_expression":
            yield _each_declared(text_of(field(node, "name")), value)
        case Other("variable_declaration" | "lexical_declaration", _):
            # `let a, b = pair` unpacks nothing.
            declarators = [one for one in node.named_children if one.type == "variable_declarator"]
            values = [field(one, "value") for one in declarators]
            if len(values) > 1 and values[-1] and not any(values[:-1]):
                names = ", ".join(text_of(field(one, "name")) for one in declarators)
                yield f"{text_of(node.children[0])} [{names}] = {text_of(values[-1])};"


def _each_declared(first: str, value: Node) -> str:
    """`let a = b = 0` declares only `a`."""
    others = []
    while value.type == "assignment_expression" and (right := field(value, "right")):
        others.append(text_of(field(value, "left")))
        value = right
    shared = text_of(value) if literal_of(value) else first
    return ", ".join([f"{first} = {text_of(value)}", *(f"{name} = {shared}" for name in others)])
