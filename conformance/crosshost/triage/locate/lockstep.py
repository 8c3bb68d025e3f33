"""Where two traced runs part.

Within a step, the n-th run of a statement is held against the n-th run of its partner.
"""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from crosshost.suite.statement import END, MAX_EVENTS, OUTCOME, READ, START, STEP, Statement, plain_name
from crosshost.triage.locate.contrast import contrast
from crosshost.triage.locate.sketches import UNDEFINED, UNKNOWN, differences, is_spoilt, part_at
from crosshost.values.paths import Steps
from crosshost.values.stored import Json


class Parting(NamedTuple):
    # The port's statements that may be at fault, the likeliest first.
    suspects: tuple[int, ...]
    # The port's statement at which it showed.
    seen_at: int
    why: str
    # The same for the same parting in another case.
    key: Hashable
    time: int
    # Whether the port's value is one that no other way of writing it would explain, such as NaN.
    is_spoilt: bool = False


@dataclass
class _Visit:
    """One run of a statement, or one turn of a loop."""

    number: int
    time: int
    step: int
    # By plain name: the name as it is written, the value, and when it was read.
    values: dict[str, tuple[str, Json, int]] = field(default_factory=dict)
    outcome: tuple[Json, int] | None = None


class _Change(NamedTuple):
    time: int
    number: int
    function: str
    value: Json
    seen_at: int


class Run:
    def __init__(self, statements: Sequence[Statement], events: Sequence[Json]):
        self.statements = statements
        self.end = len(events) - 1
        self.is_whole = len(events) < MAX_EVENTS
        self.visits: dict[int, list[_Visit]] = defaultdict(list)
        self.changes: dict[str, list[_Change]] = defaultdict(list)
        # The statements in the order in which they began.
        self.order: list[int] = []
        self._waiting: dict[int, list[_Visit]] = defaultdict(list)
        self._step = 0
        for time, (number, what, value) in enumerate(events):
            if what == STEP:
                self._step = number
            else:
                self._take(time, number, what, value)

    @property
    def last_whole_step(self) -> float:
        return math.inf if self.is_whole else max(self._step - 1, 1)

    def sightings(self) -> Iterator[tuple[int, str, Json]]:
        """Each value that a variable or a path was seen to have, with the statement and the name as it is written."""
        for number, visits in self.visits.items():
            yield from ((number, name, value) for visit in visits for name, value, _ in visit.values.values())
        for key, changes in self.changes.items():
            for change in changes:
                names = (name for name in self.statements[change.seen_at].variables if plain_name(name) == key)
                yield from ((change.seen_at, name, change.value) for name in names)

    def _begin(self, number: int, time: int) -> _Visit:
        self.visits[number].append(visit := _Visit(number, time, self._step))
        self.order.append(number)
        return visit

    def _take(self, time: int, number: int, what: int, value: Json) -> None:
        statement, waiting = self.statements[number], self._waiting[number]
        if what == START:
            waiting.append(visit := self._begin(number, time))
            # What a statement only assigns has no value yet that matters.
            visit.values = {
                plain_name(name): (name, one, time)
                for name, one in zip(statement.variables, value, strict=True)
                if name not in statement.assigned or _reads_too(statement, name)
            }
        elif what == READ and waiting:
            name = statement.paths[value[0]]
            waiting[-1].values.setdefault(plain_name(name), (name, value[1], time))
        elif what == OUTCOME:
            visit = waiting.pop() if waiting else self._begin(number, time)
            visit.outcome = value, time
        elif what == END:
            before = waiting.pop().values if waiting and statement.kind == "simple" else {}
            # An argument is the doing of the statement that made the call.
            is_entry = statement.kind == "entry"
            author = self.order[-1] if is_entry and self.order else number
            for name, one in zip(statement.variables, value, strict=True):
                key = plain_name(name)
                if name in statement.assigned or (key in before and before[key][1] != one):
                    self.changes[key].append(_Change(time, author, statement.function, one, number))
            if is_entry:
                self.visits[number].append(_Visit(number, time, self._step))

    def authors(self, name: str, value: Json, steps: Steps, visit: _Visit, time: int) -> list[int]:
        """The statement since which a part of the variable has had its value, and then others that changed it."""
        function, wrong = self.statements[visit.number].function, part_at(value, steps)
        changes = [change for change in self.changes[name] if change.time < time]
        changes = [change for change in changes if "." in name or change.function == function] or changes
        index = next((at for at in reversed(range(len(changes))) if changes[at].value == value), len(changes) - 1)
        latest = index
        while index > 0 and steps and not self._assigns(changes[index], name):
            if part_at(changes[index - 1].value, steps) != wrong:
                break
            index -= 1
        if changes:
            return [changes[index].number, changes[latest].number]
        # It was set before anything was traced: at the top of a module, or as a field's first value.
        return [
            number
            for number, one in enumerate(self.statements)
            if name in map(plain_name, one.assigned) and not one.function
        ]

    def _assigns(self, change: _Change, name: str) -> bool:
        return name in map(plain_name, self.statements[change.number].assigned)


def _reads_too(statement: Statement, name: str) -> bool:
    if statement.kind == "loop":
        return False
    words = re.findall(rf"(?<![\w.]){re.escape(name)}(?!\w)\s*([-+*/%&|^<>?]+=|\+\+|--)?", statement.code)
    return len(words) > 1 or any(words) or statement.code.startswith(("++", "--"))


class Lockstep:
    def __init__(self, python: Run, port: Run, partners: Mapping[int, int]):
        self._python, self._port, self._partners = python, port, partners
        self._ports_of = {partner: number for number, partner in partners.items()}
        # When each container was first seen to be the same on both sides.
        self._first_agreed: dict[Hashable, int] = {}

    def _side_by_side(self, partner: int, number: int) -> Iterator[tuple[_Visit, _Visit]]:
        """One side may pass a statement in a step where the other refuses earlier, so each step starts afresh."""
        ours = {step: list(visits) for step, visits in groupby(self._python.visits[partner], attrgetter("step"))}
        for step, theirs in groupby(self._port.visits[number], attrgetter("step")):
            yield from zip(ours.get(step, ()), theirs, strict=False)

    def partings(self) -> list[Parting]:
        """The first of each kind, in the port's order of time."""
        found: dict[Hashable, Parting] = {}
        for number, partner in self._partners.items():
            for ours, theirs in self._side_by_side(partner, number):
                if partings := list(self._compare(ours, theirs)):
                    for parting in partings:
                        if parting.key not in found or parting.time < found[parting.key].time:
                            found[parting.key] = parting
                    # After this, the n-th runs are no longer of the same moment.
                    if any(parting.key == number for parting in partings):
                        break
        return sorted(found.values(), key=lambda parting: parting.time)

    def harmless(self) -> set[Hashable]:
        """The keys of the partings that mean nothing, given that the two runs end alike.

        A bug can be hidden from the end too. A variable that the port merely holds in another form is told
        from that by two things: it differs from the start, and no branch goes the other way for it.
        """
        partings = self.partings()
        telling: set[Hashable] = set()
        for parting in partings:
            statement = self._port.statements[parting.seen_at]
            if parting.key == parting.seen_at and statement.kind != "return":
                telling.update((statement.function, plain_name(name)) for name in statement.variables)
            elif self._first_agreed.get(parting.key, parting.time) < parting.time:
                telling.add(parting.key)
        return {parting.key for parting in partings} - telling

    def _compare(self, ours: _Visit, theirs: _Visit) -> Iterator[Parting]:
        statement, number = self._port.statements[theirs.number], theirs.number
        variables = set(map(plain_name, statement.variables))
        for key, (name, value, time) in theirs.values.items():
            expected = ours.values[key][1] if key in ours.values else UNKNOWN
            if next(differences(expected, value, holes=False), None):
                base = (
                    key
                    if key in variables
                    else max((one for one in variables if key.startswith(one)), key=len, default="")
                )
                suspects = self._authors(base, ours, theirs, wanted=None if base == key else [value])
                why = contrast(f"`{name}`", expected, value)
                yield Parting(
                    (*suspects, number), number, why, (statement.function, key), time, is_spoilt(expected, value)
                )
            elif type(value) in (list, dict) and value == expected != UNKNOWN:
                agreed = self._first_agreed.get((statement.function, key), time)
                self._first_agreed[statement.function, key] = min(agreed, time)
        if ours.outcome and theirs.outcome and next(differences(ours.outcome[0], theirs.outcome[0], holes=True), None):
            (expected, _), (value, time) = ours.outcome, theirs.outcome
            # Only a list's unset items can still be wrong here, and they matter if they are what is returned.
            has_holes = statement.kind == "return" and any(word in str(value) for word in ("undefined", "NaN"))
            authors = [
                one
                for name in theirs.values
                if has_holes and name in variables
                for one in self._authors(name, ours, theirs, None)
            ]
            yield Parting((*authors, number), number, _outcome_text(statement, expected, value), number, time)

    def _authors(self, name: str, ours: _Visit, theirs: _Visit, wanted: list[Json] | None) -> list[int]:
        """Who made the variable wrong. `wanted` holds the wrong value that was read from within it."""
        if name not in ours.values or name not in theirs.values:
            return []
        expected, (_, value, time) = ours.values[name][1], theirs.values[name]
        wrong = list(differences(expected, value, holes=False)) if wanted is None else []
        wrong = wrong or [pair for pair in differences(expected, value, holes=True) if not wanted or pair[1] in wanted]
        if not wrong:
            return []
        steps = wrong[0][0]
        authors = self._port.authors(name, value, steps, theirs, time)
        # If the port's value is one that Python had earlier, the port missed a change that Python made.
        changes = [change for change in self._python.changes[name] if change.time < ours.time]
        makers = self._python.authors(name, expected, steps, ours, ours.time)
        earlier = [change for change in changes if change.number != makers[0]][-1:] if makers else []
        had = [part for change in earlier if (part := part_at(change.value, steps)) not in (UNKNOWN, UNDEFINED)]
        is_stale = any(not any(differences(part, wrong[0][1], holes=True)) for part in had)
        is_named = makers and authors and self._partners.get(authors[0]) == makers[0]
        missed = [self._ports_of[makers[0]]] if makers and makers[0] in self._ports_of and not is_named else []
        if not is_stale:
            return [*authors, *missed]
        made = max(change.time for change in changes if change.number == makers[0])
        return [*self._instead_of(made, time), *authors, *missed]

    def _instead_of(self, python_time: int, before: int) -> list[int]:
        """What the port did where Python went on to this moment: their last common statement, and the port's next."""
        common = [
            (ours.time, theirs)
            for number, partner in self._partners.items()
            for ours, theirs in self._side_by_side(partner, number)
            if ours.time <= python_time and theirs.time < before
        ]
        if not common:
            return []
        _, last = max(common, key=lambda pair: pair[0])
        statements = self._port.statements
        later = [visit for visits in self._port.visits.values() for visit in visits if visit.time > last.time]
        after = min(later, key=lambda visit: visit.time, default=last).number
        goes_on = (
            statements[last.number].kind != "simple" and statements[after].function == statements[last.number].function
        )
        return [after, last.number] if goes_on else [last.number]


def _outcome_text(statement: Statement, expected: Json, value: Json) -> str:
    if statement.kind == "loop":
        return "the loop goes on in Python, and ends here" if expected else "the loop ends in Python, and goes on here"
    return contrast("the condition" if statement.kind == "test" else "the result", expected, value, holes=True)
