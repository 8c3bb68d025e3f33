"""The order of a run: every suite's verdict, and only then the explanations.

Once a suite is known to differ, nothing takes that away. If the first of three suites differs and Ctrl-C comes while
the third is checked, the report has the first one's findings, unexplained, and a gap for the third.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from crosshost.commands.broken_members import BrokenMembers
from crosshost.commands.explaining import STOPPED, explained, unexplained
from crosshost.commands.progress import in_turn
from crosshost.commands.stop_signals import StopSignals
from crosshost.findings import Gap, Report
from crosshost.hosts.session import Session
from crosshost.suite.model import Suite
from crosshost.triage.pipeline import Triage, in_explaining_order


class Observer:
    """Is told how a run goes, and may stop its explaining. This one does nothing."""

    # The run catches these once it has a verdict, and the observer releases them. Without them, a signal ends the run.
    signals: StopSignals | None = None

    def differs(self, verdict: Report) -> None:
        """Called once for each suite that has a finding, as soon as it has one."""

    def explaining(self, verdict: Report, seconds: float) -> None:
        """The whole run's verdict is in, and explaining it may take this long."""

    def reason_to_stop(self) -> str | None:
        return STOPPED if self.signals and self.signals.received else None


def differs(triage: Triage) -> bool:
    return bool(triage.findings) or any(not group.first.known for group in triage.buckets)


class Verdicts:
    def __init__(self, session: Session, suites: Sequence[Suite], observer: Observer | None = None):
        self._session = session
        self._observer = observer or Observer()
        self._signals = self._observer.signals
        self._unfinished = [suite.name for suite in suites]
        self._triages: dict[str, Triage] = {}
        self._announced: set[str] = set()
        self.broken = BrokenMembers(suites)

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Around the checking of all suites. A signal ends the block early if a suite is known to differ."""
        try:
            yield
        except KeyboardInterrupt:
            if not self._signals or not self._signals.received:
                raise

    def add(self, triage: Triage, *, finished: bool = True) -> None:
        """A suite may be added while it is under way, so that its first failure is told at once."""
        name = triage.judge.suite.name
        if finished and triage.judge.suite.family and not triage.judge.tally.cases:
            # Nothing has loaded its code yet, and only now can it be set aside.
            triage.verdict()
        self._triages[name] = triage
        if finished:
            self._unfinished.remove(name)
        if self._signals:
            self._signals.interrupts = bool(set(self._unfinished) - self.broken.errors.keys())
        if name not in self._announced and differs(triage):
            self._announced.add(name)
            if self._signals:
                self._signals.catch()
            self._observer.differs(triage.verdict())

    def reports(self, conclude: Callable[[Sequence[Report]], Report], *, joined: bool = True) -> list[Report]:
        """A report on each suite, explained as far as time allows. `conclude` makes the run's report from such a list.

        If they are to be `joined`, a fault that one suite's report explains is only counted in the later ones.
        """
        triages, seconds = list(self._triages.values()), self._session.seconds_to_explain
        verdicts = [triage.verdict() for triage in triages]
        if seconds > 0 and any(triage.buckets for triage in triages) and not self._observer.reason_to_stop():
            if self._signals:
                self._signals.catch()
            so_far = [unexplained(verdict, "this report was written before that began") for verdict in verdicts]
            self._observer.explaining(conclude(_with_gaps(so_far, self.broken.gaps)), seconds)
        by_triage, earlier = dict(zip(triages, verdicts, strict=True)), list[Report]()
        for triage in in_turn(self._session, in_explaining_order([triage for triage in triages if triage.buckets])):
            self._session.progress(f"{triage.judge.suite.name}: explaining", 0, None)
            report = explained(triage, by_triage[triage], self._observer.reason_to_stop, earlier[:] if joined else ())
            by_triage[triage] = report
            earlier.append(report)
        stopped = (name for name in self._unfinished if name not in self.broken.errors)
        gaps = [Gap(name, None, f"{STOPPED} before this suite was fully checked") for name in stopped]
        return _with_gaps(list(by_triage.values()), [*self.broken.gaps, *gaps])


def _with_gaps(reports: list[Report], gaps: Sequence[Gap]) -> list[Report]:
    """For the gaps of suites that have no report of their own."""
    return [*reports[:-1], replace(reports[-1], gaps=(*reports[-1].gaps, *gaps))] if gaps else reports
