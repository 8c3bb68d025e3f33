"""A call of one of the file's functions becomes a call of one that nothing uses: it was written for a reason."""

from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import FUNCTIONS, field, text_of
from crosshost.toolchain.probes.syntax import walk
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site

# Each costs a run, and a file with many more has dead code for other reasons.
_MOST_EDITS = 12


@mutator(Stage.FILES)
def unused_function(node: Node, site: Site) -> Iterator[Edit]:
    if node != site.node:
        return
    nodes = list(walk(site.script.root))
    arities = dict(filter(None, map(_private_function, site.script.root.named_children)))
    uses = Counter(text_of(one) for one in nodes if one.type.endswith("identifier"))
    unused = [name for name in arities if uses[name] == 1]
    callees = (field(one, "function") for one in nodes if one.type == "call_expression")
    edits = [
        Edit.of(site.script, [(callee, name)])
        for callee in callees
        for name in unused
        if callee and arities.get(text_of(callee)) == arities[name] and not _lies_in(callee, name)
    ]
    yield from edits[:_MOST_EDITS]


def _private_function(declaration: Node) -> tuple[str, int] | None:
    """The name and the number of parameters of `function f(a) {}` or `const f = (a) => {}`."""
    named = declaration.named_children[0] if declaration.type == "lexical_declaration" else declaration
    function = field(named, "value") or named
    if function.type not in FUNCTIONS:
        return None
    parameters = field(function, "parameters")
    return text_of(field(named, "name")), parameters.named_child_count if parameters else 1


def _lies_in(node: Node, function: str) -> bool:
    return node.parent is not None and (text_of(field(node, "name")) == function or _lies_in(node.parent, function))
