"""Sets of switches under which the reference gives a frame that the port gave."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from crosshost.causes import PITFALLS
from crosshost.causes.slips import SLIPS
from crosshost.causes.switch import Switch, Switches, in_order
from crosshost.mutation.evidence import Observation
from crosshost.mutation.switched_reference import Run, SwitchedReference
from crosshost.values.paths import Steps, overlap
from crosshost.values.trace import DIGEST_WIDTH

_MAX_SETS = 250
_LARGEST_SET = 4
# What a hash or a random generator is made of: its mistakes come many at a time.
_ARITHMETIC = [
    pitfall.ways[0] for pitfall in PITFALLS if pitfall.id in ("unsafe-integer", "int32-bitwise", "modulo-sign")
]


@dataclass
class Budget:
    """Work is counted in steps, so that the outcome doesn't depend on the machine. The clock is a last resort."""

    steps: int
    deadline: float

    @property
    def spent(self) -> bool:
        return self.steps <= 0 or time.monotonic() > self.deadline


def slips_of(switched: SwitchedReference) -> list[Switch]:
    return [switch for switch in switched.switches.values() if switch.pitfall in SLIPS]


def suspects(run: Run, on: Switches) -> list[Switch]:
    """Only a switch that would have changed a value at its site can change the run. The latest come first."""
    taken = {switch.site for switch in on}
    free = {switch for switch in run.fired if switch.site not in taken and switch.pitfall not in SLIPS}
    return sorted(in_order(free), key=lambda switch: -run.fired[switch])


class Candidates:
    """Each is `base` with more switches, under which fewer paths differ from the port's frame, and no new one."""

    # Importing the reference anew costs about as much as this many steps.
    _STEPS_FOR_A_RUN = 300
    _STEPS_FOR_A_HANG = 30_000
    # One step may be a whole simulation, so a slow run counts by its CPU time.
    _STEPS_FOR_A_SECOND = 100_000

    def __init__(self, switched: SwitchedReference, base: Switches, seen: Observation, budget: Budget):
        self._switched, self._base, self._seen, self._budget = switched, base, seen, budget
        self._slips = slips_of(switched)
        self._runs: dict[Switches, Run] = {}
        self._watched: set[Switches] = set()
        self.wrong = self.wrong_under(base) or []

    def _run(self, on: Switches, *, watch: bool = False) -> Run:
        if on not in (self._watched if watch else self._runs):
            case = self._seen.case
            pace = self._runs[self._base].seconds if self._runs else None
            unwatched = self._slips if watch else None
            (run,) = self._switched.run([case], on, unwatched=unwatched, keep=1, trusted=not on, pace=pace)
            steps = self._STEPS_FOR_A_RUN + len(case.commands) if run.trace.digests else self._STEPS_FOR_A_HANG
            self._budget.steps -= max(steps, int(run.seconds * self._STEPS_FOR_A_SECOND))
            self._runs[on] = run
            if watch:
                self._watched.add(on)
        return self._runs[on]

    def wrong_under(self, on: Switches) -> list[Steps] | None:
        """Where the last frame is not the port's. None if it is out of reach, or an earlier one changed."""
        run, suite = self._run(on), self._switched.suite
        frame = run.last_frame(self._seen.case)
        earlier = run.trace.digests[:-DIGEST_WIDTH] == self._run(self._base).trace.digests[:-DIGEST_WIDTH]
        if frame is None or not (earlier or suite.rules or suite.known):
            return None
        return self._switched.differing(frame, self._seen.frame)

    def mended(self, on: Switches) -> list[Steps]:
        left = self.wrong_under(on)
        if left is None or not all(any(overlap(path, other) for other in self.wrong) for path in left):
            return []
        return [path for path in self.wrong if not any(overlap(path, other) for other in left)]

    def singles(self) -> list[Switches]:
        found = []
        for switch in suspects(self._run(self._base, watch=True), self._base) if self.wrong else ():
            if not self._budget.spent and self.mended(self._base | {switch}):
                found.append(self._base | {switch})
        return sorted(found, key=lambda on: -len(self.mended(on)))

    def sets(self) -> Iterator[Switches]:
        offered = {self._base}
        for guesses in (self._everywhere(), self._small_sets()) if self.wrong else ():
            for on in guesses:
                if self._budget.spent:
                    return
                if self.mended(on) and len((least := self._minimal(on)) - self._base) > 1 and least not in offered:
                    offered.add(least)
                    yield least

    def _everywhere(self) -> Iterator[Switches]:
        """Switches one operation wherever it occurs, since whoever ports one `%` naively tends to port them all so."""
        taken = {switch.site for switch in self._base}
        habits: dict[tuple[object, str], set[Switch]] = {}
        for switch in self._switched.switches.values():
            if switch.site not in taken and switch.name in self._switched.applied:
                habits.setdefault((switch.way, switch.shape), set()).add(switch)
        first = suspects(self._run(self._base, watch=True), self._base)
        for way in dict.fromkeys(switch.way for switch in first):
            yield self._base.union(*(sites for (its_way, _), sites in habits.items() if its_way is way))
        if any(switch.way in _ARITHMETIC for switch in first):
            naive = [sites for (way, _), sites in habits.items() if way in _ARITHMETIC]
            for careful in range(min(len(naive), 3)):
                for chosen in combinations(naive, len(naive) - careful):
                    yield self._base.union(*chosen)

    def _small_sets(self) -> Iterator[Switches]:
        queue, tried = deque([self._base]), set[Switches]()
        while queue and len(tried) < _MAX_SETS:
            on = queue.popleft()
            for switch in suspects(self._run(on, watch=True), on):
                if (more := on | {switch}) not in tried:
                    tried.add(more)
                    yield more
                    if len(more - self._base) < _LARGEST_SET and self._runs[more].trace.digests:
                        queue.append(more)

    def _minimal(self, on: Switches) -> Switches:
        mended = self.mended(on)
        on = self._base | (on & self._run(on).fired.keys())
        while spare := next(
            (switch for switch in in_order(on - self._base) if self.mended(on - {switch}) == mended), None
        ):
            on -= {spare}
        return on
