"""The items that pytest collects from a pyproject.toml."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from crosshost.check.calls import CallTally
from crosshost.check.caveats import file_caveats, reference_caveats
from crosshost.check.coverage import measure_both
from crosshost.check.fixtures import Fixtures
from crosshost.check.tally import Tally
from crosshost.check.whole_suite import ALL_RAISED, NO_CASE
from crosshost.commands.explaining import STOPPED
from crosshost.commands.stop_signals import StopSignals
from crosshost.commands.verify import Verification, verify_suites
from crosshost.compare.rules import Comparer
from crosshost.errors import CrosshostError
from crosshost.findings import Caveat, Gap, Report, SuiteSummary
from crosshost.golden import Entry, Position, Reader
from crosshost.hosts.session import Session
from crosshost.pytest_plugin.families import Unpaired, unpaired_item_name
from crosshost.pytest_plugin.sessions import Sessions
from crosshost.pytest_plugin.warnings import attach_warnings
from crosshost.report.terminal import problem_blocks
from crosshost.report.verdict import verdict_text
from crosshost.suite.case import Case
from crosshost.suite.config import load_project
from crosshost.suite.model import REFERENCE, Project, Suite
from crosshost.triage.pipeline import Triage
from crosshost.words import inert, visible

# Generated cases are split into items of about this size, so that xdist can spread a large suite.
STEPS_IN_AN_ITEM = 50_000

# An item that runs cases gives their triage, so that its failures can be explained later.
Run = Callable[[Session], Report | Triage]


class ProjectFile(pytest.File):
    def __init__(self, *, sessions: Sessions, **arguments: Any):
        super().__init__(**arguments)
        self.sessions = sessions

    def collect(self) -> Iterator[pytest.Collector | pytest.Item]:
        try:
            project = load_project(self.path)
            for suite in project.select(None):
                hosts = project.hosts_for(suite, self.config.getoption("crosshost_host"))
                yield SuiteCollector.from_parent(self, name=suite.name, project=project, hosts=hosts)
            for family, modules in project.unpaired.items():
                yield Unpaired.from_parent(self, name=unpaired_item_name(family), family=family, modules=modules)
        except CrosshostError as error:
            raise self.CollectError(inert(visible(str(error)))) from None


class SuiteCollector(pytest.Collector):
    def __init__(self, *, project: Project, hosts: Sequence[str], **arguments: Any):
        super().__init__(**arguments)
        self.project = project
        self._suite = project.suites[self.name]
        self._hosts = hosts
        self._tally, self._comparer = Tally(), Comparer(self._suite.rules)
        # Why the suite as a whole proves nothing. Each item fails for it, since -k may select any of them.
        self.gaps: tuple[Gap, ...] = ()
        self.caveats: tuple[Caveat, ...] = ()
        self._call_caveats: tuple[Caveat, ...] | None = None
        self._whole: Report | None = None
        self.verdict_was_shown = False

    def whole_report(self, session: Session) -> Report:
        """What only a run of all cases on all hosts can tell."""
        self._whole = self._whole or verify_suites(session, [self._suite], self._hosts)
        return self._whole

    def collect(self) -> list[pytest.Item]:
        try:
            with ExitStack() as files:
                runs = list(self._runs(Fixtures(self._suite, files)))
        except CrosshostError as error:
            if not self._suite.family:
                raise self.CollectError(inert(visible(str(error)))) from None
            # An error in collecting would keep the other members from running.
            runs = [("fixtures", partial(_raise, error))]
        items: list[pytest.Item] = []
        uses: Counter[str] = Counter()
        for typed, run in runs:
            name = inert(visible(typed)).replace("\n", "\\n")
            uses[name] += 1
            # A written case may be called "generated", and --lf tells items apart by their ids alone.
            if uses[name] > 1:
                case, _, host = name.rpartition("[")
                name = f"{case}~{uses[name]}[{host}"
            items.append(self._item(name, run))
        return items

    def _item(self, name: str, run: Run) -> pytest.Item:
        # Left to itself, pytest 9.2 gives a name with brackets an id that --lf fails to recognize.
        return Check.from_parent(self, name=name, nodeid=f"{self.nodeid}::{name}", run=run)

    def _runs(self, fixtures: Fixtures) -> Iterator[tuple[str, Run]]:
        suite, hosts = self._suite, (REFERENCE, *self._hosts)
        for item in fixtures.written:
            if isinstance(item, Entry):
                self._count(item)
            name = item.name if isinstance(item, Case) else item.case.name
            yield from ((f"{name}[{host}]", partial(_check, suite, host, [item])) for host in hosts)
        parts = _split(fixtures, self._count)
        for number, (start, cases) in enumerate(parts, 1):
            name = "generated" if len(parts) == 1 else f"generated-part-{number}"
            yield from ((f"{name}[{host}]", partial(_check_part, suite, host, start, cases)) for host in hosts)
        self.caveats = tuple(file_caveats(self.project, suite))
        # These items exist only where there is something to say about the suite as a whole.
        if fixtures.stale:
            yield f"golden-file[{REFERENCE}]", lambda _: Report(findings=tuple(fixtures.stale))
        elif gaps := self._recorded_gaps(fixtures):
            self.gaps = gaps
            yield "has-cases", lambda _: Report()
        if suite.min_coverage:
            yield "min-coverage", self._check_coverage
        if suite.known and suite is self._of_same_table[0]:
            yield "known-differences-occur", self._check_known

    @property
    def _of_same_table(self) -> list[Suite]:
        return [suite for suite in self.project.suites.values() if suite.table_name == self._suite.table_name]

    def call_caveats(self, session: Session) -> tuple[Caveat, ...]:
        """Which functions the recorded cases leave out. Only the reference knows which there are."""
        if self._call_caveats is None:
            interface, calls = session.interface(self._suite), CallTally()
            if interface.operations and self._suite.golden_file.exists():
                with Reader(self._suite.golden_file) as reader:
                    for entry in reader:
                        calls.count(interface, entry.case, entry.trace)
            self._call_caveats = tuple(calls.caveats(self._suite, interface))
        return self._call_caveats

    def _count(self, entry: Entry) -> None:
        self._tally.count(entry.trace)
        self._comparer.notice(entry.trace.frames)

    def _recorded_gaps(self, fixtures: Fixtures) -> tuple[Gap, ...]:
        if not self._tally.exercised:
            return (Gap(self.name, None, ALL_RAISED if fixtures.header.cases else NO_CASE),)
        caveats = (*reference_caveats(self._suite, self._tally, self._comparer), *self.caveats)
        return tuple(Gap(self.name, None, caveat.message) for caveat in caveats if caveat.fails)

    def _check_coverage(self, session: Session) -> Report:
        summary = SuiteSummary(self.name, cases=1, steps=0, both_raised=0, hosts=())
        return Report((summary,), gaps=tuple(measure_both(session, self._suite)[1]))

    def _check_known(self, session: Session) -> Report:
        if self._suite.family:
            # The members' own items tell of their gaps.
            report = replace(verify_suites(session, self._of_same_table, self._hosts), gaps=())
        else:
            report = self.whole_report(session)
        unused = tuple(finding for finding in report.findings if finding.kind == "unused-known")
        return Report(report.suites, unused, gaps=report.gaps)


def _split(fixtures: Fixtures, count: Callable[[Entry], None]) -> list[tuple[Position, int]]:
    """Where each part of the generated cases starts, and how many it holds."""
    if fixtures.reader is None:
        return []
    parts: list[tuple[Position, int]] = []
    start, cases, steps = fixtures.reader.position, 0, 0
    for entry in fixtures.generated():
        cases, steps = cases + 1, steps + entry.trace.length
        count(entry)
        if steps >= STEPS_IN_AN_ITEM:
            parts.append((start, cases))
            start, cases, steps = fixtures.reader.position, 0, 0
    return [*parts, (start, cases)] if cases else parts


def _raise(error: CrosshostError, _: Session) -> Report:
    raise error


def _check(suite: Suite, host: str, items: Iterator[Entry] | list[Case | Entry], session: Session) -> Triage:
    return Verification(session, suite, [] if host == REFERENCE else [host], items).finish()


def _check_part(suite: Suite, host: str, start: Position, cases: int, session: Session) -> Triage:
    with Reader(suite.golden_file) as reader:
        reader.seek(start)
        return _check(suite, host, islice(reader, cases), session)


class _Checked(NamedTuple):
    verdict: Report
    triage: Triage | None
    # Those of the suite as a whole.
    gaps: tuple[Gap, ...]


class Check(pytest.Item):
    def __init__(self, *, run: Run, **arguments: Any):
        super().__init__(**arguments)
        self._run = run
        file, suite = self.getparent(ProjectFile), self.getparent(SuiteCollector)
        assert file and suite
        self._sessions, self._suite = file.sessions, suite
        # Set if an earlier item had this one checked, so that no verdict waits for an explanation.
        self._checked_ahead: _Checked | CrosshostError | None = None
        self.add_marker("crosshost")

    def runtest(self) -> None:
        checked, self._checked_ahead = self._checked_ahead or self._check(), None
        if isinstance(checked, CrosshostError):
            pytest.fail(inert(visible(str(checked))), pytrace=False)
        report, triage, gaps = checked
        if triage and report.findings:
            report = self._explained(triage, report)
        if self.name not in ("known-differences-occur", "min-coverage"):
            attach_warnings(self, report, self._suite.caveats)
        report = replace(report, gaps=(*report.gaps, *gaps))
        if report.status != "agree":
            blocks = [block.plain for block in problem_blocks(report)]
            if triage and report.findings:
                blocks += map(visible, report.suites[0].notes)
            pytest.fail(inert("\n\n".join(blocks)), pytrace=False)
        if report.known:
            pytest.xfail(inert(visible("; ".join(dict.fromkeys(finding.known or "" for finding in report.known)))))

    def _check(self) -> _Checked | CrosshostError:
        suite = self._suite
        try:
            session = self._sessions.of(suite.project)
            outcome = self._run(session)
            report = outcome.verdict() if isinstance(outcome, Triage) else outcome
            uncalled = (caveat for caveat in suite.call_caveats(session) if caveat.fails)
            gaps = suite.gaps or tuple(Gap(suite.name, None, caveat.message) for caveat in uncalled)
            if report.known and any(caveat.fails and caveat.host for caveat in report.caveats):
                gaps = gaps or suite.whole_report(session).gaps
        except CrosshostError as error:
            return error
        return _Checked(report, outcome if isinstance(outcome, Triage) and report.findings else None, gaps)

    def _explained(self, triage: Triage, verdict: Report) -> Report:
        """A signal fails this item with what is known of it, and ends pytest's run as `-x` would."""
        signals = StopSignals()
        signals.catch()
        try:
            self._show(verdict)
            with suppress(KeyboardInterrupt):
                signals.interrupts = True
                if not signals.received:
                    self._check_later_items()
                signals.interrupts = False
            return self._sessions.explained(triage, verdict, lambda: STOPPED if signals.received else None)
        finally:
            signals.release()
            if signals.received:
                self.session.shouldfail = "crosshost was stopped while it explained a failure"

    def _check_later_items(self) -> None:
        # A worker of xdist doesn't know which items it will get, and with --maxfail they may never run.
        if hasattr(self.config, "workerinput") or self.config.getoption("maxfail"):
            return
        for item in self.session.items[self.session.items.index(self) + 1 :]:
            if isinstance(item, Check) and item._suite.project is self._suite.project and not item._checked_ahead:
                checked = item._checked_ahead = None if item.get_closest_marker("skip") else item._check()
                if isinstance(checked, _Checked) and checked.verdict.findings:
                    item._show(checked.verdict)

    def _show(self, verdict: Report) -> None:
        """pytest itself shows failures only at the end of its run."""
        terminal, capture = map(self.config.pluginmanager.get_plugin, ("terminalreporter", "capturemanager"))
        if terminal and not self._suite.verdict_was_shown and not hasattr(self.config, "workerinput"):
            self._suite.verdict_was_shown = True
            with capture.global_and_fixture_disabled() if capture else nullcontext():
                terminal.write("\n" + inert(verdict_text(verdict).plain), flush=True)

    def reportinfo(self) -> tuple[Path, int, str]:
        assert self.parent
        return self.path, 0, f"{self.parent.name}::{self.name}"
