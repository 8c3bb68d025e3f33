"""Tests whether the causes that known differences name really account for what a port did in one case."""

from collections import deque
from collections.abc import Iterator, Set
from itertools import islice

from crosshost.causes import PITFALLS
from crosshost.causes.switch import Switch, Switches, in_order
from crosshost.check.failure import errors_agree
from crosshost.compare.rules import Difference
from crosshost.mutation.switched_reference import Run, SwitchedReference
from crosshost.suite.case import Case
from crosshost.values.paths import overlap
from crosshost.values.trace import ALL_FRAMES, Trace

# A count, not a time, so that the verdict is the same on every machine.
_MAX_COMBINATIONS = 60
# A hash that is ported naively shows both mistakes at once, and is reported under the second's name.
_NARROW_BITS, _LARGE_NUMBERS = "int32-bitwise", "unsafe-integer"


class Imitations:
    """Runs of one case in which the reference makes the named mistakes, at all of its sites or at some."""

    def __init__(self, switched: SwitchedReference, case: Case, causes: Set[str]):
        self._switched, self._case = switched, case
        self._causes = {pitfall.id for pitfall in PITFALLS if pitfall.id in causes}
        if _LARGE_NUMBERS in causes:
            self._causes.add(_NARROW_BITS)
        self._runs: dict[Switches, Run] = {}

    def causes(self, allowed: Set[str], step: int, difference: Difference, expected: Trace, port: Trace) -> set[str]:
        """The allowed causes under which the reference has the port's value at this path; none if it never has."""
        if self._causes.isdisjoint(allowed):
            return set()
        for switches in islice(self._combinations(), _MAX_COMBINATIONS):
            causes = {switch.pitfall.id for switch in switches}
            if _LARGE_NUMBERS in causes and _NARROW_BITS not in allowed:
                causes.discard(_NARROW_BITS)
            if causes <= allowed and self._imitates(self._run(switches).trace, port, step, difference, expected):
                return causes
        return set()

    def _imitates(self, switched: Trace, port: Trace, step: int, difference: Difference, expected: Trace) -> bool:
        ours, theirs = switched.raised.get(step), port.raised.get(step)
        if step >= switched.length or (ours is None) != (theirs is None):
            return False
        if ours and theirs and not errors_agree(ours, theirs, self._switched.suite.errors):
            return False
        wrong = self._switched.comparer.glance(switched.frames[step], port.frames[step])
        # That the port goes on where the reference raised says nothing of how it goes on, so all must match.
        if (step in expected.raised) != (step in port.raised):
            return not wrong
        return not any(overlap(difference.steps, other.steps) for other in wrong)

    def _run(self, switches: Switches) -> Run:
        if switches not in self._runs:
            (run,) = self._switched.run([self._case], switches, unwatched=(), keep=ALL_FRAMES, trusted=not switches)
            self._runs[switches] = run
        return self._runs[switches]

    def _suspects(self, switches: Switches) -> list[Switch]:
        """The further switches that would change a value at their site."""
        taken = {switch.site for switch in switches}
        fired = self._run(switches).fired
        return in_order({switch for switch in fired if switch.pitfall.id in self._causes and switch.site not in taken})

    def _combinations(self) -> Iterator[Switches]:
        """First one way of porting wherever it applies, as a porter's habit is; then ever larger sets of sites."""
        nothing: Switches = frozenset()
        ways = list(dict.fromkeys(switch.way for switch in self._suspects(nothing)))
        likeliest = [pitfall.ways[0] for pitfall in PITFALLS]
        for habit in (*([way] for way in ways), *([likeliest] if ways else [])):
            switches = nothing
            while more := {switch.site: switch for switch in self._suspects(switches) if switch.way in habit}:
                switches |= frozenset(more.values())
            if switches:
                yield switches
        queue, seen = deque([nothing]), {nothing}
        while queue:
            base = queue.popleft()
            for switch in self._suspects(base):
                if (larger := base | {switch}) not in seen:
                    seen.add(larger)
                    queue.append(larger)
                    yield larger
