"""An expression of Python's statement, translated, in the place of one of the port's."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import is_compound
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site, is_a_value

# Python's outermost expressions, and the port's. Each of the first is tried in the place of each of the second.
_MOST_VALUES = 6
_MOST_PLACES = 8
_SIMPLE_VALUES = ("identifier", "array", "object", "number", "string", "true", "false", "null")


@mutator(Stage.NEARBY)
def python_expression(node: Node, site: Site) -> Iterator[Edit]:
    if node != site.node or not site.partner:
        return
    expressions = (one for one in site.nodes if one.type in _SIMPLE_VALUES or one.type.endswith("expression"))
    places = [one for one in expressions if one.is_named and is_a_value(one)][:_MOST_PLACES]
    for rank, value in enumerate(site.translator.values(site.partner.code)[:_MOST_VALUES]):
        if rank == 0 or is_compound(value):
            yield from (edit for place in places for edit in site.replacing(place, value))
