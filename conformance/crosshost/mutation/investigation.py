"""Builds a model of one port: the switches that make the reference behave as the port does.

A switch makes one operation of the reference behave as a naive port of it would: `-7 % 3` gives -1, say. It joins
the model if the reference then gives a frame that the port gave, and no further case is a counterexample. A
counterexample may show a second mistake of the port's, so more switches are tried on it before the first is dropped.
"""

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice

from crosshost.causes.switch import Switches
from crosshost.mutation.candidates import Budget, Candidates, slips_of, suspects
from crosshost.mutation.evidence import Counterexample, Evidence, Observation, shapes
from crosshost.mutation.switched_reference import SwitchedReference
from crosshost.suite.case import Case
from crosshost.values.paths import Steps

_STEPS_FOR_A_FRAME = 600_000
# Once this much has been spent in vain, the port is probably just wrong, and further frames get a quick look.
_STEPS_IN_VAIN = 900_000
_STEPS_FOR_A_QUICK_LOOK = 60_000
_STEPS_FOR_A_TEST = 12_000
_SCREENED_FRAMES = 200
_FAILED_FRAMES_IN_A_GROUP = 6
# Searching sets is costly, and for a port that is just wrong it would fail again and again.
_FAILED_SEARCHES_OF_SETS = 4
_MAX_CANDIDATES = 12
_MAX_ANSWERED = 3
_MAX_DEPTH = 8


class Investigation:
    def __init__(self, switched: SwitchedReference, host: str):
        self.switched = switched
        self.model: Switches = frozenset()
        self._host = host
        self._evidence: Evidence | None = None
        self._failed_searches = self._in_vain = 0
        self._counterexamples: dict[Hashable, Counterexample | None] = {}

    def study(self, frames: Sequence[Observation], at_hand: Sequence[Case], deadline: float) -> None:
        """Extends the model to explain what it can of one group's frames."""
        self._at_hand, self._deadline = at_hand, deadline
        frames = sorted(frames, key=lambda seen: (seen.raised, len(seen.case.commands)))[:_SCREENED_FRAMES]
        failed: set[Hashable] = set()
        while leads := self._unexplained(frames, failed):
            before = self.model
            for likeness, seen in leads.items():
                steps = min(max(_STEPS_IN_VAIN - self._in_vain, _STEPS_FOR_A_QUICK_LOOK), _STEPS_FOR_A_FRAME)
                budget = Budget(steps, deadline)
                if budget.spent or len(failed) >= _FAILED_FRAMES_IN_A_GROUP:
                    return
                deep = not failed and self._failed_searches < _FAILED_SEARCHES_OF_SETS
                if model := self._answer(self.model, seen, seen, set(), budget, _MAX_DEPTH, deep=deep):
                    self.model = model
                    break
                failed.add(likeness)
                self._failed_searches += deep
                self._in_vain += steps - budget.steps
            if self.model is before:
                return

    def _unexplained(self, frames: Sequence[Observation], failed: set[Hashable]) -> dict[Hashable, Observation]:
        """One unexplained frame for each set of suspects: a group may hold several faults."""
        switched, leads = self.switched, dict[Hashable, Observation]()
        cases = [seen.case for seen in frames]
        runs = switched.run(cases, self.model, unwatched=slips_of(switched), keep=1, trusted=not self.model)
        for seen, run in zip(frames, runs, strict=True):
            frame, found = run.last_frame(seen.case), suspects(run, self.model)
            if found and frame and not switched.comparer.agree(frame, seen.frame):
                likeness = frozenset(switch for switch in found if run.fired[switch] == run.fired[found[0]])
                if likeness not in failed:
                    leads.setdefault(likeness, seen)
        return leads

    def _answer(
        self,
        base: Switches,
        seen: Observation,
        origin: Observation,
        paths: set[Steps],
        budget: Budget,
        depth: int,
        *,
        deep: bool,
    ) -> Switches | None:
        """A model that extends `base`, mends `seen`, and meets no counterexample."""
        candidates = Candidates(self.switched, base, seen, budget)
        stages: list[Iterable[Switches]] = [candidates.singles(), candidates.sets() if deep else ()]
        for stage in stages:
            opposed: list[tuple[Switches, set[Steps], Counterexample]] = []
            for model in islice(stage, _MAX_CANDIDATES):
                if budget.spent or not self._gathered(seen).sufficient:
                    return None
                claimed = paths | shapes(candidates.mended(model))
                if shapes(candidates.wrong_under(model) or ()) & claimed:
                    counterexample: Counterexample | None = Counterexample(seen, contradicts=False)
                else:
                    counterexample = self._counterexample(model, claimed, origin, budget)
                if counterexample is None:
                    return model
                opposed.append((model, claimed, counterexample))
            opposed.sort(key=lambda refuted: refuted[2].contradicts)
            for model, claimed, counterexample in opposed[:_MAX_ANSWERED] if depth else ():
                if found := self._answer(model, counterexample.seen, origin, claimed, budget, depth - 1, deep=deep):
                    return found
        return None

    def _gathered(self, seen: Observation) -> Evidence:
        if self._evidence is None:
            self._evidence = Evidence(self.switched, self._host, self._at_hand, len(seen.frame), self._deadline)
        return self._evidence

    def _counterexample(
        self, model: Switches, paths: set[Steps], origin: Observation, budget: Budget
    ) -> Counterexample | None:
        key = self.model, model, frozenset(paths), origin.raised
        if key not in self._counterexamples:
            budget.steps -= _STEPS_FOR_A_TEST
            self._counterexamples[key] = self._gathered(origin).counterexample(self.model, model, paths, origin)
        return self._counterexamples[key]
