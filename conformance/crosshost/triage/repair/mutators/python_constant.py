"""A constant that only Python's statement has, in the place of one that only the port's has."""

from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.literals import literal_of, literals_in_python, with_literals
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site


@mutator(Stage.EVERYWHERE, Stage.DEFINITIONS)
def python_constant(node: Node, site: Site) -> Iterator[Edit]:
    if node != site.node or not site.partner:
        return
    literals = {one: literal for one in site.nodes if (literal := literal_of(one))}
    ours, theirs = Counter(literals.values()), Counter(literals_in_python(site.partner.code))
    surplus = ours - theirs
    for one, code in with_literals([one for one in literals if literals[one] in surplus], theirs - ours):
        yield from site.replacing(one, code)
