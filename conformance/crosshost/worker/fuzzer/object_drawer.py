"""Draws the commands that name, build, call and pass further objects.

They show what one object alone never does: a copy that is an alias, or state that two instances share.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from crosshost.values.calls import REF
from crosshost.values.stored import Json, ValueProblem
from crosshost.words import is_named
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.fuzzer.callables import Callables
from crosshost.worker.fuzzer.options import Chooser
from crosshost.worker.hints.annotations import fields_of_class
from crosshost.worker.hints.hint import NoValue
from crosshost.worker.hints.stubs import CALL, Stub
from crosshost.worker.subjects.objects import Classes, Kind, NamedObjects, as_command

_MOST_NAMES = 3
# Of the steps of a case that has named objects: those that go to one, and those that build a second instance.
_ON_SHARE = 0.35
_NEW_SHARE = 0.1


class WithObjects(Callables, Protocol):
    @property
    def known_classes(self) -> Classes: ...


class ObjectDrawer:
    def __init__(self, subject: WithObjects, new_instance: Callable[[Chooser], Json | None]):
        self._subject, self._classes, self._new_instance = subject, subject.known_classes, new_instance
        self._drawable: dict[Kind, list[Callee]] = {}

    def instead_of(self, command: Json, chooser: Chooser, objects: NamedObjects) -> Json:
        """The command that was drawn for the suite's own object, or one that involves a named one."""
        random, has_room = chooser.random, len(objects.values) < _MOST_NAMES
        live = [name for name, value in objects.values.items() if value is not None]
        roll, on = random.random(), {}
        try:
            callee, given = self._subject.parse(command)
        except ValueProblem:
            return command
        if roll < _NEW_SHARE and has_room and (new := self._new_instance(chooser)):
            return new | {"as": _name(self._subject.target, objects)}
        if roll > 1 - _ON_SHARE and live:
            on = {"on": random.choice(live)}
            if (kind := objects.kinds[on["on"]]) is not self._subject.target:
                with suppress(NoValue, IndexError):
                    other = random.choice(self._members(kind))
                    return on | as_command(other, other.draw(self._subject.drawing(chooser, other)))
                return command
        args = [
            {REF: random.choice(fitting)}
            if (fitting := [name for name in live if type(objects.values[name]) is self._subject.target])
            and slot.hint.holds(objects.values[fitting[0]])
            and random.random() < 0.5
            else value
            for slot, value in callee.slots(Arguments(given.args, {}))
        ]
        kind = self._classes.kind_given_by(callee)
        is_worth_a_name = has_room and (kind is self._subject.target or self._members(kind)) and random.random() < 0.7
        named = {"as": _name(kind, objects)} if is_worth_a_name else {}
        return on | as_command(callee, Arguments(args, given.kwargs)) | named

    def _members(self, kind: Kind) -> list[Callee]:
        """None of a record's, since a port often has it as a plain object, with functions in place of its methods."""
        if kind not in self._drawable:
            names = (
                self._classes.names_of(kind) if isinstance(kind, Stub) or (kind and not fields_of_class(kind)) else []
            )
            is_own = not isinstance(kind, type) or kind in self._classes.by_name.values()
            prefix, skip = getattr(kind, "__name__", ""), self._subject.reference.members.skip
            names = [name for name in names if (name[0] != "_" or name == CALL) and name[-1] != "=" and is_own]
            callees = (self._classes.member(kind, name) for name in names if not is_named(f"{prefix}.{name}", skip))
            self._drawable[kind] = [callee for callee in callees if callee and not callee.obstacle]
        return self._drawable[kind]


def _name(kind: Kind, objects: NamedObjects) -> str:
    return f"{getattr(kind, '__name__', 'function').lower()}{len(objects.values) + 1}"
