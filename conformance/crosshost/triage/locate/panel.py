"""A few cases on which to see what many edits do, of the port and of the reference."""

import time
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from crosshost.check.failure import Failure
from crosshost.mutation.of_reference import ReferenceEdit, reference_edits
from crosshost.suite.model import Suite
from crosshost.suite.statement import Statement
from crosshost.triage.samples import Prover, Sample, Score

_VARIED, _OWN, _AGREEING, _RECORDED = 6, 5, 12, 4
_MOST_REFERENCE_EDITS = 500
# One step may be a whole simulation, and an import may take long, so there is a limit on CPU time too.
_REFERENCE_SECONDS = 6
_LEAST_FIT, _NEAR_THE_BEST, _MOST_IMITATIONS = 0.2, 0.9, 8


class Imitation(NamedTuple):
    edit: ReferenceEdit
    overlay: dict[str, bytes]
    # 1 if the reference then acts as the port does in all the panel's cases.
    fit: float


def spread(items: Sequence[Failure], most: int) -> Sequence[Failure]:
    return items[:: len(items) // most + 1]


class Panel:
    """Some cases that fail and some that agree, all of one failure's kind."""

    def __init__(self, prover: Prover, failures: Sequence[Failure], varied: Sequence[Sample]):
        self._prover, verb = prover, prover.verb_at(failures[0].case, failures[0].step or 0)
        own = prover.samples([one for one in spread(failures, _OWN) if one.kind == "divergence"])
        usable = [sample for sample in varied if not sample.before.fault]
        failing = [*own, *[sample for sample in usable if sample.wrong_at is not None][1 : _VARIED + 1]]
        self.failing = [sample for sample in failing if sample.wrong_at is not None and not sample.before.fault]
        recorded = [
            sample
            for sample in prover.recorded
            if sample.wrong_at is None and sample.case.commands
            if not prover.has_independent_steps or prover.verb_at(sample.case, 1) == verb
        ]
        self.agreeing = [
            *[sample for sample in usable if sample.wrong_at is None][:_AGREEING],
            *recorded[:: len(recorded) // _RECORDED + 1],
        ]

    @property
    def steps(self) -> int:
        return sum(len(sample.case.commands) + 1 for sample in self.failing)

    def shares(self, port: Suite) -> tuple[float, float, float]:
        """Of the failing cases, those that this port mends and that it moves at all. Of the others, those it breaks."""
        mended, moved = self._shares(self._prover.effects(self.failing, port))
        return mended, moved, self._broken(self._prover.effects(self.agreeing, port)) if mended else 0

    def _shares(self, score: Score) -> tuple[float, float]:
        """Any edit can make a step throw, so that says nothing."""
        moved = score.mended + score.changed - score.throwing
        return score.mended / len(self.failing), moved / len(self.failing)

    def _broken(self, score: Score) -> float:
        return score.broken / max(len(self.agreeing), 1)

    def imitations(self, statements: Iterable[Statement], deadline: float) -> list[Imitation]:
        """Of each statement, the edit that brings the reference nearest to the port. The best come first."""
        best: dict[Statement, Imitation] = {}
        last_second = self._prover.reference_seconds + _REFERENCE_SECONDS
        for edit, source in islice(reference_edits(statements), _MOST_REFERENCE_EDITS):
            has_an_answer = not edit.words and any(one.fit == 1 for one in best.values())
            if has_an_answer or self._prover.reference_seconds > last_second or time.monotonic() > deadline:
                break
            overlay, so_far = {edit.statement.file: source}, best.get(edit.statement)
            if not (so_far and so_far.fit == 1) and (fit := self._fit(overlay)) > (
                so_far.fit if so_far else _LEAST_FIT
            ):
                best[edit.statement] = Imitation(edit, overlay, fit)
        ranked = sorted(best.values(), key=lambda one: -one.fit)[:_MOST_IMITATIONS]
        return [one for one in ranked if one.fit >= ranked[0].fit * _NEAR_THE_BEST]

    def _fit(self, overlay: dict[str, bytes]) -> float:
        score = self._prover.imitated(self.failing[:1], overlay)
        if not self._shares(score)[1]:
            return 0
        matched, moved = self._shares(score + self._prover.imitated(self.failing[1:], overlay))
        if moved**2 <= _LEAST_FIT:
            return 0
        kept = 1 - self._broken(self._prover.imitated(self.agreeing, overlay))
        return (7 * matched**2 + 3 * moved**2) / 10 * kept**2
