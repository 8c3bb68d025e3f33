"""What a probe may do with an expression of the port without changing what the port does.

A probe never runs the port's code. So `this.stock[name]` is looked at as `peek(peek(this, "stock"), name)`, which stops
at a getter or a proxy (see js/node/peek.ts). worker/tracing/looks.py is the twin.
"""

import json

from tree_sitter import Node

from crosshost.causes.shapes import field, text_of
from crosshost.toolchain.probes.syntax import PROBE, unwrapped, with_wrappers

_AS_WRITTEN = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern", "this", "number")
_ARITHMETIC = ("+", "-", "*", "/", "%", ">>", ">>>", "<<", "&", "|", "^")
# By the type of a node, the field whose expression is needed as a place, and not only for its value.
_PLACES = {
    **dict.fromkeys(("assignment_expression", "augmented_assignment_expression", "for_in_statement"), "left"),
    **dict.fromkeys(("assignment_pattern", "object_assignment_pattern"), "left"),
    **dict.fromkeys(("member_expression", "subscript_expression"), "object"),
    "call_expression": "function",
    "new_expression": "constructor",
    "update_expression": "argument",
    "pair_pattern": "value",
}
_ONLY_HOLD_PLACES = ("array_pattern", "rest_pattern", "decorator", "instantiation_expression")


def getter(node: Node) -> str:
    """A function that looks at the expression, and gives an unknown value where it can't."""
    return f"() => {_look_at(node) or f'{PROBE}.peek()'}"


def _look_at(node: Node) -> str | None:
    """Code on one line that gives the expression's value. None if to work that out may have an effect."""
    node = unwrapped(node)
    if node.type in _AS_WRITTEN or (node.type == "string" and "\n" not in text_of(node)):
        return text_of(node)
    if node.type == "binary_expression" and (operator := text_of(field(node, "operator"))) in _ARITHMETIC:
        left, right = (side and _look_at(side) for side in (field(node, "left"), field(node, "right")))
        return left and right and f"({PROBE}.primitive({left}) {operator} {PROBE}.primitive({right}))"
    owner, name, index = (field(node, part) for part in ("object", "property", "index"))
    if not owner or not (holder := _look_at(owner)):
        return None
    if name and name.type == "private_property_identifier":
        return None if _is_getter(name) else f"{holder}.{text_of(name)}"
    key = json.dumps(text_of(name)) if name else index and _look_at(index)
    return f"{PROBE}.peek({holder}, {key})" if key else None


def _is_getter(private_name: Node) -> bool:
    """No code can ask that of a private member, but the classes around its use declare it."""
    at, name = private_name.parent, text_of(private_name)
    while at:
        for member in at.named_children if at.type == "class_body" else ():
            if text_of(field(member, "name")) == name and any(
                one.type in ("get", "accessor") for one in member.children
            ):
                return True
        at = at.parent
    return False


def is_only_a_value(node: Node) -> bool:
    """Whether `f(node)` may stand for it. In `(a.b as F)()` that would lose `this`, and in `a.b! += 1` not build."""
    whole = with_wrappers(node)
    if not (parent := whole.parent) or parent.type in _ONLY_HOLD_PLACES:
        return False
    # Where the parser stumbled, it may have taken a pattern for an array.
    at: Node | None = parent
    while at and not at.type.endswith(("_statement", "_declaration", "statement_block")):
        if at.has_error:
            return False
        at = at.parent
    if parent.type == "unary_expression":
        return text_of(field(parent, "operator")) != "delete"
    return parent.type not in _PLACES or whole != field(parent, _PLACES[parent.type])
