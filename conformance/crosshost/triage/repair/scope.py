"""The variables and fields that a statement could use at some place in the port."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from tree_sitter import Node

from crosshost.causes.shapes import FUNCTIONS, field, text_of
from crosshost.toolchain.probes.statements import is_assigned, own_parts
from crosshost.toolchain.probes.syntax import LOOPS, walk
from crosshost.triage.locate.sketches import kind_of
from crosshost.triage.repair.gaps import Gap
from crosshost.values.stored import Json


class Place(NamedTuple):
    code: str
    kinds: frozenset[str]
    is_writable: bool


def declared_by(node: Node) -> Iterator[tuple[str, bool]]:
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
                yield from ((name, is_writable, []) for name, is_writable in declared_by(child))
        if node.type in FUNCTIONS | LOOPS:
            yield from ((name, is_writable, []) for name, is_writable in declared_by(node))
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


def places_at(gap: Gap, seen: Mapping[str, Sequence[Json]]) -> Iterator[Place]:
    names = set[str]()
    for name, is_writable, first in _visible(gap):
        if name not in names:
            names.add(name)
            values = [*first, *seen.get(name, ())]
            yield Place(name, frozenset(map(kind_of, values)), is_writable)
            records = [value for value in values if kind_of(value) == "object"]
            # The keys of a map vary, and those of a record don't.
            for key in records[0] if records and all(one.keys() == records[0].keys() for one in records) else ():
                if key.isidentifier():
                    yield Place(f"{name}.{key}", frozenset(kind_of(one[key]) for one in records), is_writable=True)
