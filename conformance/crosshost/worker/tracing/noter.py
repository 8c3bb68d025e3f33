"""What the rewritten reference calls as it runs. js/node/tracing.ts is its twin; see suite/statement.py."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from crosshost.suite.statement import (
    FEW_EVENTS,
    MAX_CALLS,
    MAX_EVENTS,
    MAX_LATE_EVENTS,
    NO_FUNCTION,
    OUTCOME,
    READ,
    SNAPSHOT_ROOM,
    START,
    STEP,
    WROTE,
    Focus,
)
from crosshost.values.attributes import fields_of
from crosshost.values.stored import Json
from crosshost.worker.tracing.looks import passive
from crosshost.worker.tracing.sketch import UNKNOWN, sketch
from crosshost.worker.tracing.snapshot import Snapshots

Getter = Callable[[], Any]


@dataclass
class _Frame:
    """A call that has not ended."""

    function: int
    # Whether its statements are noted.
    is_on: bool
    # Its place among the noted calls, or else that of the nearest noted call around it.
    place: int = -1
    # What is sent of it, if it is noted.
    call: dict[str, Any] | None = None
    ran: dict[int, None] = field(default_factory=dict)
    inputs: Callable[[], list[Any]] = list
    result: Any = None


class Noter:
    def __init__(self) -> None:
        # The fields of the next case's Focus.
        self.focus: dict[str, Any] = {}
        # The rewritten code reads these two, and calls nothing here while they are false.
        self.on = self.in_focus = False
        self._begin_case()

    def _begin_case(self) -> None:
        self._focus = focus = Focus(**self.focus)
        self._steps = None if focus.steps is None else set(focus.steps)
        self._chosen = None if focus.chosen is None else set(map(tuple, focus.chosen))
        self._events: list[Json] = []
        self._calls: list[dict[str, Any]] = []
        self._snapshots = Snapshots(SNAPSHOT_ROOM)
        self._frames: list[_Frame] = []

    @property
    def notes(self) -> dict[str, Json]:
        self.on = self.in_focus = False
        if self._focus.notes == "statements":
            return {"events": self._events}
        return {"calls": [call | {"ran": list(call["ran"])} for call in self._calls], "table": self._snapshots.table}

    def begin_step(self, step: int) -> None:
        if not step:
            self._begin_case()
        self.on = self.in_focus = (self._steps is None or step in self._steps) and len(self._events) < MAX_EVENTS
        if self.in_focus:
            self._step, self._counts, self._frames = step, Counter[int](), []
            self._noted, self._late = Counter[int](), 0
            self._last_call = min(len(self._calls) + 1 + (self._focus.most_calls or MAX_CALLS), MAX_CALLS)
            self._note(step, STEP, lambda: None)
            self.enter(NO_FUNCTION, lambda: None, (), {})

    def _looked(self, look: Getter) -> Any:
        # Looking at a value may run a property, which is traced code too.
        flags, self.on, self.in_focus = (self.on, self.in_focus), False, False
        try:
            return look()
        finally:
            self.on, self.in_focus = flags

    def enter(self, function: int, own: Getter, arguments: Sequence[Any], held: dict[str, Getter]) -> None:
        """`own` gives `self`, and `held` the variables around the function, which count as fields of `self`."""
        nth, outer = self._counts[function], self._frames[-1] if self._frames else _Frame(NO_FUNCTION, is_on=False)
        self._counts[function] += 1
        is_chosen = self._chosen is None or (function, nth) in self._chosen or (function, -1) in self._chosen
        frame = _Frame(function, is_on=True, place=outer.place)
        if self._focus.notes == "statements":
            frame.is_on = is_chosen or (outer.is_on and function not in self._focus.muted)
        elif len(self._calls) < self._last_call:
            frame.inputs = lambda: [_with_held(_value_of(own), held), *arguments]
            before = self._looked(lambda: self._snapshots.take(frame.inputs(), is_deep=is_chosen))
            frame.call = {"function": function, "parent": outer.place, "step": self._step, "size": 0}
            frame.call |= {"ran": frame.ran, "before": before, "whole": is_chosen}
            frame.place = len(self._calls)
            self._calls.append(frame.call)
        else:
            frame.is_on = False
        self._frames.append(frame)
        self.on = frame.is_on

    def _frame_of(self, function: int) -> _Frame | None:
        """Calls that await may end in any order."""
        return next((frame for frame in reversed(self._frames) if frame.function == function), None)

    def threw(self, function: int) -> None:
        if (frame := self._frame_of(function)) and frame.call:
            frame.call["threw"] = True

    def leave(self, function: int) -> None:
        if not (frame := self._frame_of(function)):
            return
        del self._frames[next(at for at in reversed(range(len(self._frames))) if self._frames[at] is frame)]
        if call := frame.call:
            take = self._snapshots.take
            call["after"] = self._looked(lambda: take([*frame.inputs(), frame.result], is_deep=call["whole"]))
            call["whole"] &= self._snapshots.room > 0
        self.on = self._frames[-1].is_on

    def _note(self, number: int, what: int, look: Getter) -> None:
        if self._focus.notes == "statements":
            is_late = len(self._events) >= MAX_EVENTS
            self._late += is_late
            if self._late > MAX_LATE_EVENTS:
                self.on = self.in_focus = False
            elif not is_late or self._noted[number] < FEW_EVENTS:
                self._noted[number] += 1
                self._events.append([number, what, self._looked(look)])
        elif what == START and (frame := self._frames[-1]).call:
            frame.call["size"] += 1
            frame.ran.pop(number, None)
            frame.ran[number] = None

    def values(self, number: int, what: int, *getters: Getter) -> None:
        self._note(number, what, lambda: list(map(_sketch_of, getters)))

    def read(self, number: int, index: int, value: Any) -> Any:
        self._note(number, READ, lambda: [index, _sketch_of(lambda: value)])
        return value

    def target(self, number: int, index: int, getter: Getter) -> None:
        self._note(number, READ, lambda: [index, _sketch_of(getter)])

    def wrote(self, number: int, getter: Getter) -> None:
        self._note(number, WROTE, lambda: _sketch_of(getter))

    def outcome(self, number: int, value: Any) -> Any:
        self._note(number, OUTCOME, lambda: _sketch_of(lambda: value))
        return value

    def returned(self, number: int, function: int, value: Any) -> Any:
        if frame := self._frame_of(function):
            frame.result = value
        return self.outcome(number, value)


def _value_of(getter: Getter) -> Any:
    try:
        return getter()
    except Exception:
        return UNKNOWN


def _sketch_of(getter: Getter) -> Json:
    return _value_of(lambda: sketch(getter()))


def _with_held(own: Any, held: dict[str, Getter]) -> Any:
    if not held:
        return own
    fields = {} if own is UNKNOWN else _value_of(lambda: fields_of(passive(own))) or {}
    return SimpleNamespace(**{name: _value_of(getter) for name, getter in held.items()} | fields)
