"""A statement that the port may have forgotten, made of its own variables by what the trace saw them hold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest

from tree_sitter import Node

from crosshost.suite.tokens import tokens_of
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.scope import Place, places_at
from crosshost.triage.repair.site import Site

# A place is combined with this many others, the nearest first.
_OPERANDS = 10
# Statements that are made for one gap, and those of them that are tried.
_MOST_MADE = 2000
_MOST_TRIED = 100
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


@mutator(Stage.GAPS)
def invented_statement(node: Node, site: Site) -> Iterator[Edit]:
    """Those that share the most words with the Python statements that the port seems to lack come first."""
    if node != site.node or not site.gap:
        return
    places = [place for place in places_at(site.gap, site.seen) if place.kinds]
    values = sorted(places, key=lambda place: place.code.removeprefix("this.").count("."))
    each = (_statements(place, [other for other in values if other is not place]) for place in places)
    codes = dict.fromkeys(islice(filter(None, chain.from_iterable(zip_longest(*each))), _MOST_MADE))
    wanted = set(tokens_of(" ".join(python.code for python in site.unported), split_names=True))
    ranked = sorted(codes, key=lambda code: -len(wanted.intersection(tokens_of(code, split_names=True))))
    yield from (replace(site.gap.filled(code), model=site.partner) for code in ranked[:_MOST_TRIED])


def _statements(place: Place, others: Sequence[Place]) -> Iterator[str]:
    for kind in sorted(place.kinds):
        alone, with_value = _CALLS.get(kind, ((), ()))
        yield from (form.format(place.code) for form in alone)
        yield from (form.format(place.code, other.code) for other in others[:_OPERANDS] for form in with_value)
        alone, with_value = _ASSIGNMENTS.get(kind, ((), ())) if place.is_writable else ((), ())
        yield from (form.format(place.code) for form in alone)
        alike = [other for other in others if kind in other.kinds][:_OPERANDS]
        yield from (form.format(place.code, other.code) for other in alike for form in with_value)
