"""What `fuzz` and `explore` share: running one suite's cases, and making a report of what they turn up."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import reduce

from crosshost.check.failure import Failure
from crosshost.check.short_timeouts import ShortTimeoutJudge, Timeouts
from crosshost.check.whole_suite import settled
from crosshost.commands.explaining import STOPPED, with_note
from crosshost.commands.progress import in_turn
from crosshost.commands.save import refuse_if_stale, savable, save_cases
from crosshost.commands.verdicts import Observer, Verdicts
from crosshost.errors import short_path
from crosshost.findings import Finding, Gap, Report
from crosshost.hosts.process import HostFault
from crosshost.hosts.reference_client import case_in_journal
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.model import REFERENCE, Suite
from crosshost.triage.fault import join_suites
from crosshost.triage.pipeline import Triage
from crosshost.triage.shrink.vocabulary import Vocabulary
from crosshost.words import counted, listed

# A search ends early once this many cases have hung or killed a host, since each costs a restart.
_MAX_FAULTS = 40


class Search:
    def __init__(self, session: Session, suite: Suite, hosts: Sequence[str], verdicts: Verdicts):
        self.session, self.suite, self._verdicts = session, suite, verdicts
        self.judge = ShortTimeoutJudge(session, suite, hosts, Timeouts())
        self.interface = session.interface(suite)
        self.vocabulary = Vocabulary(self.interface)
        self.triage = Triage(self.judge, self.vocabulary)
        self.source = session.reference("search")
        self.journal = session.workspace.new_folder() / "journal"
        self._reference_failed = False

    def keep(self, failures: list[Failure]) -> list[Failure]:
        self.triage.add(failures)
        self._verdicts.add(self.triage, finished=False)
        self._reference_failed |= any(failure.hosts == (REFERENCE,) for failure in failures)
        return failures

    def check(self, cases: Sequence[Case]) -> list[Failure]:
        return self.keep(self.judge.check(cases)) if cases else []

    def leave_unchecked(self, message: str) -> None:
        self.triage.gaps.append(Gap(self.suite.name, None, message))

    def give_up_reason(self) -> str | None:
        """Why there is no use in going on, if there isn't."""
        tally = self.judge.tally
        if self.judge.timeouts.faults > _MAX_FAULTS:
            return "too many cases hung or crashed a host"
        if tally.cases and all(tally.unchecked[host] == tally.cases for host in self.judge.hosts):
            return "no host ran"
        return None

    def blame_reference(self, fault: HostFault, name: str) -> Case:
        """The reference hung or died beside the search. Runs the case that it was at, for a finding with a step."""
        case = case_in_journal(self.journal, name)
        if fault.kind == "timeout":
            self.judge.timeouts.hangs(REFERENCE)
        self.check([case])
        if not self._reference_failed:
            message = f"The reference failed while cases were drawn: {fault.message}. "
            message += "Look at its commands(), specs() and key()."
            finding = Finding(self.suite.name, None, (REFERENCE,), fault.kind, message, len(case.commands))
            self.triage.findings.append(replace(finding, spec=case.spec, commands=tuple(case.commands)))
            self._reference_failed = True
        return case


def search_suites(
    session: Session,
    suites: Sequence[Suite],
    chosen_hosts: Sequence[str] | None,
    run: Callable[[Search], None],
    *,
    save: bool,
    observer: Observer,
    seed: int | None = None,
) -> Report:
    hosts = {suite: session.project.hosts_for(suite, chosen_hosts) for suite in suites}
    session.warm_up(hosts)
    for suite in suites:
        _ = suite.inputs.spec, suite.inputs.written
        if save:
            refuse_if_stale(session, suite)
    verdicts = Verdicts(session, suites, observer)
    with verdicts.checking():
        for suite in in_turn(session, suites):
            with verdicts.broken.set_aside(suite):
                search = Search(session, suite, hosts[suite], verdicts)
                run(search)
                verdicts.add(search.triage)

    def conclude(parts: Sequence[Report]) -> Report:
        return replace(join_suites(settled(Report.join(map(_commonest_first, parts)))), seed=seed)

    # Each suite saves its own cases, so then all are shrunk.
    reports = verdicts.reports(conclude, joined=not save)
    if save and observer.reason_to_stop():
        reports = [with_note(one, f"nothing was saved, since {STOPPED}") if one.findings else one for one in reports]
    elif save:
        with Session(session.project) if session.is_closed else nullcontext(session) as saving:
            named = {suite.name: suite for suite in suites}
            reports = [_saved(saving, named[one.suites[0].name], _commonest_first(one)) for one in reports]
    return conclude(reports)


def _commonest_first(report: Report) -> Report:
    return replace(report, findings=tuple(sorted(report.findings, key=lambda finding: -finding.count)))


def _saved(session: Session, suite: Suite, report: Report) -> Report:
    """A case on which the reference itself fails can't be recorded, and a flaky one would prove nothing."""
    findings = [finding for finding in report.findings if REFERENCE not in finding.hosts and finding.kind != "flaky"]
    found = [Case(_name(finding), list(finding.commands), finding.spec) for finding in findings]
    cases, notes = savable(session, suite, found)
    if cases:
        names = save_cases(session, suite, cases)
        quoted = listed(f'"{name}"' for name in dict.fromkeys(names))
        notes.append(f"saved {quoted} in {short_path(suite.inputs.cases_file)}, and recorded the suite")
    if left := len(report.findings) - len(findings):
        notes.append(f"{counted(left, 'finding')} not saved, being flaky or the reference's own")
    return reduce(with_note, notes, report)


def _name(finding: Finding) -> str:
    path = next((path for path in finding.paths if path.startswith("state")), next(iter(finding.paths), finding.kind))
    words = re.findall(r"[^\W\d]\w*", path.removeprefix("state."))
    return "-".join(["found", *words[:3]])[:60]
