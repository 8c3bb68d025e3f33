"""The calls that both sides made in some steps, each of the port's held against its partner in Python.

A call's inputs are its object and its arguments. Its outputs are its result, and what it changed in its inputs.
Two calls are partners if their functions are paired, and they are the n-th of the step to get the same plain arguments.

For example, `self._spend(30)` and `spend(s, 30)` have equal inputs if `self` and `s` agree in the fields that both
have. If `gold` then differs, that is a wrong output.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from crosshost.suite.statement import NO_FUNCTION, Statement, plain_name
from crosshost.triage.locate.sketches import UNDEFINED, UNKNOWN, is_scalar
from crosshost.triage.locate.snapshots import (
    SnapshotComparer,
    WrongPart,
    are_comparable,
    expanded,
    looked_up,
    shares_fields,
)
from crosshost.values.stored import Json

# The names of a call's values that are no parameters. No parameter can have them.
OWN = "#self"
RESULT = "#result"


@dataclass(eq=False)
class Call:
    """A step counts as a call too, of NO_FUNCTION."""

    function: int
    step: int
    # How many calls of its function came earlier in the step.
    nth: int
    parent: "Call | None"
    # How many statements it ran itself, and which, in the order in which each last ran.
    size: int
    ran: Sequence[int]
    # By plain name. `after` is empty if the call never ended.
    before: Mapping[str, Json]
    after: Mapping[str, Json]
    threw: bool
    # Whether its containers were looked at.
    is_whole: bool
    children: list["Call"] = field(default_factory=list)

    def and_below(self) -> list["Call"]:
        """Itself and all the calls within it, in the order in which they ended."""
        found, waiting = [], [self]
        while waiting:
            found.append(call := waiting.pop())
            waiting += call.children
        return found[::-1]


def calls_in(notes: Json, statements: Sequence[Statement]) -> list[Call]:
    """In the order in which they began."""
    values, calls, counts = expanded(notes["table"]), list[Call](), Counter[tuple[int, int]]()
    for noted in notes["calls"]:
        function, step = noted["function"], noted["step"]
        parameters = () if function == NO_FUNCTION else statements[function].assigned
        names = (OWN, *map(plain_name, parameters), RESULT)
        before, after = (dict(zip(names, looked_up(noted.get(key, ()), values))) for key in ("before", "after"))  # noqa: B905
        parent = calls[noted["parent"]] if noted["parent"] >= 0 else None
        nth, threw = counts[step, function], noted.get("threw", False)
        calls.append(
            Call(function, step, nth, parent, noted["size"], noted["ran"], before, after, threw, noted["whole"])
        )
        counts[step, function] += 1
        if parent:
            parent.children.append(calls[-1])
    return calls


class PairedCall(NamedTuple):
    python: Call
    port: Call
    # The parts that differ, by a key that identifies the difference across calls and cases.
    inputs: Mapping[Hashable, WrongPart]
    # The same for after the call. It has those of the inputs that still differ.
    outputs: Mapping[Hashable, WrongPart]
    # Whether every argument has a partner that it can be compared with.
    has_known_inputs: bool
    # Whether both gave a result that could be compared.
    has_known_result: bool
    is_whole: bool


def paired_calls(python: Sequence[Call], port: Sequence[Call], functions: Mapping[int, int]) -> dict[Call, PairedCall]:
    """By the port's call, in the order in which those began. `functions` leads from the port's entries to Python's."""
    ours, theirs = _by_function(python), _by_function(port)
    partners: dict[Call, Call] = {}
    for (step, function), calls in theirs.items():
        if function in functions:
            partners |= _partners(ours.get((step, functions[function]), []), calls)
    comparer = SnapshotComparer()
    return {call: _compared(partners[call], call, comparer) for call in port if call in partners}


def _by_function(calls: Sequence[Call]) -> dict[tuple[int, int], list[Call]]:
    found = defaultdict(list)
    for call in calls:
        found[call.step, call.function].append(call)
    return found


def _partners(python: Sequence[Call], port: Sequence[Call]) -> dict[Call, Call]:
    """One side may make further calls, as when the other has the same code in line. Those are left out."""
    if len(python) == len(port):
        return dict(zip(port, python, strict=True))
    waiting: dict[Hashable, list[Call]] = defaultdict(list)
    for call in reversed(python):
        waiting[_plain_arguments(call)].append(call)
    found = {call: alike.pop() for call in port if (alike := waiting[_plain_arguments(call)])}
    return found or dict(zip(port, python, strict=False))


def _plain_arguments(call: Call) -> Hashable:
    return tuple(value for value in call.before.values() if type(value) in (int, float, str, bool))


def _paired_names(python: Call, port: Call) -> tuple[dict[str, str], bool]:
    """From the port's names of inputs to Python's, and whether no argument is left over."""
    names = {name: name for name in port.before if name in python.before}
    ours, theirs = ([name for name in call.before if name not in names] for call in (python, port))
    # One side's object may be the other's argument.
    if not shares_fields(python.before[OWN], port.before[OWN]):
        if state := next((name for name in theirs if shares_fields(python.before[OWN], port.before[name])), None):
            names[state] = names.pop(OWN)
            theirs.remove(state)
        elif state := next((name for name in ours if shares_fields(python.before[name], port.before[OWN])), None):
            names[OWN] = state
            ours.remove(state)
    if len(ours) != len(theirs):
        ours = [name for name in ours if python.before[name] is not None]
        theirs = [name for name in theirs if port.before[name] not in (None, UNDEFINED)]
    if len(ours) == len(theirs):
        return names | dict(zip(theirs, ours, strict=True)), True
    return names, False


def _compared(python: Call, port: Call, comparer: SnapshotComparer) -> PairedCall:
    def wrong(
        names: Mapping[str, str], ours: Mapping[str, Json], theirs: Mapping[str, Json]
    ) -> Iterator[tuple[Hashable, WrongPart]]:
        for name, partner in names.items():
            if partner != OWN or not (is_scalar(ours[OWN]) or is_scalar(theirs[name])):
                for part in comparer.wrong_parts(ours[partner], theirs[name]):
                    # A field means the same in every function that sees it.
                    yield (part.fields[0] if part.fields else (port.function, name), part.kinds), part

    names, is_complete = _paired_names(python, port)
    arguments = ((python.before[partner], port.before[name]) for name, partner in names.items() if partner != OWN)
    has_known_inputs = is_complete and all(are_comparable(*pair) for pair in arguments)
    inputs = dict(wrong(names, python.before, port.before))
    pair = PairedCall(python, port, inputs, inputs, has_known_inputs, False, python.is_whole and port.is_whole)
    if not (python.after and port.after):
        return pair
    results = python.after[RESULT], port.after[RESULT]
    if python.threw or port.threw:
        # The state that a failed call leaves is often another, as a reducer changes only a copy.
        outcome: dict[Hashable, WrongPart] = {((port.function, RESULT), python.threw): WrongPart((), UNKNOWN, UNKNOWN)}
        return pair if python.threw == port.threw else pair._replace(outputs=inputs | outcome)
    if results[0] is None and shares_fields(python.after[OWN], results[1]):
        # A reducer or a factory returns what a method or a constructor leaves in `self`.
        names = {name: partner for name, partner in names.items() if partner != OWN} | {RESULT: OWN}
    else:
        names[RESULT] = RESULT
    has_known_result = results[0] is not None and is_scalar(results[0]) and are_comparable(*results)
    return pair._replace(outputs=dict(wrong(names, python.after, port.after)), has_known_result=has_known_result)
