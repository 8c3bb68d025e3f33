"""Tests whether the causes that known differences name really account for what a port did in one case.

Invariant: the answer is part of the verdict, so it follows from the case alone. No deadline applies.
Example: with `cause = "modulo-sign"`, a port's -1 for `-7 % 3` is excused, as a switched `%` gives -1 too.
"""

from collections.abc import Set
from itertools import chain, islice

from crosshost.causes import PITFALLS
from crosshost.causes.numbers import NARROW_BITS, UNSAFE_INTEGER
from crosshost.compare.rules import Difference
from crosshost.mutation.search import Budget, Search
from crosshost.mutation.switched_reference import SwitchedReference
from crosshost.suite.case import Case
from crosshost.values.paths import overlap
from crosshost.values.trace import ALL_FRAMES, Trace

# This many mutants are tried for each difference that isn't excused.
_MOST_MUTANTS = 80


class KnownCauses:
    def __init__(self, reference: SwitchedReference, case: Case, causes: Set[str]):
        self._reference, self._case = reference, case
        self._causes = {pitfall.id for pitfall in PITFALLS if pitfall.id in causes}
        # A hash that is ported naively shows both mistakes at once, and is reported as `unsafe-integer`.
        if UNSAFE_INTEGER in causes:
            self._causes.add(NARROW_BITS)
        self._search: Search | None = None

    def causes(self, allowed: Set[str], step: int, difference: Difference, expected: Trace, port: Trace) -> set[str]:
        """The allowed causes under which the reference has the port's value at this path; none if it never has."""
        if self._causes.isdisjoint(allowed):
            return set()
        search = self._search = self._search or Search(
            self._reference, self._case, Budget(), causes=self._causes, keep=ALL_FRAMES
        )
        for switches in islice(chain(search.habits(), search.combinations()), _MOST_MUTANTS):
            run = search.run(switches)
            causes = {switch.pitfall.id for switch in switches if switch in run.fired}
            if UNSAFE_INTEGER in causes and NARROW_BITS not in allowed:
                causes.discard(NARROW_BITS)
            if causes and causes <= allowed and self._imitates(run.trace, port, step, difference, expected):
                return causes
        return set()

    def _imitates(self, altered: Trace, port: Trace, step: int, difference: Difference, expected: Trace) -> bool:
        if step >= altered.length or (step in altered.raised) != (step in port.raised):
            return False
        wrong = self._reference.departures(altered, port, step)
        # That the port goes on where the reference raised says nothing of how it goes on, so all must match.
        if (step in expected.raised) != (step in port.raised):
            return not wrong
        return not any(overlap(difference.steps, path) for path in wrong)
