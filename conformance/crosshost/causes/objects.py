"""Where Python goes by values, and JavaScript by identity, keys or types."""

import re
from collections.abc import Iterator

from crosshost.causes.model import Pitfall, Rewrite
from crosshost.causes.shapes import (
    Binary,
    Call,
    Index,
    Node,
    Other,
    Shape,
    bare,
    enclosing_function,
    field,
    grouped,
    shape_of,
    text_of,
)

_NO_BOOLEAN = re.compile("[\"'`]|(null|undefined)$")


def _container_equality(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(left, "==" | "===" | "!=" | "!==" as operator, right) if not re.match(r"[-\d\"']", right):
            yield f"{'!' if operator.startswith('!') else ''}$equalValues({left}, {right})"
        case Call(items, "includes" | "indexOf" as name, [item]):
            yield f"{items}.{'some' if name == 'includes' else 'findIndex'}((other) => $equalValues(other, {item}))"


def _membership(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(item, "in", items):
            yield from (f"{grouped(items)}.{name}({bare(item)})" for name in ("includes", "has"))


def _tuple_keys(shape: Shape, node: Node) -> Iterator[str]:
    parent = node.parent
    call = parent and parent.type == "arguments" and parent.named_children[:1] == [node] and parent.parent
    match call and shape_of(call):
        case Call(_, "has" | "add" | "get" | "set" | "delete", _) if _may_be_an_array(node):
            yield from (f"String({text_of(node)})", f"JSON.stringify({text_of(node)})")


def _may_be_an_array(node: Node) -> bool:
    declared_as_text = re.search(rf"\b{re.escape(text_of(node))} = [`\"']", text_of(enclosing_function(node)))
    return node.type in ("array", "identifier", "subscript_expression") and not declared_as_text


def _for_in(shape: Shape, node: Node) -> Iterator[str]:
    if node.parent and node.parent.type == "for_in_statement":
        if node.type == "in":
            yield "of"
        elif node == field(node.parent, "right") and text_of(field(node.parent, "operator")) == "of":
            yield f"Object.keys({text_of(node)})"


def _boolean_number(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(left, "===" | "!==" as operator, right) if not any(map(_NO_BOOLEAN.match, (left, right))):
            yield f"Number({left}) {operator} {right if right.isdecimal() else f'Number({right})'}"


def _shared_rows(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(items, "fill", [row]) if re.match(r"[\[{]|(new )?[A-Z]", row):
            yield f"{items}.fill(null).map(() => {f'({row})' if row.startswith('{') else row})"


def _inherited_keys(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Other("object", "{}"):
            yield "Object.create(null)"
        case Binary(key, "in", owner):
            yield f"Object.hasOwn({owner}, {key})"
        case Index(owner, key) if node.parent and node.parent.type == "binary_expression":
            yield f"Object.hasOwn({owner}, {key}) ? {owner}[{key}] : undefined"


PITFALLS = (
    Pitfall(
        "container-equality",
        "Python compares lists and dicts by what they hold. JavaScript asks whether they are the same object.",
        rewrites=(Rewrite(_container_equality),),
    ),
    Pitfall(
        "membership",
        "Python's `in` looks for a value. JavaScript's looks for a key, which in an array is an index.",
        rewrites=(Rewrite(_membership),),
    ),
    Pitfall(
        "tuple-keys",
        "Equal tuples are one key in Python. Two arrays are two keys of a Map or a Set, whatever they hold.",
        rewrites=(Rewrite(_tuple_keys, kinds=("list",)),),
    ),
    Pitfall(
        "for-in",
        "Python's for loop gives the items. JavaScript's for...in gives the keys, as texts.",
        rewrites=(Rewrite(_for_in),),
    ),
    Pitfall(
        "boolean-number",
        "In Python, True is 1 wherever a number is wanted. JavaScript's === and its text keep them apart.",
        rewrites=(Rewrite(_boolean_number, kinds=("boolean", "?")),),
    ),
    Pitfall(
        "shared-rows",
        "fill() puts the very same array or object in every place, so a change to one shows in all.",
        rewrites=(Rewrite(_shared_rows),),
    ),
    Pitfall(
        "inherited-keys",
        "A Python dict starts empty. A JavaScript object inherits keys such as `constructor` and `__proto__`.",
        rewrites=(Rewrite(_inherited_keys),),
    ),
)
