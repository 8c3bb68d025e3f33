"""A rule for `state.total` also holds for the `total` of each further object of the class under test.

A frame doesn't name classes, so such an object is known by showing just the fields that the state shows.
A `Line` that has a `total` among other fields stays under the rules for its own path.
"""

from collections.abc import Collection

from crosshost.values.paths import Pattern, Steps
from crosshost.values.stored import Json

_OBJECTS = "#objects"


def own_objects(state: Json) -> list[str]:
    named = state.get(_OBJECTS) if type(state) is dict else None
    if type(named) is not dict:
        return []
    return [name for name, one in named.items() if type(one) is dict and _fields(one) == _fields(state)]


def reaches(pattern: Pattern, steps: Steps, own: Collection[str]) -> bool:
    if pattern.covers(steps):
        return True
    return len(steps) > 2 and steps[2] in own and steps[1] == _OBJECTS and pattern.covers(("state", *steps[3:]))


def as_of_the_state(steps: Steps, pattern: Pattern) -> Steps:
    """The path by which a pattern reaches these steps: a further object's field counts as the state's."""
    return steps if pattern.covers(steps) else ("state", *steps[3:])


def _fields(value: dict[str, Json]) -> set[str]:
    return {key for key in value if not key.startswith("#")}
