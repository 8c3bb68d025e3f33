"""Which attributes of a class can't be compared at all, so that a suite must leave them out to get any verdict.

An attribute that holds data is never among them, whether or not the port has it alike: that may be the port's bug.
For example, a parser's `renderer`, which holds functions, is left out, and its `depth` stays.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from crosshost.commands.conventions.places import Place, spelt_in
from crosshost.suite.conventions import Conventions
from crosshost.suite.model import Members
from crosshost.suite.outline import STATE, Outline


def holding_no_data(outline: Outline) -> list[str]:
    """The attributes whose hints name only classes with nothing public in them, as an event bus is."""
    uses = [use for use in outline.signatures[STATE].uses if len(use.path) == 1 and use.kind != "None"]
    with_data = {use.path[0].name for use in uses if not use.holds_no_data}
    return list(dict.fromkeys(use.path[0].name for use in uses if use.path[0].name not in with_data))


def class_variable_paths(places: Iterable[Place], conventions: Conventions) -> Iterator[str]:
    """The fields of the port's state that are `ClassVar`s in Python, as "state.shapes[*].kind" may be."""
    for place in places:
        if place.label.startswith(f"{STATE}."):
            steps = (
                f".{one.alias or conventions.port_name(one.name)}" if one.name else "[*]" for one in place.use.path
            )
            path, fields = "".join(steps), (spelt_in(place.shape, name) for name in place.use.class_variables)
            yield from (f"state{path}.{field}" for field in fields if field)


def observing(members: Members, attributes: Sequence[str], left_out: Collection[str]) -> Members:
    """`skip` is preferred to `observe`, since an attribute that is added later is then compared."""
    if left_out and set(attributes) <= set(left_out):
        return replace(members, observe=())
    return replace(members, skip=(*members.skip, *(name for name in attributes if name in left_out)))
