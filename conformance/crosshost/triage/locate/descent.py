"""Going down by calls, to the innermost paired call that got equal inputs and gave another result.

Only the step that matters is noted, so the cost follows that step and not the case. A difference that agreeing cases
show too is never evidence. If no call is found, the step as a whole is the guilty call.

For example, `render` gives another text, and within it `parse` and `fence` leave another `state.line`, while all that
`fence` calls agrees. `fence` is the first of the three to end, so it is the guilty one.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from crosshost.suite.case import Case
from crosshost.suite.statement import NO_FUNCTION, Focus
from crosshost.triage.locate.calls import Call, PairedCall
from crosshost.triage.locate.examples import Examples
from crosshost.triage.locate.hidden_state import first_wrong_step
from crosshost.triage.locate.snapshots import WrongPart
from crosshost.triage.locate.tracer import FunctionPair, NotedCalls, Scope, Tracer

# If a step is too large for its snapshots, it is run again at most this often, for other calls each time.
_MOST_LOOKS = 3
# A further look is at no fewer calls than this.
_FEWEST_CALLS = 20
# Hidden state may have been made wrong by other hidden state, and that is followed back this often.
_MOST_STEPS_BACK = 3


@dataclass(frozen=True)
class GuiltyCall:
    step: int
    # None if no paired call is to blame.
    functions: FunctionPair | None
    # Whether all its arguments were compared, so that nothing before it can be at fault.
    has_known_inputs: bool
    # What it made wrong.
    parts: Sequence[WrongPart]
    # Traces its statements, and those of the helpers below it that are not known to be right.
    scope: Scope
    # Those statements of the port, and all that ran in the step. The latest comes first.
    own: Sequence[int]
    ran: Sequence[int]
    # How many statements the reference ran in the step.
    size: int
    # Whether one of them was a `raise`.
    ran_a_raise: bool
    # The keys of the fields that were wrong when the step began.
    inherited: dict[Hashable, WrongPart]


class Descent:
    """For one suite. It keeps what the agreeing cases have taught."""

    def __init__(self, tracer: Tracer, examples: Examples):
        self._tracer, self._examples = tracer, examples
        # The keys of the differences that agreeing cases show.
        self._harmless: set[Hashable] = set()
        # The port's functions that were seen to agree with their partners.
        self._vouched_for: set[int] = set()
        # The port's statements that the examples so far have run.
        self._learnt: set[int] = set()
        # By a case's id(). The tracer keeps the case, so no other gets that id.
        self._found: dict[int, GuiltyCall | None] = {}

    def guilty_call(self, case: Case) -> GuiltyCall | None:
        """Of a case that fails at its last step. None if it can't be traced."""
        if id(case) in self._found:
            return self._found[id(case)]
        guilty = self._in_step(case, len(case.commands), set())
        for _ in range(_MOST_STEPS_BACK):
            if not guilty or not (earlier := self.earlier(case, guilty, guilty.inherited.keys() - self._harmless)):
                break
            guilty = earlier
        self._found[id(case)] = guilty
        return guilty

    def earlier(self, case: Case, guilty: GuiltyCall, keys: Iterable[Hashable]) -> GuiltyCall | None:
        """The call of an earlier step that made one of these inherited fields wrong, if the later step uses it."""
        words = self._tracer.words_in(guilty.ran)
        used = {key for key in keys if words.intersection(guilty.inherited[key].fields[:1])}
        if not used or (found := first_wrong_step(self._tracer, case, guilty.step, used)) is None:
            return None
        step, key = found
        earlier = self._in_step(case, step, {key})
        return earlier if earlier and earlier.functions else None

    def _in_step(self, case: Case, step: int, telling: set[Hashable]) -> GuiltyCall | None:
        """The keys in `telling` are known to matter."""
        focus = Focus("calls", [step])
        if not (noted := self._tracer.calls(case, Scope(focus, focus))) or not noted.port:
            return None
        self._learn({number for call in noted.port for number in call.ran})
        pairs = self._tracer.paired(noted)
        inherited = {key: part for pair in list(pairs.values())[:1] for key, part in pair.inputs.items() if part.fields}
        ignored = (self._harmless | inherited.keys()) - telling
        for look in range(_MOST_LOOKS + 1):
            wrong, open_calls = self._first_wrong(noted.port[0], pairs, ignored, telling)
            if not open_calls or look == _MOST_LOOKS:
                break
            if not (further := self._looked_at(case, noted, pairs, open_calls)):
                break
            pairs |= further
        wrong = wrong and self._or_its_caller(wrong, pairs)
        root = wrong.port if wrong else noted.port[0]
        right = _right_functions(root, pairs, ignored)
        chosen = wrong.python if wrong else noted.python[0], root
        muted = [self._tracer.functions[function] for function in right], list(right)
        return GuiltyCall(
            step=step,
            functions=wrong and self._tracer.function_pair(root.function),
            has_known_inputs=bool(wrong and wrong.has_known_inputs and not wrong.inputs),
            parts=_made_wrong(wrong, ignored) if wrong else [],
            scope=Scope(
                *(
                    Focus("statements", [step], [(one.function, one.nth)], off)
                    for one, off in zip(chosen, muted, strict=True)
                )
            ),
            own=_statements_of(root, right),
            ran=_statements_of(noted.port[0], set()),
            size=sum(call.size for call in noted.python),
            ran_a_raise=any(self._tracer.reference[at].kind == "raise" for call in noted.python for at in call.ran),
            inherited=inherited,
        )

    def _learn(self, statements: set[int]) -> None:
        for case, steps in self._examples.running(statements - self._learnt):
            focus = Focus("calls", steps)
            noted = self._tracer.calls(case, Scope(focus, focus))
            for pair in self._tracer.paired(noted).values() if noted else ():
                self._harmless.update(pair.inputs, pair.outputs)
                self._vouched_for.add(pair.port.function)
        self._learnt |= statements

    def _first_wrong(
        self, step: Call, pairs: dict[Call, PairedCall], ignored: set[Hashable], telling: set[Hashable]
    ) -> tuple[PairedCall | None, list[Call]]:
        """The first wrong call to end, and those before it that have yet to be looked at, the outermost first."""
        depths: dict[Call | None, int] = {None: 0}
        calls = step.and_below()
        for call in reversed(calls):
            # Whatever differs within a call that gives the right result is of no consequence.
            if call.parent in depths and not (
                call in pairs and pairs[call].has_known_result and _is_right(pairs[call], ignored)
            ):
                depths[call] = depths[call.parent] + 1
        found, open_calls = None, []
        for pair in (pairs[call] for call in calls if call in depths and call in pairs):
            # A step's outermost call gets the case's own inputs, in whatever form.
            is_alike = pair.has_known_inputs or pair.port.function in self._vouched_for or pair.port.parent is step
            is_wrong = telling & (pair.outputs.keys() - pair.inputs.keys()) if telling else _made_wrong(pair, ignored)
            if not pair.is_whole:
                open_calls.append(pair.port)
            elif is_alike and is_wrong and pair.inputs.keys() <= ignored:
                found = pair
                break
        if found:
            within = set(found.port.and_below())
            open_calls = [call for call in open_calls if call in within]
        return found, sorted(open_calls, key=depths.__getitem__)

    def _or_its_caller(self, pair: PairedCall, pairs: dict[Call, PairedCall]) -> PairedCall:
        """A bug may change a value in agreeing cases too, which then passes for harmless.

        If a caller made such a difference, and the call reads it, the call is not to blame.
        """
        words = self._tracer.words_in(_statements_of(pair.port, set()))
        read = {key: part for key, part in pair.inputs.items() if part.is_a_slip and words.issuperset(part.fields[:1])}
        caller = pair
        while read and (outer := _caller_of(caller.port, pairs)):
            caller = outer
            # A caller that passes on what it was given didn't make the difference.
            given = [(part.python, part.port) for part in caller.inputs.values() if part.is_a_slip]
            if any(key not in caller.inputs and (part.python, part.port) not in given for key, part in read.items()):
                return caller
        return pair

    def _looked_at(
        self, case: Case, noted: NotedCalls, pairs: dict[Call, PairedCall], calls: Sequence[Call]
    ) -> dict[Call, PairedCall]:
        """Runs the step again, with snapshots for as many of these calls as there was room for the first time."""
        count = max(min(sum(call.is_whole for call in side) for side in noted), _FEWEST_CALLS)
        chosen = [pairs[call] for call in calls[:count]]
        sides = [one.python for one in chosen], [one.port for one in chosen]
        foci = (Focus("calls", [side[0].step], [(call.function, call.nth) for call in side]) for side in sides)
        again = self._tracer.calls(case, Scope(*foci))
        first = {(call.function, call.nth): call for call in noted.port}
        found = self._tracer.paired(again).values() if again else ()
        places = ((first.get((pair.port.function, pair.port.nth)), pair) for pair in found if pair.is_whole)
        return {call: pair._replace(port=call) for call, pair in places if call}


def _caller_of(call: Call, pairs: dict[Call, PairedCall]) -> PairedCall | None:
    """The nearest one that is paired."""
    caller = call.parent
    while caller and caller not in pairs:
        caller = caller.parent
    return pairs[caller] if caller else None


def _made_wrong(pair: PairedCall, ignored: set[Hashable]) -> list[WrongPart]:
    return [part for key, part in pair.outputs.items() if key not in ignored and key not in pair.inputs]


def _is_right(pair: PairedCall, ignored: set[Hashable]) -> bool:
    """Whether it adds no difference to those that it was given. Its own result must agree even if it often doesn't."""
    added = (
        key for key in pair.outputs.keys() - pair.inputs.keys() if key not in ignored or not pair.outputs[key].fields
    )
    return pair.is_whole and not any(added)


def _right_functions(root: Call, pairs: dict[Call, PairedCall], ignored: set[Hashable]) -> set[int]:
    """The paired functions below a call that did right whenever they had equal inputs, and did have those."""
    judged = [pairs[call] for call in root.and_below()[:-1] if call in pairs and pairs[call].inputs.keys() <= ignored]
    # A call that shows nothing may have changed what only one side has.
    right = {pair.port.function for pair in judged if pair.has_known_result}
    return right - {pair.port.function for pair in judged if not _is_right(pair, ignored)} - {NO_FUNCTION}


def _statements_of(root: Call, muted: set[int]) -> list[int]:
    found, waiting = list[int](), [root]
    while waiting:
        found += reversed((call := waiting.pop()).ran)
        waiting += (child for child in call.children if child.function not in muted)
    return list(dict.fromkeys(found))
