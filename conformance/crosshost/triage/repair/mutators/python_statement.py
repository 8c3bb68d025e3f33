"""Python's whole statement, or the head of its loop, translated, in the place of the port's."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.suite.tokens import tokens_of
from crosshost.toolchain.probes.syntax import line_of
from crosshost.triage.repair.edit import Change, Edit
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site


@mutator(Stage.EVERYWHERE)
def python_statement(node: Node, site: Site) -> Iterator[Edit]:
    if node != site.node:
        return
    if node.type in ("expression_statement", "return_statement"):
        for python in [site.partner] if site.partner else site.unported:
            if code := site.translator.statement(python.code):
                yield from site.replacing(node, code, source=python)
    elif node.type in ("for_statement", "for_in_statement") and site.partner:
        end = next(child.end_byte for child in node.children if child.type == ")")
        heads = site.translator.heads(site.partner.code)
        if tokens_of(site.entry.statement.code) not in map(tokens_of, heads):
            yield from (
                Edit(site.script, (Change(node.start_byte, end, head),), (line_of(node),)) for head in heads[-1:]
            )
