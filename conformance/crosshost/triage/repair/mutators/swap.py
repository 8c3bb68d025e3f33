"""Two parts that are the wrong way round: `a - b` becomes `b - a`, and `grid[x][y]` becomes `grid[y][x]`."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from tree_sitter import Node

from crosshost.causes.shapes import Binary, Call, Other, field, grouped, shape_of, text_of
from crosshost.toolchain.probes.statements import is_assigned
from crosshost.toolchain.probes.syntax import LOOPS
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site

# A longer array is a list of data, and no tuple.
_LONGEST_TUPLE = 4
# Every pair of these many variables is swapped.
_MOST_VARIABLES = 5


@mutator(Stage.NEARBY)
def swap(node: Node, site: Site) -> Iterator[str | Edit]:
    match shape_of(node):
        case Binary(left, "-" | "/" | "%" | "+" | "**" as operator, right):
            yield f"{grouped(right)} {operator} {grouped(left)}"
        case Call(owner, name, arguments) if owner != "new":
            yield from (f"{text_of(field(node, 'function'))}({swapped})" for swapped in _neighbours_swapped(arguments))
            if len(arguments) == 1 and owner not in ("", "Math", "this"):
                yield f"{grouped(arguments[0])}.{name}({owner})"
        case Other("array", _) if len(node.named_children) <= _LONGEST_TUPLE:
            parts = [text_of(child) for child in node.named_children if child.type != "comment"]
            yield from (f"[{swapped}]" for swapped in _neighbours_swapped(parts))
        case Other("ternary_expression", _):
            test, yes, no = (text_of(field(node, name)) for name in ("condition", "consequence", "alternative"))
            yield f"{test} ? {no} : {yes}"
        case Other("update_expression", text) if node.parent and node.parent.type not in (
            "expression_statement",
            *LOOPS,
        ):
            yield text[2:] + text[:2] if text[0] in "+-" else text[-2:] + text[:-2]
    if node == site.node:
        yield from _variables_swapped(site)


def _neighbours_swapped(parts: Sequence[str]) -> Iterator[str]:
    return (", ".join([*parts[:at], parts[at + 1], parts[at], *parts[at + 2 :]]) for at in range(len(parts) - 1))


def _variables_swapped(site: Site) -> Iterator[Edit]:
    nodes = [node for node in site.nodes if node.type == "identifier" and not is_assigned(node)]
    for one, other in combinations(
        [name for name in site.variables if name in map(text_of, nodes)][:_MOST_VARIABLES], 2
    ):
        names = {one: other, other: one}
        yield Edit.of(site.script, [(node, names[text_of(node)]) for node in nodes if text_of(node) in names])
