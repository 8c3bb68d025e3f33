"""`fix`: finds confirmed patches, tries each on a copy of the port, and writes those that hold. Nothing else edits one.

Each round explains the port as it is patched so far, so a bug that hid behind another is found in the next round.
The user's files are not touched before `write`.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from crosshost.commands.drafts import Drafts
from crosshost.commands.verify import verify_suites
from crosshost.errors import CrosshostError
from crosshost.findings import Finding, Report
from crosshost.hosts.session import Session
from crosshost.secrets import variables_in
from crosshost.suite.model import Suite
from crosshost.toolchain.probes.syntax import Script
from crosshost.triage.repair.callers import importers_in, unchecked_callers
from crosshost.triage.repair.edit import Change, Edit

# Only a guard against patches that undo each other: the time for explaining ends a run long before.
_MAX_ROUNDS = 50


@dataclass(frozen=True)
class Patch:
    finding: Finding
    diff: str
    file: Path
    changes: tuple[Change, ...]
    # All that bundle the file, in their port or their page.
    suites: tuple[Suite, ...]
    unchecked_callers: tuple[str, ...]


class Fixing:
    def __init__(
        self,
        open_session: Callable[[], AbstractContextManager[Session]],
        suites: Sequence[Suite],
        hosts: Sequence[str] | None,
        seconds_to_explain: float,
    ):
        self._open_session, self._suites, self._hosts = open_session, suites, hosts
        self._seconds_to_explain = seconds_to_explain
        self.drafts = Drafts(suites[0].root)
        self.kept: list[Patch] = []
        # Each with the reason.
        self.rejected: list[tuple[Patch, str]] = []
        # The verdicts on the drafts as they are now, by the suites that were run.
        self._verdicts: dict[tuple[Suite, ...], Report] = {}

    def run(self) -> tuple[Report, Report]:
        """Returns the reports on the port before and after the patches."""
        first, patches = self._explain()
        last = first
        for _ in range(_MAX_ROUNDS):
            kept = len(self.kept)
            for patch in patches:
                self._try(patch)
            if len(self.kept) == kept:
                break
            last, patches = self._explain()
        return first, last

    def write(self) -> None:
        if self.kept:
            with self._open_session() as session:
                self.drafts.write(session.workspace.remove_on_death)

    def _explain(self) -> tuple[Report, list[Patch]]:
        with self._open_session() as session:
            session.bundler.drafts = self.drafts.texts
            session.seconds_to_explain = self._seconds_to_explain
            self.drafts.begin_round(
                {file for suite in self._suites for file in importers_in(session).port_files(suite)}
            )
            report = verify_suites(session, self._suites, self._hosts)
            self._seconds_to_explain = session.seconds_to_explain
            refused = {patch.diff for patch, _ in self.rejected}
            diffs = [(one, one.blame.patch) for one in report.findings if one.blame and one.blame.patch]
            # A patch may copy a value from the reference into the port, and that may be a secret.
            diffs = [(one, diff) for one, diff in diffs if diff not in refused and not variables_in(diff)]
            # Explaining that overran its time has stopped the session's processes.
            with self._open_session() if diffs and session.is_closed else nullcontext(session) as working:
                working.bundler.drafts = self.drafts.texts
                return report, [self._patch_of(working, finding, diff) for finding, diff in diffs]

    def _patch_of(self, session: Session, finding: Finding, diff: str) -> Patch:
        file, changes = self.drafts.read_patch(diff)
        importers, suites = importers_in(session), session.project.suites
        users = (one for one in suites.values() if file in importers.port_files(one) | importers.page_files(one))
        edit = Edit(Script(file, self.drafts.text_at_round_start(file)), tuple(changes), ())
        callers = unchecked_callers(session, suites[finding.suite], edit)
        return Patch(finding, diff, file, tuple(changes), tuple(users), tuple(callers))

    def _try(self, patch: Patch) -> None:
        """One that overlaps an earlier patch waits for the next round, which finds it again if it is still needed."""
        if (texts := self.drafts.with_changes(patch.file, patch.changes)) is None:
            return
        try:
            before = self._verdicts.get(patch.suites) or self._verify(patch.suites, self.drafts.texts)
            self._verdicts[patch.suites] = before
            after = self._verify(patch.suites, texts)
        except CrosshostError as error:
            self.rejected.append((patch, f"the suites that use the file can't all be verified: {error.message}"))
            return
        if objection := objection_to(after, before, patch.finding):
            self.rejected.append((patch, objection))
        else:
            self.drafts.keep(patch.file, patch.changes)
            self.kept.append(patch)
            self._verdicts = {patch.suites: after}

    def _verify(self, suites: Sequence[Suite], texts: Mapping[Path, bytes]) -> Report:
        with self._open_session() as session:
            session.bundler.drafts = texts
            session.seconds_to_explain = 0
            return verify_suites(session, suites, self._hosts)


def objection_to(after: Report, before: Report, mended: Finding) -> str | None:
    """The finding's step must now agree, no case may fail that didn't, and nothing may go unchecked that didn't."""
    if gap := next((gap for gap in after.gaps if gap.host and gap not in before.gaps), None):
        return f"with it, {gap.message}"
    # A finding names only so many of its cases. Where some are left out, the counts must do.
    counted = {suite for one in before.findings if len(one.cases) < one.count and one.case for suite in one.suites}
    worse = {suite for suite, _ in _failing(after) - _failing(before)} - counted
    worse |= counted & set(_counts(after) - _counts(before))
    if worse:
        return f"it breaks suite {min(worse)}"
    place = (mended.suite, mended.case, mended.step, mended.paths)
    if any((one.suite, one.case, one.step, one.paths) == place for one in after.findings):
        return "verify was no better with it"
    return None


def _failing(report: Report) -> set[tuple[str, str]]:
    """Each case with its suite. A finding names a case of another suite as "suite: case"."""

    def with_suite(finding: Finding, name: str) -> tuple[str, str]:
        suite, _, case = name.partition(": ")
        return (suite, case) if suite in finding.also_in else (finding.suite, name)

    return {with_suite(finding, name) for finding in report.findings for name in finding.cases}


def _counts(report: Report) -> Counter[str]:
    counts = Counter[str]()
    for finding in report.findings:
        counts.update(dict.fromkeys(finding.suites, finding.count))
    return counts
