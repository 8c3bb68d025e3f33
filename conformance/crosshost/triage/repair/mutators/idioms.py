"""Python that was carried over as it stood, and means something else in JavaScript, or nothing."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from crosshost.toolchain.probes.statements import is_assigned
from crosshost.toolchain.probes.syntax import field, file_text, text_of
from crosshost.triage.repair.mutators.shapes import Binary, Call, Index, Other, Shape, grouped, shape_of

_ORDERINGS = ("<", "<=", ">", ">=")
_EQUALITIES = ("==", "===", "!=", "!==")
_UNPACKING = re.compile(r"(var|let) (\w+(?:, \w+)+) = (.+)")
# By name and number of arguments. {0} is the first argument, and {owner} what a method is called on.
_FUNCTIONS = {
    ("len", 1): ["{0}.length", "{0}.size"],
    ("ord", 1): ["{0}.charCodeAt(0)"],
    ("chr", 1): ["String.fromCharCode({0})"],
    ("sum", 1): ["{0}.reduce((sum, item) => sum + item, 0)"],
    ("abs", 1): ["Math.abs({0})"],
    ("int", 1): ["Math.trunc({0})"],
    ("str", 1): ["String({0})"],
    ("float", 1): ["Number({0})", "Infinity", "-Infinity"],
    ("list", 1): ["Array.from({0})"],
    ("set", 1): ["new Set({0})"],
    ("sorted", 1): ["[...{0}].sort($compareValues)"],
    ("range", 1): ["Array({0}).keys()"],
    ("pow", 2): ["Math.pow({0}, {1})"],
    **{(name, 1): [f"Math.{name}(...{{0}})"] for name in ("min", "max")},
    **{(name, 2): [f"Math.{name}({{0}}, {{1}})"] for name in ("min", "max")},
}
_METHODS = {
    ("append", 1): ["{owner}.push({0})"],
    ("extend", 1): ["{owner}.push(...{0})"],
    ("popleft", 0): ["{owner}.shift()"],
    ("clear", 0): ["{owner}.length = 0"],
    ("copy", 0): ["{owner}.slice()"],
    ("remove", 1): ["{owner}.delete({0})", "{owner}.splice({owner}.indexOf({0}), 1)"],
    ("count", 1): ["[...{owner}].filter((item) => item === {0}).length"],
    ("join", 1): ["[...{0}].join({owner})"],
    ("lower", 0): ["{owner}.toLowerCase()"],
    ("upper", 0): ["{owner}.toUpperCase()"],
    ("strip", 0): ["{owner}.trim()"],
    ("isdigit", 0): ["/^\\d+$/.test({owner})"],
    ("isalpha", 0): ["/^\\p{{L}}+$/u.test({owner})"],
    ("isalnum", 0): ["/^[\\p{{L}}\\p{{N}}]+$/u.test({owner})"],
    ("islower", 0): ["{owner} !== {owner}.toUpperCase() && {owner} === {owner}.toLowerCase()"],
    ("isupper", 0): ["{owner} !== {owner}.toLowerCase() && {owner} === {owner}.toUpperCase()"],
    ("get", 1): ["{owner}[{0}]"],
    ("get", 2): ["{owner}[{0}] ?? {1}", "{owner}.get({0}) ?? {1}"],
    ("has", 1): ["{0} in {owner}", "{owner}.includes({0})"],
    ("includes", 1): ["{owner}.has({0})"],
    ("set", 2): ["{owner}[{0}] = {1}"],
    ("reduce", 1): ["{owner}.reduce({0}, 0)"],
    ("sort", 1): ["{owner}.sort((a, b) => b - a)"],
}


def translations(owner: str, name: str, arguments: list[str]) -> list[str]:
    """What a call of one of Python's functions or methods may be in JavaScript."""
    templates = (_METHODS if owner else _FUNCTIONS).get((name, len(arguments)), [])
    return [
        template.format(*(grouped(one) if "{0}." in template else one for one in arguments), owner=owner)
        for template in templates
    ]


def in_javascript(node: Node) -> str:
    """The node's text with all Python's own functions in it translated at once, since one left over would throw."""
    text, position = "", node.start_byte
    source = node.text or b""
    for child in node.children:
        text += source[position - node.start_byte : child.start_byte - node.start_byte].decode() + in_javascript(child)
        position = child.end_byte
    match shape_of(node):
        case Call("", name, _) if listed := field(node, "arguments"):
            return next(iter(translations("", name, list(map(in_javascript, listed.named_children)))), text)
        case Call(owner, name, []) if name.startswith("is"):
            return next(map(grouped, translations(owner, name, [])), text)
    return text + source[position - node.start_byte :].decode()


def _may_be_a_map(name: str, node: Node) -> bool:
    word = re.escape(name.rpartition(".")[2])
    return bool(re.search(rf"\b{word}(?:\.[gs]et\(|: (?:Readonly)?Map\b| = new Map\b)", file_text(node)))


def idioms(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call("new" | "", "Array", [_]):
            yield from (f"{text_of(node)}.fill({value})" for value in ("0", "false", "true", "1", "-1"))
        case Call("Math", "min" | "max" as name, [items]) if not items.startswith("..."):
            yield f"Math.{name}(...{items})"
        case Call(items, "map", ["parseInt"]):
            yield f"{items}.map((text) => parseInt(text, 10))"
        case Call("Object", "keys" | "values" | "entries" as name, [mapping]):
            yield f"[...{grouped(mapping)}.{name}()]"
        case Index(owner, key) if _may_be_a_map(owner, node) and not is_assigned(node):
            yield f"{owner}.get({key})"
        case Other("assignment_expression", _) if (target := field(node, "left")) and isinstance(
            place := shape_of(target), Index
        ):
            assigned = text_of(field(node, "right"))
            yield from [f"{place.owner}.set({place.key}, {assigned})"] * _may_be_a_map(place.owner, node)
        case Other("variable_declaration" | "lexical_declaration", text) if found := _UNPACKING.fullmatch(text):
            yield f"{found[1]} [{found[2]}] = {found[3]}"
        case Call(owner, name, arguments):
            yield from translations(owner, name, arguments)
        case Binary(left, "*", count) if left.startswith("[") and left.endswith("]"):
            yield f"Array({count}).fill({left[1:-1]})"
        case Binary(left, operator, right) if operator in (*_ORDERINGS, *_EQUALITIES) and (
            first := field(node, "left")
        ):
            inner = shape_of(first)
            if isinstance(inner, Binary) and inner.operator in (_ORDERINGS if operator in _ORDERINGS else _EQUALITIES):
                yield f"{left} && {inner.right} {operator} {right}"
        case Binary(left, "&" | "|" | "^" as operator, _) if second := field(node, "right"):
            inner = shape_of(second)
            if isinstance(inner, Binary) and inner.operator in (*_ORDERINGS, *_EQUALITIES):
                yield f"({left} {operator} {inner.left}) {inner.operator} {inner.right}"
        case Other("variable_declarator", text) if (
            value := field(node, "value")
        ) and value.type == "assignment_expression":
            *names, last = (part.strip() for part in re.split(r"(?<![=!<>])=(?![=>])", text))
            is_simple = re.fullmatch(r"[-\w.]+", last)
            yield ", ".join(
                f"{name} = {last if is_simple or not index else names[0]}" for index, name in enumerate(names)
            )
        case Other("sequence_expression", text):
            yield f"[{text}]"
        case Other("expression_statement", text) if re.match(r"\w+ = |\[[\w, ]+\] = ", text):
            yield f"let {text}"
