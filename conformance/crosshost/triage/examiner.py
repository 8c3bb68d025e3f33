"""Finds the guilty line of one failure: by a patch that proves it, or else by a vote."""

import linecache
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from crosshost.check.failure import Failure
from crosshost.errors import CrosshostError
from crosshost.findings import Blame, Cause, Excerpt
from crosshost.hosts.session import Session
from crosshost.suite.model import Suite
from crosshost.suite.statement import MAX_TURNS
from crosshost.toolchain.probes.syntax import Script
from crosshost.triage.locate.panel import Imitation
from crosshost.triage.locate.poll import Poll
from crosshost.triage.locate.suspects import Inquiry, Line, Tracer
from crosshost.triage.locate.votes import Votes
from crosshost.triage.repair.candidates import second_edits
from crosshost.triage.repair.edit import Edit, edited, unified_diff
from crosshost.triage.repair.search import Patch, PatchSearch
from crosshost.triage.repair.trials import Trials, limited
from crosshost.triage.samples import Prover

_AGREEING_CASES = 4
_EXCERPT_LINES = 3
_SECOND_LOOKS = 6
_SECONDS_FOR_A_TRIAL = 2


@dataclass(frozen=True)
class Verdict:
    blame: Blame | None
    # The likeliest first.
    lines: Sequence[Line] = ()
    examined: Failure | None = None
    patch: Patch | None = None
    # The cause whose fix the patch is.
    cause: Cause | None = None
    # The causes that the trials refute.
    ruled_out: frozenset[str] = frozenset()
    # An edit under which the reference acts as the port does.
    imitation: Imitation | None = None
    # Without a patch: another try, for when other faults have theirs.
    again: Callable[[], "Verdict | None"] = lambda: None


class Examiner:
    """For one suite's port in one time zone."""

    def __init__(self, session: Session, suite: Suite, scripts: Sequence[Script], zone: str):
        self._session, self._scripts = session, scripts
        self._suite = suite.variant(timeout=min(suite.timeout, _SECONDS_FOR_A_TRIAL))
        self._bench = session.bench(zone)
        self._unedited = limited(self._suite, scripts, turns=MAX_TURNS // 10)
        self.prover = Prover(session, suite, self._bench, self._unedited)
        self.trials = Trials(session, self._suite, scripts)
        self._solved = session.shared(Verdict, list[Verdict])

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self._session, self._suite, self._scripts, self._bench)

    def solved(self) -> Iterator[Verdict]:
        """The patches found so far that fit this port: another suite, or pytest item, may have had the same fault."""
        for verdict in list(self._solved):
            assert verdict.patch
            edit = verdict.patch.edit
            if edit.script in self._scripts and (port := self.trials.port_with([edit])) and self.trials.differs(port):
                yield replace(verdict, patch=Patch(edit, port))

    def _patched(self) -> list[Edit]:
        return [verdict.patch.edit for verdict in self.solved() if verdict.patch]

    def fails_there(self, failure: Failure) -> bool:
        """Whether it fails too where the edits are tried."""
        return not self.prover.are_mended([failure], self._unedited)[0]

    def withdraw(self, patch: Patch) -> None:
        self._solved[:] = [one for one in self._solved if one.patch and one.patch.edit is not patch.edit]

    def examine(
        self,
        failures: Sequence[Failure],
        *,
        with_edits: bool,
        briefly: bool = False,
        cause: Cause | None = None,
        unexplained: Sequence[Failure] = (),
        along: Sequence[Failure] = (),
    ) -> Verdict:
        """Of the first failure. The others are taken for the same fault, with this cause.

        A patch must mend the failures in `along` too.
        """
        first = failures[0]
        if not self.fails_there(first):
            return Verdict(None)  # It is not Node's failure.
        if (inquiry := self._inquire(first)) is None:
            return Verdict(None)
        votes = Votes(self._tracer.statements, inquiry.likeness)
        votes.add_suspects(inquiry.suspects)
        confirmed_at = cause.at if cause and cause.confirmed else ()
        # No slip explains these, so only the likeliest edits are worth their time.
        briefly |= inquiry.raises_by_itself or bool(confirmed_at and '"#bigint"' in (first.mismatch.expected or ""))
        if not with_edits:
            return self._unproved(inquiry, votes, first, confirmed_at)
        search = PatchSearch(
            self.prover, self.trials, self._tracer, inquiry, failures, unexplained, along, self._patched
        )
        deadline = self._session.deadline
        poll = cache(lambda: Poll(self.prover, self._tracer, search.varied, failures))

        def proved(patch: Patch | None) -> Verdict | None:
            """At the end, it may only make up for an earlier mistake, in the cases at hand."""
            if patch is None or (
                search.is_at_the_end(patch.edit)
                and poll().shows_a_mistake_before((patch.edit.script, patch.edit.lines[0]))
            ):
                return None
            return self._proved(inquiry, votes, first, patch, search.ruled_out(patch))

        if verdict := proved(search.patch(deadline, briefly=briefly)):
            return verdict
        imitation = None
        if not (briefly or inquiry.is_certain or time.monotonic() > deadline):
            poll().take(votes, inquiry, confirmed_at, search.all_trials(), deadline)
            if verdict := proved(search.patch_among(second_edits(self._tracer, poll(), votes.ranked()), deadline)):
                return verdict
            imitation = next(map(poll().imitation_near, votes.ranked()), None)
        is_imitated = imitation and self.prover.are_imitated([first], imitation.overlay)[0]
        verdict = self._unproved(inquiry, votes, first, confirmed_at, imitation if is_imitated else None)
        return replace(verdict, again=lambda: proved(search.patch_beside_later_ones()))

    def _proved(
        self, inquiry: Inquiry, votes: Votes, first: Failure, patch: Patch, ruled_out: frozenset[str]
    ) -> Verdict:
        edit = patch.edit
        if (number := self._tracer.statement_at(edit.script, edit.lines[0])) is not None:
            votes.add_neighbours(number)
        lines = list(dict.fromkeys([*((edit.script, line) for line in (*edit.lines, *edit.beside)), *votes.ranked()]))
        self._solved.append(
            Verdict(self._blame(inquiry, lines, edit), lines, first, patch, self._cause(edit), ruled_out)
        )
        return self._solved[-1]

    def _unproved(
        self,
        inquiry: Inquiry,
        votes: Votes,
        first: Failure,
        cause_at: Sequence[str],
        imitation: Imitation | None = None,
    ) -> Verdict:
        """Where a confirmed cause names the reference's line, that line's partner is likely."""
        votes.add_partners(self._tracer.ports_of(self._tracer.reference_at(cause_at)))
        if not (lines := votes.ranked()):
            return Verdict(None, lines, first)
        blame = self._blame(inquiry, lines)
        if imitation and imitation.edit.words:
            statement = imitation.edit.statement
            blame = replace(
                blame, why=_with_words(blame.why, imitation), reference=self._excerpt(statement.file, statement.line)
            )
        return Verdict(blame, lines, first, imitation=imitation)

    def second_fault(self, failures: Sequence[Failure], first: Verdict) -> Verdict | None:
        """Failures that look alike may part at other lines. A patch for one of those tells its fault from the first."""
        known = self._tracer.statement_at(*first.lines[0]) if first.lines else None
        for failure in failures[:: len(failures) // _SECOND_LOOKS + 1]:
            inquiry = self._inquire(failure) if failure.kind == "divergence" else None
            if not inquiry or not inquiry.is_a_translation or time.monotonic() > self._session.deadline:
                break
            if inquiry.suspects and not inquiry.suspects[0].is_the_end and inquiry.suspects[0].number != known:
                verdict = self.examine([failure], with_edits=True, briefly=True)
                return verdict if verdict.patch else None
        return None

    def blame_for(self, verdict: Verdict, shown: Failure) -> Blame | None:
        """The same lines and patch, with the values of another case. None if that case points elsewhere."""
        assert verdict.blame
        if shown is verdict.examined or (verdict.patch and verdict.patch.edit.beside):
            return verdict.blame
        why = None
        with suppress(CrosshostError):
            if inquiry := self._inquire(shown):
                parted_at = {suspect.number for suspect in inquiry.suspects if not suspect.is_the_end}
                if not parted_at or any(self._tracer.statement_at(*line) in parted_at for line in verdict.lines[:3]):
                    why = self._why(inquiry, verdict.lines[0])
            if verdict.imitation and self.prover.are_imitated([shown], verdict.imitation.overlay)[0]:
                why = _with_words(why or "", verdict.imitation)
        return None if why is None else replace(verdict.blame, why=why)

    def _inquire(self, failure: Failure) -> Inquiry | None:
        case, verb = self.prover.case_of(failure), self._session.interface(self._suite).verb
        agreeing = [sample.case for sample in self.prover.recorded if sample.wrong_at is None and sample.case.commands]
        agreeing.sort(key=lambda other: not case.commands or verb(other.commands[-1]) != verb(case.commands[-1]))
        raises = failure.mismatch.expected_error is not None
        return self._tracer.inquire(case, agreeing[:_AGREEING_CASES], reference_raises=raises)

    def _place(self, file: Path | str, line: int) -> str:
        return f"{os.path.relpath(file, self._suite.root.resolve())}:{line}"

    def _why(self, inquiry: Inquiry, line: Line) -> str:
        """Words about a condition or a result would mislead beside another line."""
        number = self._tracer.statement_at(*line)
        own = [suspect.why for suspect in inquiry.suspects if suspect.number == number]
        return next(iter(own or [one.why for one in inquiry.suspects[:1] if not one.why.startswith("the ")]), "")

    def _blame(self, inquiry: Inquiry, lines: Sequence[Line], edit: Edit | None = None) -> Blame:
        script, line = lines[0]
        number = self._tracer.statement_at(script, line)
        partner = None if number is None else self._tracer.partner(number)
        why = self._why(inquiry, lines[0])
        if edit and edit.beside:
            partner, why = edit.model, "a statement is missing before this line"
        return Blame(
            at=tuple(self._place(one.file, at) for one, at in lines[:3]),
            confirmed=edit is not None,
            patch=unified_diff(script.file, self._suite.root, script.data, edited(script, [edit])) if edit else None,
            why=why,
            port=self._excerpt(str(script.file), line),
            reference=partner and self._excerpt(partner.file, partner.line),
        )

    def _excerpt(self, file: str, line: int) -> Excerpt:
        linecache.checkcache(file)
        start = max(line - _EXCERPT_LINES, 1)
        lines = linecache.getlines(file)[start - 1 : line + _EXCERPT_LINES]
        return Excerpt(self._place(file, line), start, tuple(text.rstrip()[:400] for text in lines))

    def _cause(self, edit: Edit) -> Cause | None:
        if not edit.remedy:
            return None
        places = tuple(self._place(edit.script.file, line) for line in edit.lines)
        return Cause(edit.remedy.id, True, places, edit.remedy.why, "Apply the patch: crosshost fix")


def _with_words(why: str, imitation: Imitation) -> str:
    words = imitation.edit.words and f"the port acts as the reference would {imitation.edit.words}"
    return "; ".join(filter(None, (why, words)))
