"""Ordering the port's statements by how likely each is to be at fault in one failing case.

The earliest difference that agreeing cases don't show comes first, since later ones mostly follow from it.
Nothing is run here: the order depends on the traces alone, and no statement is listed twice.

For example, if `rate` is NaN at line 9, which then throws, and line 4 wrote `rate`, the suspects are 4 and then 9.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from crosshost.suite.statement import plain_name
from crosshost.toolchain.probes.syntax import walk
from crosshost.triage.locate.alignment import is_a_copy
from crosshost.triage.locate.lockstep import Difference, Lockstep
from crosshost.triage.locate.reasons import Reason, Thrown, WrongVariable, is_stack_overflow
from crosshost.triage.locate.sketches import differences
from crosshost.triage.locate.tracer import TracedCase, Tracer
from crosshost.values.stored import Json

# Differences after this many mostly follow from the earlier ones.
_MOST_DIFFERENCES = 4
# This many suspects lead the list. What is only inferred from them is put right behind.
_LEADING = 2
# A name that is not a member of something else.
_VARIABLE = re.compile(r"(?<![\w.$])[\w$]+")


@dataclass(frozen=True)
class Suspect:
    number: int
    # It may lie within the statement, as that of a throw does.
    line: int
    reason: Reason | None = None
    # Whether all that is known is that the case's result is wrong, and comes from here.
    is_the_end: bool = False

    @property
    def why(self) -> str:
        return str(self.reason) if self.reason else ""

    @property
    def is_certain(self) -> bool:
        return isinstance(self.reason, Thrown) and self.reason.is_own_fault


def find_suspects(
    tracer: Tracer, failing: TracedCase, agreeing: Sequence[TracedCase], *, reference_raises: bool
) -> list[Suspect]:
    found = Lockstep(failing.python, failing.port, tracer.partners).differences()
    harmless = [one for one in found if one.key in _known_harmless(tracer)]
    telling = [one for one in found if one.key not in _known_harmless(tracer)]
    thrower = _thrower(tracer, failing, reference_raises)
    if telling:
        telling = [*_traced_back(tracer, telling[0], harmless), *telling[1:]]
    elif thrower:
        telling = _spoilt_inputs(tracer, thrower, failing.port.end, harmless)

    end = None if thrower else failing.port.end
    suspects = [*_of_differences(tracer, telling, end), *_of_first_difference(tracer, found, end)]
    if thrower:
        place = 1 if _may_follow_from(thrower, telling) else 0
        suspects[place:place] = [thrower, *_meant_to_declare(tracer, thrower)]
    if suspects:
        suspects[_LEADING:_LEADING] = _uncompared_input(tracer, suspects[0], failing, agreeing)
    for place, suspect in reversed(list(enumerate(suspects[:_LEADING], 1))):
        suspects[place:place] = _return_in_callback(tracer, suspect, failing)
    return _first_of_each(suspects)


def _first_of_each(suspects: Iterable[Suspect]) -> list[Suspect]:
    first: dict[int, Suspect] = {}
    for suspect in suspects:
        first.setdefault(suspect.number, suspect)
    return list(first.values())


def _known_harmless(tracer: Tracer) -> set[Hashable]:
    """A difference that agreeing cases show too is mostly another way of holding the same value."""
    return tracer.harmless


def _traced_back(tracer: Tracer, difference: Difference, harmless: Sequence[Difference]) -> list[Difference]:
    """Adds the differences in what the first suspect read, even though those did no harm in other cases."""
    number = difference.suspects[0]
    others = [one for one in harmless if one is not difference]
    if not (inputs := _read_by(tracer, number, difference.time, others)):
        return [difference]
    source = next((one for one in inputs if one.is_spoilt), inputs[0])
    earlier = _traced_back(tracer, source, others)
    if source.is_spoilt or _copies_its_partner(tracer, number):
        return [*earlier, difference]
    return [difference, *earlier]


def _copies_its_partner(tracer: Tracer, number: int) -> bool:
    """A statement that reads as its partner does can only have passed a difference on."""
    partner = tracer.partner(number)
    return partner is not None and is_a_copy(tracer.port[number], partner)


def _spoilt_inputs(tracer: Tracer, thrower: Suspect, time: int, harmless: Sequence[Difference]) -> list[Difference]:
    """A NaN or undefined that did no harm in other cases may be what made a statement throw."""
    return [one for one in _read_by(tracer, thrower.number, time, harmless) if one.is_spoilt]


def _read_by(tracer: Tracer, number: int, time: int, found: Sequence[Difference]) -> list[Difference]:
    """The differences, up to that time, in the values that a statement reads."""
    statement = tracer.port[number]
    keys = {(statement.function, plain_name(name)) for name in (*statement.variables, *statement.paths)}
    return [one for one in found if one.time <= time and one.key in keys]


def _of_differences(tracer: Tracer, found: Sequence[Difference], end: int | None) -> list[Suspect]:
    """The leading suspects of the first difference, then the best of each later one, then all the rest."""
    if not found:
        return []
    first, *later = (_of_difference(tracer, one, end) for one in found[:_MOST_DIFFERENCES])
    ordered = [*first[:_LEADING], *(one[0] for one in later), *first, *(suspect for one in later for suspect in one)]
    return [suspect for suspect in ordered if tracer.port[suspect.number].kind != "entry"]


def _of_first_difference(tracer: Tracer, found: Sequence[Difference], end: int | None) -> list[Suspect]:
    """The very first difference gives suspects even if it seems harmless, since a bug may hide in agreeing cases."""
    return _of_differences(tracer, found[:1], end)


def _of_difference(tracer: Tracer, difference: Difference, end: int | None) -> list[Suspect]:
    return [
        Suspect(number, tracer.port[number].line, difference.reason, _is_the_end(tracer, number, difference, end))
        for number in dict.fromkeys(difference.suspects)
    ]


def _is_the_end(tracer: Tracer, number: int, difference: Difference, end: int | None) -> bool:
    returns_a_wrong_value = tracer.port[number].kind == "return" and number != difference.suspects[0]
    return number == difference.seen_at and (difference.time == end or returns_a_wrong_value)


def _thrower(tracer: Tracer, failing: TracedCase, reference_raises: bool) -> Suspect | None:
    """The statement at which the port threw or hung, by the innermost frame of the stack that is the port's own."""
    error, fault = failing.port_trace.raised.get(failing.last_step), failing.port_trace.fault
    # Where the reference raises too, the port probably meant to throw, unless the error is the engine's.
    if reference_raises and not (error and error.classes[0] in ("TypeError", "ReferenceError")):
        return None
    stack = error.stack if error else fault.stack if fault else ""
    # A stack overflows at whichever call comes last, which says nothing of the fault.
    if is_stack_overflow(stack, error):
        return None
    for place in stack.splitlines():
        file, _, line = place.rpartition(":")
        if line.isdecimal() and (around := tracer.statements_around(file, int(line))):
            latest = next((number for number in reversed(failing.port.order) if number in around), around[-1])
            return Suspect(latest, int(line), Thrown.parse(place, error) if error else None)
    return None


def _may_follow_from(thrower: Suspect, found: Sequence[Difference]) -> bool:
    """Whether an earlier mistake may be what made the line throw."""
    if thrower.is_certain:
        return False
    if isinstance(thrower.reason, Thrown) and thrower.reason.is_call_of_no_function:
        return any(difference.seen_at == thrower.number for difference in found)
    return bool(found)


def _meant_to_declare(tracer: Tracer, thrower: Suspect) -> list[Suspect]:
    """For a name that isn't defined: the port's earlier statements whose partners give it a value."""
    if not (isinstance(thrower.reason, Thrown) and thrower.reason.undefined_name):
        return []
    name = plain_name(thrower.reason.undefined_name)
    return [
        Suspect(number, tracer.port[number].line, thrower.reason)
        for number, partner in tracer.partners.items()
        if number < thrower.number and name in map(plain_name, tracer.reference[partner].assigned)
    ]


def _uncompared_input(
    tracer: Tracer, suspect: Suspect, failing: TracedCase, agreeing: Sequence[TracedCase]
) -> list[Suspect]:
    """The first statement that gave a suspect a value which no pair of statements could compare."""
    statement = tracer.port[suspect.number]
    for name in dict.fromkeys(_VARIABLE.findall(statement.code)):
        key = plain_name(name)
        if name in statement.assigned:
            continue
        if not failing.port.changes.get(key) and not failing.port.is_whole:
            # The trace ended before the variable had a value, so its last assignment in the source is taken.
            for number in reversed(range(suspect.number)):
                if name in tracer.port[number].assigned and tracer.port[number].function == statement.function:
                    return [Suspect(number, tracer.port[number].line)]
        elif (values := _set_once_and_differs(key, failing)) and not any(
            _set_once_and_differs(key, other) for other in agreeing
        ):
            number = failing.port.changes[key][0].number
            if tracer.port[number].kind != "entry":
                return [Suspect(number, tracer.port[number].line, WrongVariable(name, *values))]
    return []


def _set_once_and_differs(name: str, case: TracedCase) -> tuple[Json, Json] | None:
    """The two values of a variable that each side sets just once, if they differ."""
    match case.python.changes.get(name), case.port.changes.get(name):
        case [python], [port] if any(differences(python.value, port.value, holes=False)):
            return python.value, port.value
    return None


def _return_in_callback(tracer: Tracer, suspect: Suspect, failing: TracedCase) -> list[Suspect]:
    """The last `return` that ran in a suspect's callbacks. Python has it all in one statement, so it has no partner."""
    outer = tracer.statements[suspect.number]
    returns = {node for part in outer.parts for node in walk(part) if node.type == "return_statement"} - {outer.node}
    for number in dict.fromkeys(reversed(failing.port.order)):
        if tracer.statements[number].node in returns:
            return [replace(suspect, number=number, line=tracer.port[number].line)]
    return []
