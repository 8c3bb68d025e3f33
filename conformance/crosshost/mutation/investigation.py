"""Builds a model of one port: the switches that make the reference behave as the port does.

A switch makes one operation of the reference behave as a naive port of it would: `-7 % 3` gives -1, say. It joins
the model if the reference then gives a frame that the port gave, and no further case is a counterexample. A
counterexample may show a second mistake of the port's, so more switches are tried on it before the first is dropped.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import islice
from pathlib import Path

from crosshost.causes.switch import Switches
from crosshost.mutation.evidence import Counterexample, Evidence, Observation, shapes
from crosshost.mutation.frame_search import FrameSearch
from crosshost.mutation.search import Budget, suspects
from crosshost.mutation.switched_reference import SwitchedReference
from crosshost.suite.case import Case
from crosshost.suite.model import Suite
from crosshost.values.paths import Steps

# The work that explaining one frame may take: a few seconds.
_STEPS_FOR_A_FRAME = 600_000
# Once this much has been spent in vain, the port is probably just wrong, and further frames get a quick look.
_STEPS_IN_VAIN = 900_000
_STEPS_FOR_A_QUICK_LOOK = 60_000
# What it costs to test a model on all the further cases.
_STEPS_FOR_A_TEST = 12_000
# The shortest frames of a group are watched for suspects. Longer ones seldom show others.
_SCREENED_FRAMES = 200
# After this many frames that no switch explains, the rest of their group is left alone.
_FAILED_FRAMES_IN_A_GROUP = 6
# Searching sets is costly, and for a port that is just wrong it would fail again and again.
_FAILED_SEARCHES_OF_SETS = 4
# Of the models that give one frame, this many are tested on further cases.
_MOST_TESTED = 12
# Of those that meet a counterexample, this many are extended to explain it.
_MOST_EXTENDED = 3
# How many counterexamples in a row a model may be extended for.
_MOST_EXTENSIONS = 8


class Investigation:
    def __init__(self, switched: SwitchedReference, host: str, limit_loops: Callable[[Suite], Suite]):
        self.switched = switched
        self.model: Switches = frozenset()
        self._host, self._limit_loops = host, limit_loops
        self._evidence: Evidence | None = None
        self._failed_searches = self._in_vain = 0
        self._counterexamples: dict[Hashable, Counterexample | None] = {}

    def study(self, frames: Sequence[Observation], at_hand: Sequence[Case], files: Collection[Path] = ()) -> None:
        """Extends the model to explain what it can of one group's frames. Further cases are varied from `at_hand`."""
        self._at_hand, self._files = at_hand, files
        frames = sorted(frames, key=lambda seen: (seen.raised, len(seen.case.commands)))[:_SCREENED_FRAMES]
        failed: set[Hashable] = set()
        if frames and not self.switched.switches:
            # This makes the sites known, so that the slips among them aren't watched.
            self.switched.run([frames[0].case.until(0)], trusted=True)
        while leads := self._unexplained(frames, failed):
            before = self.model
            for likeness, seen in leads.items():
                steps = min(max(_STEPS_IN_VAIN - self._in_vain, _STEPS_FOR_A_QUICK_LOOK), _STEPS_FOR_A_FRAME)
                budget = Budget(steps, self.switched.session)
                if budget.is_spent() or len(failed) >= _FAILED_FRAMES_IN_A_GROUP:
                    return
                deep = not failed and self._failed_searches < _FAILED_SEARCHES_OF_SETS
                if model := self._extended(self.model, seen, seen, set(), budget, _MOST_EXTENSIONS, deep=deep):
                    self.model = model
                    break
                failed.add(likeness)
                self._failed_searches += deep
                self._in_vain += int(steps - budget.steps)
            if self.model is before:
                return

    def _unexplained(self, frames: Sequence[Observation], failed: set[Hashable]) -> dict[Hashable, Observation]:
        """One unexplained frame for each set of suspects: a group may hold several faults."""
        switched, leads = self.switched, dict[Hashable, Observation]()
        cases = [seen.case for seen in frames]
        runs = switched.run(cases, self.model, unwatched=switched.slips, keep=1, trusted=not self.model, screens=True)
        for seen, run in zip(frames, runs, strict=True):
            frame, found = run.last_frame(seen.case), suspects(run, self.model)
            if found and frame and not switched.comparer.agree(frame, seen.frame):
                likeness = frozenset(switch for switch in found if run.fired[switch] == run.fired[found[0]])
                if likeness not in failed:
                    leads.setdefault(likeness, seen)
        return leads

    def _extended(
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
        """A model that extends `base`, mends `seen`, and meets no counterexample.

        `origin` is the frame that the study began with, and `paths` are those that the new switches claim so far.
        Sets of switches are tried only if `deep`.
        """
        candidates = FrameSearch(self.switched, base, seen, budget, self._files)
        stages: list[Iterable[Switches]] = [candidates.singles(), candidates.sets() if deep else ()]
        for stage in stages:
            opposed: list[tuple[Switches, set[Steps], Counterexample]] = []
            for model in islice(stage, _MOST_TESTED):
                if budget.is_spent() or not self._gathered(seen).sufficient:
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
            for model, claimed, counterexample in opposed[:_MOST_EXTENDED] if depth else ():
                if found := self._extended(model, counterexample.seen, origin, claimed, budget, depth - 1, deep=deep):
                    return found
        return None

    def _gathered(self, seen: Observation) -> Evidence:
        if self._evidence is None:
            self._evidence = Evidence(self.switched, self._host, self._limit_loops, self._at_hand, len(seen.frame))
        return self._evidence

    def _counterexample(
        self, model: Switches, paths: set[Steps], origin: Observation, budget: Budget
    ) -> Counterexample | None:
        key = self.model, model, frozenset(paths), origin.raised
        if key not in self._counterexamples:
            budget.steps -= _STEPS_FOR_A_TEST
            self._counterexamples[key] = self._gathered(origin).counterexample(self.model, model, paths, origin)
        return self._counterexamples[key]
