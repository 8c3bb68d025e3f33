"""Another of the function's variables or fields. A constant may also stand where a variable was meant."""

from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import field, text_of
from crosshost.suite.statement import plain_name
from crosshost.toolchain.probes.syntax import walk
from crosshost.triage.repair.literals import literal_of
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site, is_a_value


@mutator(Stage.NEARBY)
def variable(node: Node, site: Site) -> Iterator[str]:
    parent = node.parent
    if not parent or not node.is_named or node == field(parent, "function"):
        return
    if node.type.endswith("property_identifier") and _is_a_field(parent):
        members = (one for one in walk(site.function) if _is_a_field(one))
        yield from dict.fromkeys(text_of(field(one, "property")) for one in members)
    elif node.type == "identifier" and is_a_value(node):
        yield from site.variables
    elif node.type == "identifier" or literal_of(node):
        # For a constant or an assigned name, only Python's own variables and the unused ones are worth a try.
        theirs = set(map(plain_name, site.partner.variables if site.partner else ()))
        uses = Counter(text_of(one) for one in walk(site.function) if one.type == "identifier")
        names = (name for name in site.variables if plain_name(name) in theirs or uses[name] == 1)
        yield from (name for name in names if _may_stand_for(node, name, site))


def _is_a_field(node: Node) -> bool:
    return node.type == "member_expression" and not (node.parent and node == field(node.parent, "function"))


def _may_stand_for(node: Node, name: str, site: Site) -> bool:
    is_declared = node.parent is not None and node.parent.type == "variable_declarator"
    return node.type != "identifier" or not site.clashes(f"let {name} = " if is_declared else f"{name} = ")
