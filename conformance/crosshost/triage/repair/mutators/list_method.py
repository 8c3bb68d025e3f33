"""A list method that is used amiss: the wrong end of a slice, a result that is dropped, or an order that is missing."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import Call, grouped, shape_of, text_of
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site

_GIVE_LISTS = ("slice", "split", "filter", "map", "concat", "from", "keys", "values", "sort")


@mutator(Stage.NEARBY)
def list_method(node: Node, site: Site) -> Iterator[str]:
    call, text = shape_of(node), text_of(node)
    if not isinstance(call, Call) or call.owner in ("", "new"):
        return
    owner, name, arguments = call
    if node.parent and node.parent.type == "expression_statement":
        if owner in site.entry.statement.variables:
            yield f"{owner} = {text}"
    elif name in _GIVE_LISTS:
        yield from (f"{text}.reverse()", f"{text}.sort($compareValues)", f"[...new Set({text})]")
    if name == "slice" and arguments and (len(arguments) == 1 or arguments[0] == "0"):
        count = arguments[-1].removeprefix("-")
        ends = (count, f"0, {count}", f"-{grouped(count)}", f"0, -{grouped(count)}")
        yield from (f"{owner}.slice({bounds})" for bounds in ends)
    if name in ("sort", "reverse", "splice"):
        yield f"[...{owner}].{name}({', '.join(arguments)})"
    if name == "splice" and len(arguments) == 1:
        yield f"{owner}.splice({arguments[0]}, 1)"
