"""Ordering the port's statements by how likely each is to be at fault in one failing case.

A line that throws comes first, and then the guilty call's earliest difference that agreeing cases don't show, since
later ones mostly follow from it.
Nothing is run here: the order depends on the traces alone, and no statement is listed twice.

For example, if `rate` first differs where line 9 reads it, and line 4 wrote it, the suspects are 4 and then 9.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from crosshost.suite.statement import plain_name
from crosshost.toolchain.probes.syntax import walk
from crosshost.triage.locate.descent import GuiltyCall
from crosshost.triage.locate.lockstep import Difference, Lockstep
from crosshost.triage.locate.reasons import Reason, Thrown, WrongOutcome, WrongVariable, is_stack_overflow
from crosshost.triage.locate.sketches import kind_of
from crosshost.triage.locate.snapshots import are_comparable, has_drifted
from crosshost.triage.locate.tracer import TracedCase, Tracer
from crosshost.triage.locate.wrong_writes import wrong_writes

# Differences after this many mostly follow from the earlier ones.
_MOST_DIFFERENCES = 4
# This many suspects lead the list. What is only inferred from them is put right behind.
_LEADING = 2


@dataclass(frozen=True)
class Suspect:
    number: int
    # It may lie within the statement, as that of a throw does.
    line: int
    reason: Reason | None = None
    # Whether all that is known is that the case's result is wrong, and comes from here.
    is_the_end: bool = False

    @property
    def is_certain(self) -> bool:
        return isinstance(self.reason, Thrown) and self.reason.is_own_fault


def find_suspects(
    tracer: Tracer,
    failing: TracedCase,
    guilty: GuiltyCall,
    *,
    reference_raises: bool,
    errors_differ: bool,
    is_whole_case: bool,
) -> list[Suspect]:
    found = Lockstep(failing.python, failing.port, tracer.partners).differences()
    telling = [one for one in found if one.key not in _known_harmless(tracer)]
    telling = _with_wrong_writes(telling, list(wrong_writes(failing, guilty.step, guilty.parts)))
    telling = _guilty_call_first(tracer, sorted(telling, key=_is_drift), guilty)
    telling[:0] = _of_definitions(tracer, found, telling[:1])
    # Where both sides raise and nothing differs before, they can only differ in what they raise.
    is_meant = reference_raises and (bool(telling) or not errors_differ)
    thrower = _thrower(tracer, failing, is_meant) if guilty.step == failing.last_step else None
    end = None if thrower else failing.port.end
    suspects = _of_differences(tracer, telling, end)
    if all(one.is_the_end for one in suspects) or is_whole_case:
        suspects += _of_first_difference(tracer, found, guilty, end)
    if thrower:
        suspects.insert(0, thrower)
    for place, suspect in reversed(list(enumerate(suspects[:_LEADING], 1))):
        suspects[place:place] = _return_in_callback(tracer, suspect, failing)
    return _first_of_each(suspects)


def _with_wrong_writes(found: list[Difference], writes: list[Difference]) -> list[Difference]:
    """The first wrong write is known to matter. It leads, unless it read a wrong value or a branch differed before."""
    ordered = sorted([*found, *writes], key=lambda one: one.time)
    if not writes:
        return ordered
    first = min(writes, key=lambda one: one.time)
    earlier = (one for one in found if one.time < first.time)
    if any(one.seen_at == first.seen_at or isinstance(one.reason, WrongOutcome) for one in earlier):
        return ordered
    return [first, *(one for one in ordered if one is not first)]


def _is_drift(difference: Difference) -> bool:
    return has_drifted(difference.reason.python, difference.reason.port)


def _guilty_call_first(tracer: Tracer, found: list[Difference], guilty: GuiltyCall) -> list[Difference]:
    """What differs before a call with equal inputs is of no consequence, unless the call reads it by another way."""
    own = set(guilty.own)
    within = [one for one in found if one.step == guilty.step and one.seen_at in own]
    writer = within[0].suspects[0] if within else None
    if writer is not None and writer not in own and tracer.port[writer].function:
        return found
    if not within and guilty.has_known_inputs:
        return []
    return [*within, *(one for one in found if one not in within)]


def _of_definitions(tracer: Tracer, found: Sequence[Difference], first: Sequence[Difference]) -> list[Difference]:
    """A wrong constant differs in agreeing cases too. It counts where a statement that reads it goes wrong first."""
    statements = (tracer.port[number] for one in first for number in one.suspects[:1])
    read = {(one.function, plain_name(name)) for one in statements for name in (*one.variables, *one.paths)}
    return [
        one
        for one in found
        if one.key in read and one not in first and isinstance(one.reason, WrongVariable)
        if kind_of(one.reason.python) == kind_of(one.reason.port)
        if tracer.port[one.suspects[0]].function in ("", "constructor") and one.suspects[0] != one.seen_at
    ]


def _first_of_each(suspects: Iterable[Suspect]) -> list[Suspect]:
    first: dict[int, Suspect] = {}
    for suspect in suspects:
        first.setdefault(suspect.number, suspect)
    return list(first.values())


def _known_harmless(tracer: Tracer) -> set[Hashable]:
    """A difference that agreeing cases show too is mostly another way of holding the same value."""
    return tracer.harmless


def _of_differences(tracer: Tracer, found: Sequence[Difference], end: int | None) -> list[Suspect]:
    """The leading suspects of the first difference, then the best of each later one, then all the rest."""
    if not found:
        return []
    first, *later = (_of_difference(tracer, one, end) for one in found[:_MOST_DIFFERENCES])
    ordered = [*first[:_LEADING], *(one[0] for one in later), *first, *(suspect for one in later for suspect in one)]
    return [suspect for suspect in ordered if tracer.port[suspect.number].kind != "entry"]


def _of_first_difference(
    tracer: Tracer, found: Sequence[Difference], guilty: GuiltyCall, end: int | None
) -> list[Suspect]:
    """A bug may hide in agreeing cases, so the guilty call's first difference gives suspects even if it seems harmless.

    A constant or a table that is held in another way doesn't, nor a value of another kind.
    """
    computed = [
        one
        for one in found
        if tracer.port[one.suspects[0]].function and are_comparable(one.reason.python, one.reason.port)
    ]
    return _of_differences(tracer, _guilty_call_first(tracer, computed, guilty)[:1], end)


def _of_difference(tracer: Tracer, difference: Difference, end: int | None) -> list[Suspect]:
    return [
        Suspect(number, tracer.port[number].line, difference.reason, _is_the_end(tracer, number, difference, end))
        for number in dict.fromkeys(difference.suspects)
    ]


def _is_the_end(tracer: Tracer, number: int, difference: Difference, end: int | None) -> bool:
    returns_a_wrong_value = tracer.port[number].kind == "return" and number != difference.suspects[0]
    is_last = difference.time == end and tracer.port[number].kind != "simple"
    return number == difference.seen_at and (is_last or returns_a_wrong_value)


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


def _return_in_callback(tracer: Tracer, suspect: Suspect, failing: TracedCase) -> list[Suspect]:
    """The last `return` that ran in a suspect's callbacks. Python has it all in one statement, so it has no partner."""
    outer = tracer.statements[suspect.number]
    returns = {node for part in outer.parts for node in walk(part) if node.type == "return_statement"} - {outer.node}
    for number in dict.fromkeys(reversed(failing.port.order)):
        if tracer.statements[number].node in returns:
            return [replace(suspect, number=number, line=tracer.port[number].line)]
    return []
