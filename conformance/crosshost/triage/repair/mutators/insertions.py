"""A statement that the port may have forgotten, made of its own variables. The trace tells what each of them holds."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, zip_longest
from typing import NamedTuple

from tree_sitter import Node

from crosshost.toolchain.probes.statements import is_assigned, own_parts
from crosshost.toolchain.probes.syntax import FUNCTIONS, LOOPS, field, text_of, walk
from crosshost.triage.locate.sketches import kind_of
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.gaps import Gap
from crosshost.values.stored import Json

_OPERANDS = 10
# By what a place holds: what may be done to it alone, and with another value.
_ASSIGNMENTS = {
    "number": (("{0} = 0;", "{0} += 1;", "{0} -= 1;"), ("{0} = {1};", "{0} += {1};", "{0} -= {1};", "{0} %= {1};")),
    "boolean": (("{0} = true;", "{0} = false;"), ("{0} = {1};",)),
    "text": (('{0} = "";',), ("{0} = {1};", "{0} += {1};")),
    "list": ((), ("{0} = {1};",)),
    "object": ((), ("{0} = {1};",)),
    "null": (("{0} = null;",), ()),
    "undefined": (("{0} = undefined;",), ()),
}
_CALLS = {
    "list": (("{0}.length = 0;", "{0}.pop();", "{0}.shift();"), ("{0}.push({1});",)),
    "set": (("{0}.clear();",), ("{0}.add({1});", "{0}.delete({1});")),
    "object": (("{0}.clear();",), ("{0}.delete({1});",)),
}


class _Place(NamedTuple):
    code: str
    kinds: frozenset[str]
    is_writable: bool


def _declared(node: Node) -> Iterator[tuple[str, bool]]:
    """The variables that a declaration, a loop or a function brings, each with whether it may be assigned."""
    parts = own_parts(node) if node.type in FUNCTIONS | LOOPS else [node]
    is_constant = text_of(field(node, "kind")) == "const"
    for one in (inner for part in parts for inner in walk(part, into_functions=False)):
        if one.type in ("identifier", "shorthand_property_identifier_pattern") and is_assigned(one):
            yield text_of(one), not is_constant


def _visible(gap: Gap) -> Iterator[tuple[str, bool, list[Json]]]:
    """The nearest first. A field comes with its first value, since no statement may mention it."""
    node: Node | None = gap.block
    while node and node.parent:
        for child in reversed(node.named_children) if node.type != "class_body" else ():
            if child.end_byte <= gap.after.end_byte and child.type in ("lexical_declaration", "variable_declaration"):
                yield from ((name, is_writable, []) for name, is_writable in _declared(child))
        if node.type in FUNCTIONS | LOOPS:
            yield from ((name, is_writable, []) for name, is_writable in _declared(node))
        if node.type == "class_body":
            firsts = {
                text_of(field(one, "name")): _first_value(one)
                for one in node.named_children
                if one.type == "public_field_definition"
            }
            names = dict.fromkeys((*firsts, *re.findall(r"\bthis\.(#?[\w$]+) =", text_of(node))))
            yield from ((f"this.{name}", True, firsts.get(name, [])) for name in names)
        node = node.parent


def _first_value(definition: Node) -> list[Json]:
    with suppress(ValueError):
        return [json.loads(text_of(field(definition, "value")))]
    return []


def _places(gap: Gap, seen: Mapping[str, Sequence[Json]]) -> Iterator[_Place]:
    names = set[str]()
    for name, is_writable, first in _visible(gap):
        if name not in names:
            names.add(name)
            values = [*first, *seen.get(name, ())]
            yield _Place(name, frozenset(map(kind_of, values)), is_writable)
            records = [value for value in values if kind_of(value) == "object"]
            # The keys of a map vary, and those of a record don't.
            for key in records[0] if records and all(one.keys() == records[0].keys() for one in records) else ():
                if key.isidentifier():
                    yield _Place(f"{name}.{key}", frozenset(kind_of(one[key]) for one in records), is_writable=True)


def _statements(place: _Place, others: Sequence[_Place]) -> Iterator[str]:
    for kind in sorted(place.kinds):
        alone, with_value = _CALLS.get(kind, ((), ()))
        yield from (form.format(place.code) for form in alone)
        yield from (form.format(place.code, other.code) for other in others[:_OPERANDS] for form in with_value)
        alone, with_value = _ASSIGNMENTS.get(kind, ((), ())) if place.is_writable else ((), ())
        yield from (form.format(place.code) for form in alone)
        alike = [other for other in others if kind in other.kinds][:_OPERANDS]
        yield from (form.format(place.code, other.code) for other in alike for form in with_value)


def _calls(gap: Gap) -> Iterator[str]:
    """Of the class's other methods. A parameter takes its namesake or, if it is the only one, any variable."""
    method = gap.block
    while method.parent and method.parent.type != "class_body":
        method = method.parent
    variables = [name for name, *_ in _visible(gap) if "." not in name][:_OPERANDS]
    for other in method.parent.named_children if method.parent else ():
        name = text_of(field(other, "name"))
        is_plain = other.type == "method_definition" and not {"get", "set", "static"} & {
            one.type for one in other.children
        }
        if is_plain and other != method and name != "constructor":
            parameters = [parameter for parameter, _ in _declared(other)]
            if set(parameters) <= set(variables):
                yield f"this.{name}({', '.join(parameters)});"
            elif len(parameters) == 1:
                yield from (f"this.{name}({variable});" for variable in variables)


def forgotten_calls(gap: Gap) -> Iterator[Edit]:
    return (replace(gap.filled(code), is_a_guess=True) for code in _calls(gap))


def insertions(gap: Gap, seen: Mapping[str, Sequence[Json]]) -> Iterator[Edit]:
    """`seen` holds the values that the variables of the gap's file were seen to have."""
    places = [place for place in _places(gap, seen) if place.kinds]
    values = sorted(places, key=lambda place: place.code.removeprefix("this.").count("."))
    each = (_statements(place, [other for other in values if other is not place]) for place in places)
    codes = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*each))))
    return (replace(_placed(code, gap), is_a_guess=True) for code in codes)


def _placed(code: str, gap: Gap) -> Edit:
    """Where it would only overwrite what the statement before it assigns, that one is wrong, and gives way."""
    target, is_assignment, _ = code.partition(" = ")
    overwrites = gap.after.type == "expression_statement" and re.match(
        rf"{re.escape(target)} [-+*/%]?= [^(]*$", text_of(gap.after)
    )
    return Edit.of(gap.script, [(gap.after, code)]) if is_assignment and overwrites else gap.filled(code)
