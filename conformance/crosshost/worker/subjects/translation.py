"""Puts a case's commands into the port's terms, without running them. See Command in js/core/calls.ts."""

from contextlib import suppress
from functools import lru_cache, partial

from crosshost.values.calls import is_wait
from crosshost.values.stored import Json, dump, load, restore, store
from crosshost.worker.calls.callee import Callee
from crosshost.worker.calls.port_view import PortView
from crosshost.worker.hints.hint import Rejected
from crosshost.worker.subjects.objects import Classes, Kinds, Owner
from crosshost.worker.subjects.subject import or_unfit

# Explaining a failure translates the same commands again and again, so this many short ones are remembered.
_REMEMBERED = 15_000
_LONGEST_REMEMBERED_BYTES = 500


class Translator:
    def __init__(self, owner: Owner, classes: Classes, inbound: PortView, *, as_lists: bool):
        """With `as_lists`, a plain call is just its arguments, as a host in another language is promised."""
        self._owner, self._classes, self._inbound, self._as_lists = owner, classes, inbound, as_lists
        self._remembered = lru_cache(_REMEMBERED)(lambda text: self._translated(load(text), {}))

    def __call__(self, commands: list[Json]) -> list[Json]:
        translate = partial(self._one, {})
        return [command if is_wait(command) else or_unfit(translate, command) for command in commands]

    def _one(self, kinds: Kinds, command: Json) -> Json:
        text = dump(command)
        is_remembered = len(text) <= _LONGEST_REMEMBERED_BYTES and b'"as":' not in text and b'"on":' not in text
        return self._remembered(text) if is_remembered else self._translated(command, kinds)

    def _translated(self, command: Json, kinds: Kinds) -> Json:
        callee, given = self._classes.parse_unrun(restore(command), kinds)
        # What Python's class refuses goes to the port as plain data, and the port must refuse it too.
        with suppress(Rejected):
            given = callee.read_for_a_call(given)
        args, marks = store(callee.for_port(given, self._inbound)), self._marks(command, callee)
        if self._as_lists and not marks:
            return args
        if callee.layout.get("options") == "last" and callee.has_options_in(given):
            marks["endsInOptions"] = True
        return {callee.action: callee.name if callee.action == "new" else callee.port_name, "args": args} | marks

    def _marks(self, command: Json, callee: Callee) -> dict[str, Json]:
        marks = {key: command[key] for key in ("on", "as") if type(command) is dict and key in command}
        if callee.twins or self._owner.callees.get(callee.name) is not callee:
            marks["layout"] = callee.layout
        if ("as" in marks or callee.action == "new") and self._classes.kind_given_by(callee) is self._owner.target:
            marks["givesOwn"] = True
        return marks
