"""A regular expression with a flag more or less, or with the anchor that it lacks: `/a/` becomes `/a/g`."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import field, text_of
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site


@mutator(Stage.EVERYWHERE, Stage.DEFINITIONS)
def regex(node: Node, site: Site) -> Iterator[str]:
    if node.type != "regex":
        return
    pattern, flags = text_of(field(node, "pattern")), text_of(field(node, "flags"))
    if pattern.startswith("^") != pattern.endswith("$"):
        yield f"/^{pattern.removeprefix('^').removesuffix('$')}$/{flags}"
    toggled = "im" if pattern.startswith("^") else "gis"
    yield from (f"/{pattern}/{''.join(sorted(set(flags) ^ {flag}))}" for flag in toggled)
