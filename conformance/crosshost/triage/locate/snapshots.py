"""Comparing two snapshots: the whole values that a call got and gave. worker/tracing/snapshot.py makes them.

Only what both sides hold in a like form is compared, and any two parts are compared once however often they recur.
For example, an object with `next_id = 3` and a cache differs from `{nextId: 4}` in one part, whose field is `nextid`.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crosshost.triage.locate.sketches import UNDEFINED, UNKNOWN, differences, is_scalar, kind_of, plain_key
from crosshost.values.stored import Json

# Floats that are closer than this have only drifted apart, as they do over a long run in a port that is right.
_DRIFT = 1e-9
# The ways of saying that there is nothing.
_NOTHING: tuple[Json, ...] = (None, UNDEFINED, "", [], {}, {"#set": []})


class Record(dict[str, Json]):
    """The fields of a Python object. The port may keep some of them elsewhere, and others beside them."""


class WrongPart(NamedTuple):
    # The plain names of the fields that lead to it, the innermost first.
    fields: tuple[str, ...]
    python: Json
    port: Json

    @property
    def kinds(self) -> tuple[str, str]:
        return _kind(self.python), _kind(self.port)

    @property
    def is_a_slip(self) -> bool:
        """Whether it is another number or truth value, which is seldom just another form of the same thing."""
        return self.kinds in (("number", "number"), ("boolean", "boolean"))


def _kind(value: Json) -> str:
    return "object" if type(value) is Record else kind_of(value)


def expanded(table: Sequence[Json]) -> list[Json]:
    """The value at each place of a table. Equal containers are one object."""
    values: list[Json] = []
    for entry in table:
        if type(entry) is list:
            entry = looked_up(entry, values)
        elif type(entry) is dict and "#set" in entry:
            entry = {"#set": looked_up(entry["#set"], values)}
        elif type(entry) is dict and "#" not in entry:
            [(tag, flat)] = entry.items()
            members = zip(flat[::2], looked_up(flat[1::2], values), strict=True)
            # "#" marks a scalar, so no key may be that.
            entry = (Record if tag == "#record" else dict)(
                (f" {key}" if key in ("#", "#set") else key, one) for key, one in members
            )
        values.append(entry)
    return values


def looked_up(snapshots: Sequence[Json], values: Sequence[Json]) -> list[Json]:
    return [values[one[0]] if type(one) is list else one for one in snapshots]


def has_drifted(python: Json, port: Json) -> bool:
    """Whether two numbers differ only in their last digits."""
    are_numbers = {type(python), type(port)} in ({float}, {int, float})
    return are_numbers and math.isclose(python, port, rel_tol=_DRIFT, abs_tol=_DRIFT)


def are_comparable(python: Json, port: Json) -> bool:
    """A date and a number of days aren't, nor a tuple and an object. Nothing can be compared with anything."""
    if UNKNOWN in (python, port):
        return False
    if python in _NOTHING or port in _NOTHING:
        return True
    kinds = {_kind(python), _kind(port)}
    is_a_character = kinds == {"text", "number"} and type(python) is str and len(python) == 1
    is_numeric = all(is_scalar(one) and type(one) is not str for one in (python, port))
    return len(kinds) == 1 or is_numeric or is_a_character or kinds == {"set", "list"}


def shares_fields(python: Json, port: Json) -> bool:
    """Whether the two may be one object, as `self` and a reducer's `state` are."""
    if _kind(python) != "object" or _kind(port) != "object":
        return False
    ours, theirs = ({plain_field(key) for key in one} for one in (python, port))
    return 2 * len(ours & theirs) >= max(min(len(ours), len(theirs)), 1)


def plain_field(key: str) -> str:
    return plain_key(key).lstrip("_")


class SnapshotComparer:
    """For the values of one pair of runs, which must outlive it."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], list[WrongPart]] = {}

    def wrong_parts(self, python: Json, port: Json) -> list[WrongPart]:
        """The first for each field and pair of kinds."""
        if is_scalar(python) or is_scalar(port):
            return [WrongPart((), python, port)] if _differ(python, port) else []
        if (key := (id(python), id(port))) not in self._known:
            first: dict[object, WrongPart] = {}
            for part in self._within(python, port):
                first.setdefault((part.fields[:1], part.kinds), part)
            self._known[key] = list(first.values())
        return self._known[key]

    def _within(self, python: Json, port: Json) -> Iterator[WrongPart]:
        if type(python) is type(port) is list:
            for ours, theirs in zip(python, port, strict=False):
                # An item that a port has not set yet is one that Python filled with a default.
                if theirs != UNDEFINED and (type(ours) in (list, dict, Record) or ours != theirs):
                    yield from self.wrong_parts(ours, theirs)
            if len(python) != len(port):
                yield WrongPart((), python, port)
        elif _kind(python) == _kind(port) == "object":
            yield from self._of_members(python, port)
        elif _differ(python, port):
            yield WrongPart((), python, port)

    def _of_members(self, python: dict[str, Json], port: dict[str, Json]) -> Iterator[WrongPart]:
        ours, theirs = ({plain_field(key): member for key, member in one.items()} for one in (python, port))
        for key, member in ours.items():
            for part in self.wrong_parts(member, theirs[key]) if key in theirs else ():
                yield part._replace(fields=(*part.fields, key)) if key.isidentifier() else part
        alone = (member for key, member in (ours | theirs).items() if key not in ours or key not in theirs)
        if type(python) is not Record and any(one not in (0, UNKNOWN, *_NOTHING) for one in alone):
            yield WrongPart((), python, port)


def _differ(python: Json, port: Json) -> bool:
    if python == port or not are_comparable(python, port) or has_drifted(python, port):
        return False
    if python in _NOTHING or port in _NOTHING:
        return not all(one is False or one in _NOTHING for one in (python, port))
    return any(differences(python, port, holes=False))
