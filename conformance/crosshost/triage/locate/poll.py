"""What is asked when the first search finds no patch: runs of further cases, and edits of both sides."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import chain, islice, takewhile, zip_longest

from crosshost.check.failure import Failure
from crosshost.suite.model import Suite
from crosshost.toolchain.probes.syntax import Script
from crosshost.triage.locate.counterparts import stray_shares
from crosshost.triage.locate.kinship import Kinship
from crosshost.triage.locate.lockstep import Run
from crosshost.triage.locate.panel import Imitation, Panel
from crosshost.triage.locate.suspects import Inquiry, Line, Tracer
from crosshost.triage.locate.votes import Votes, reached_only_in
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.gaps import Gap
from crosshost.triage.samples import Prover, Sample
from crosshost.values.stored import Json

# The edits that vote run the failing cases for this many steps in all.
_STEPS_FOR_VOTING = 25_000
_SURE = 0.8
_IMITATIONS_TESTED = 2


class Poll:
    def __init__(self, prover: Prover, tracer: Tracer, varied: Sequence[Sample], failures: Sequence[Failure]):
        self._prover, self._tracer, self._varied = prover, tracer, varied
        self._panel = Panel(prover, failures, varied)
        self._failing, self._agreeing = self._runs(self._panel.failing), self._runs(self._panel.agreeing)
        self.imitations: list[Imitation] = []
        self.gaps: list[tuple[Gap, float]] = []
        self._kin = cache(lambda statement: list(self._kinship.lines(statement)))

    def _runs(self, samples: Sequence[Sample]) -> list[tuple[Run, Run, int | None]]:
        runs = self._tracer.runs([sample.case for sample in samples])
        return [(*pair, sample.wrong_at) for sample, pair in zip(samples, runs, strict=True) if pair]

    @cached_property
    def _pairs(self) -> tuple[list[tuple[Run, Run]], list[tuple[Run, Run]]]:
        return [run[:2] for run in self._failing], [run[:2] for run in self._agreeing]

    @cached_property
    def _kinship(self) -> Kinship:
        return Kinship(self._tracer, [*self._failing, *self._agreeing])

    def shows_a_mistake_before(self, line: Line) -> bool:
        number, strays = self._tracer.statement_at(*line), stray_shares(*self._pairs)
        # Habits are learnt from agreeing cases, and say little of a way that none of those takes.
        if number is not None and reached_only_in(*self._pairs)[number] >= _SURE:
            return False
        statements = self._tracer.statements
        strays = {at: share for at, share in strays.items() if statements[at].statement.kind != "entry"}
        here = (
            share
            for at, share in strays.items()
            if statements[at].script is line[0] and line[1] in statements[at].lines
        )
        return max(strays.values(), default=0) >= _SURE > max(here, default=0)

    def take(
        self,
        votes: Votes,
        inquiry: Inquiry,
        cause_at: Sequence[str],
        trials: Iterable[tuple[Edit, Suite]],
        deadline: float,
    ) -> None:
        """`cause_at` holds the reference's lines that a confirmed cause names."""
        if not self._failing:
            return
        votes.add_ways(*self._pairs)
        for statement in (by_cause := self._tracer.reference_at(cause_at)):
            votes.add_kin(self._kinship.lines(statement), 1)
        if not by_cause:
            tables = [statement for statement in self._tracer.reference if not statement.function]
            found = self._panel.imitations([*inquiry.ran_in_python, *tables], deadline)
            ported = [self._ports_of_the_dropped(one, inquiry) for one in found]
            self.imitations = [one for one, numbers in zip(found, ported, strict=True) if not numbers]
            idle = list(chain.from_iterable(ported))
            # Several idle statements point at what feeds them all.
            votes.add_partners(idle if len(idle) == 1 else ())
        for edit, _, fit in self.imitations:
            votes.add_kin(self._kin(edit.statement), fit)
        each = (
            [(gap, fit * share) for gap, share in self._kinship.gaps(edit.statement)]
            for edit, _, fit in self.imitations
            if edit.is_whole
        )
        self.gaps = list(filter(None, chain.from_iterable(zip_longest(*each))))
        votes.add_gaps(self.gaps)
        trials = islice(trials, _STEPS_FOR_VOTING // self._panel.steps)
        self._prover.begin_search()
        in_time = takewhile(lambda _: time.monotonic() < deadline and not self._prover.is_worn_out, trials)
        votes.add_trials(in_time, self._panel)

    def _ports_of_the_dropped(self, imitation: Imitation, inquiry: Inquiry) -> list[int]:
        """A statement that a translation plainly has isn't missing. It is there, and does nothing."""
        edit = imitation.edit
        return self._tracer.ports_of([edit.statement]) if edit.is_whole and inquiry.is_a_translation else []

    def nearness(self, imitation: Imitation, line: Line) -> float:
        kin = self._kin(imitation.edit.statement)
        return max((runs + reads for other, runs, reads in kin if other == line), default=0)

    def imitation_near(self, line: Line) -> Imitation | None:
        """An edit under which the reference acts as the port does in all the cases that a patch is tested on."""
        fitting = (one for one in self.imitations if one.fit == 1)
        for imitation in sorted(fitting, key=lambda one: -self.nearness(one, line))[:_IMITATIONS_TESTED]:
            score = self._prover.imitated(self._varied, imitation.overlay)
            is_alike = not (score.broken or score.changed or score.same)
            if is_alike and not self._prover.imitated(self._prover.recorded, imitation.overlay).broken:
                return imitation
        return None

    @cached_property
    def seen(self) -> dict[Script, dict[str, list[Json]]]:
        seen: dict[Script, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
        for _, port, _ in self._failing:
            for number, name, value in port.sightings():
                seen[self._tracer.statements[number].script][name].append(value)
        return seen
