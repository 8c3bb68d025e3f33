"""Looking among small edits of the port for one that is proved to mend a failure."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, takewhile, zip_longest

from crosshost.check.failure import Failure
from crosshost.suite.model import Suite
from crosshost.suite.statement import MAX_TURNS
from crosshost.triage.locate.panel import spread
from crosshost.triage.locate.suspects import Inquiry, Tracer
from crosshost.triage.repair.candidates import first_edits
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.mutators.remedies import REMEDIES
from crosshost.triage.repair.trials import Trials
from crosshost.triage.samples import Mending, Prover, Sample, Score

# Each number of edits goes into one bundle, which is built only if those before it gave no patch.
_ROUNDS = (250, 550, 1400)
_MAX_SCORED, _SECOND_CHANCES = 20, 3
_TURNS_FOR_A_SHORT_CASE = 20_000
_VARIED_FAILURES, _FURTHER_FAILURES = 3, 20
# Away from where the two sides part, an edit must mend this many cases: one or two may be luck.
_FEWEST_MENDED = 5
_FEWEST_AGAINST_THE_REFERENCE = 25


@dataclass(frozen=True)
class Patch:
    edit: Edit
    # The port with the edit in it.
    port: Suite


def _may_hide(edit: Edit) -> bool:
    """After such an edit, the search goes on for a while."""
    return edit.remedy is not None and edit.remedy.may_hide


class PatchSearch:
    """For the first of some failures. The others are taken for the same fault, and give further cases."""

    def __init__(
        self,
        prover: Prover,
        trials: Trials,
        tracer: Tracer,
        inquiry: Inquiry,
        failures: Sequence[Failure],
        unexplained: Sequence[Failure],
        along: Sequence[Failure],
        patched: Callable[[], Sequence[Edit]],
    ):
        """`unexplained` are the failures that nothing `patched` so far mends. Those `along` must be mended too."""
        self._patched = patched
        # Edits that broke no case, but made too many fail in a new way. Each with the patches that didn't help it.
        self._nearly: dict[Edit, Sequence[Edit]] = {}
        self._prover, self._trials, self._failures, self._unexplained = prover, trials, failures, unexplained
        self._verb = prover.verb_at(failures[0].case, failures[0].step or 0)
        self._screen = prover.mending([failures[0], *along])
        self._parted_at = {
            (tracer.statements[suspect.number].script, suspect.line)
            for suspect in inquiry.suspects
            if not suspect.is_the_end
        }
        self._ends = {(tracer.statements[one.number].script, one.line) for one in inquiry.suspects} - self._parted_at
        frame = failures[0].mismatch.expected or ""
        edits = first_edits(tracer, inquiry, frame)
        self._turns = turns = _TURNS_FOR_A_SHORT_CASE if inquiry.is_short else MAX_TURNS
        # Whether the edits that are bundled so far will do.
        self._has_enough = False
        counts = takewhile(lambda count: count == _ROUNDS[0] or not self._has_enough, _ROUNDS)
        rounds = chain.from_iterable(trials.ports(islice(edits, count), turns) for count in counts)
        self._waiting = takewhile(lambda _: not prover.is_worn_out, rounds)
        prover.begin_search()
        self._tried: list[tuple[Edit, Suite]] = []
        # Whether each edit that was run mended the case.
        self._mends: dict[Edit, bool] = {}

    @cached_property
    def varied(self) -> list[Sample]:
        return self._prover.varied(self._failures[:_VARIED_FAILURES])

    @cached_property
    def _further(self) -> Mending:
        """Failures from all over the group, since an edit may mend only the share that is like the first."""
        return self._prover.mending(spread(self._failures, _FURTHER_FAILURES))

    @cached_property
    def _related(self) -> Mending | None:
        """The failures that may have the same fault: calls of the same function or, where there is state, any."""
        related = [
            one
            for one in self._unexplained
            if not self._prover.has_independent_steps or self._prover.verb_at(one.case, one.step or 0) == self._verb
        ]
        return self._prover.mending(spread(related, _FURTHER_FAILURES)) if self._verb is not None and related else None

    def _settles_it(self, port: Suite, score: Score) -> bool:
        """What still fails may have another bug. Or a guess has only mended a part of this one, or put it off."""
        if self._verb in (*score.still_failing, *score.failing_later):
            return False
        mended = self._related.mended_by(port) if self._related else [True]
        is_enough = all(mended) if self._prover.has_independent_steps else 2 * sum(mended) > len(mended)
        return is_enough and not self._prover.is_one_sided(self._verb, self.varied)

    def ruled_out(self, patch: Patch) -> frozenset[str]:
        """The causes whose fix didn't mend the case at the patch's line. After a slip, those that don't fit it too."""
        place = patch.edit.script, patch.edit.lines
        there = [
            (edit, edit.remedy.id) for edit, _ in self._tried if edit.remedy and (edit.script, edit.lines) == place
        ]
        unfit = {remedy.id for remedy in REMEDIES if patch.edit.is_a_guess} - {id for _, id in there}
        helped = {edit.remedy.id for edit, mends in self._mends.items() if mends and edit.remedy}
        return frozenset(unfit | {id for edit, id in there if edit in self._mends}) - helped

    def is_at_the_end(self, edit: Edit) -> bool:
        return (edit.script, edit.lines[0]) in self._ends

    def all_trials(self) -> Iterator[tuple[Edit, Suite]]:
        """Each line's in turn, so that any number of the first ones covers them all."""
        by_line: dict[object, list[tuple[Edit, Suite]]] = defaultdict(list)
        for edit, port in (*self._tried, *self._waiting):
            by_line[edit.script, edit.lines].append((edit, port))
        return filter(None, chain.from_iterable(zip_longest(*by_line.values())))

    def patch(self, deadline: float, *, briefly: bool) -> Patch | None:
        """The first edit under which all further cases agree, or else the confirmed one that mends most."""
        confirmed: list[tuple[int, Patch]] = []
        scored, hiding, self._has_enough = 0, None, briefly
        for edit, switched in self._waiting:
            self._tried.append((edit, switched))
            if confirmed and len(self._tried) > _ROUNDS[0]:
                break
            if hiding and (_may_hide(edit) or edit.lines == hiding.lines):
                continue
            self._mends[edit] = all(self._screen.mended_by(switched))
            if self._mends[edit]:
                scored += 1
                # Behind its switch the edit needs no bundle of its own, and most fail there.
                if self._passes(edit, switched) and (proved := self._proved(edit)):
                    patch, score = proved
                    self._has_enough = True
                    further = self._further.mended_by(patch.port)
                    confirmed.append((score.mended + sum(further), patch))
                    if self._verb not in score.still_failing and all(further):
                        if not _may_hide(edit):
                            return self._narrowed(*confirmed[-1])
                        hiding = edit
            if time.monotonic() > deadline or scored >= _MAX_SCORED:
                break
        best = max(confirmed, key=lambda pair: (pair[0], not _may_hide(pair[1].edit)), default=None)
        return self._narrowed(*best) if best else None

    def patch_among(self, edits: Iterable[Edit], deadline: float) -> Patch | None:
        """A second search, without the edits that the first has run."""
        known = {(edit.script, edit.changes) for edit in self._mends}
        fresh = (edit for edit in edits if (edit.script, edit.changes) not in known)
        self._prover.begin_search()
        ports = self._trials.ports(islice(fresh, _ROUNDS[-1]), self._turns)
        self._waiting = takewhile(lambda _: not self._prover.is_worn_out, ports)
        return self.patch(deadline, briefly=True)

    def patch_beside_later_ones(self) -> Patch | None:
        """Among the edits that may only have lacked the patches that were found after them."""
        edits = [edit for edit, others in self._nearly.items() if self._others(edit) != others]
        patch, score = next(filter(None, map(self._proved, edits[:_SECOND_CHANCES])), (None, Score()))
        return patch and self._narrowed(score.mended + sum(self._further.mended_by(patch.port)), patch)

    def _others(self, edit: Edit) -> list[Edit]:
        return [other for other in self._patched() if not other.shares_a_line_with(edit)]

    def _proved(self, edit: Edit) -> tuple[Patch, Score] | None:
        """What is proved is the patch itself, and not its copy behind a switch."""
        if not (port := self._trials.port_with([edit])) or not all(self._screen.mended_by(port)):
            return None
        score = self._passes(edit, port)
        return (Patch(edit, port), score) if score else None

    def _score(self, edit: Edit, port: Suite) -> Score:
        """A case that meets another patch's fault too may fail in a new way, if the patches together mend it."""
        score = self._prover.score(port, self.varied)
        if score.broken or score.confirms or edit.is_a_guess:
            return score
        others = self._nearly[edit] = self._others(edit)
        together = self._trials.port_with([*others, edit]) if others else None
        if not together or (left := self._prover.score(together, self.varied)).broken or left.changed:
            return score
        return replace(self._prover.score(port, self.varied, however_many_change=True), changed=0)

    def _passes(self, edit: Edit, port: Suite) -> Score | None:
        score = self._score(edit, port)
        is_likely = any((edit.script, line) in self._parted_at for line in edit.lines)
        is_enough = is_likely or edit.remedy or score.mended >= min(_FEWEST_MENDED, len(self.varied) / 4)
        is_enough = is_enough and (not edit.departs or score.mended >= _FEWEST_AGAINST_THE_REFERENCE)
        is_a_guess = edit.is_a_guess or (_may_hide(edit) and self.is_at_the_end(edit))
        return score if score.confirms and is_enough and (not is_a_guess or self._settles_it(port, score)) else None

    def _narrowed(self, mended: int, patch: Patch) -> Patch:
        """A patch of several places, without those that it doesn't need."""
        for edit in patch.edit.without_one_change():
            proved = self._proved(edit)
            if proved and proved[1].mended + sum(self._further.mended_by(proved[0].port)) >= mended:
                return self._narrowed(mended, proved[0])
        return patch
