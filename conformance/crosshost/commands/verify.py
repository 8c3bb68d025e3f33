"""`verify`: the reference against the golden file, and every host against the reference."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import chain

from crosshost.check.caveats import file_caveats
from crosshost.check.coverage import is_current, measure_as_recorded, measure_both
from crosshost.check.fingerprint import Fingerprint
from crosshost.check.fixtures import Fixtures, stale
from crosshost.check.judge import Judge
from crosshost.check.narrowing import Narrowing
from crosshost.check.older_format import binding_change, with_upgrade_explained
from crosshost.check.stream import Stream
from crosshost.check.whole_suite import settled, with_unused_known
from crosshost.commands.export import export_caveats
from crosshost.commands.only import chosen_functions
from crosshost.commands.progress import in_turn
from crosshost.commands.verdicts import Observer, Verdicts
from crosshost.errors import CrosshostError
from crosshost.findings import Finding, Report, Shard, SuiteCoverage, SuiteSummary
from crosshost.golden import Entry, Header
from crosshost.hosts.session import Session
from crosshost.pages.suite import PageCheck
from crosshost.suite.case import Case
from crosshost.suite.model import Suite, is_browser
from crosshost.toolchain.pack import runner_page
from crosshost.triage.fault import join_suites
from crosshost.triage.pipeline import Triage

# About a second of a quick reference, which is what a browser takes to start.
_STEPS_FOR_A_LANE = 200_000
_MOST_LANES = 8


def spare_lanes(suites: Sequence[Suite], chosen_hosts: Sequence[str] | None) -> int:
    """Copies of each host: as many as the cores allow, if the run is long enough to repay their start."""
    steps = sum(suite.generate.cases * suite.generate.steps for suite in suites if suite.generate)
    processes = 1 + max((len(suite.zoned(chosen_hosts or ())) for suite in suites), default=0)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(cores // processes, steps // _STEPS_FOR_A_LANE, _MOST_LANES), 1)


def verify_suites(
    session: Session,
    suites: Sequence[Suite],
    chosen_hosts: Sequence[str] | None = None,
    shard: Shard | None = None,
    *,
    coverage: bool = False,
    observer: Observer | None = None,
    only: Sequence[str] = (),
) -> Report:
    """`only` names the functions to check, if not all."""
    functions = chosen_functions(session, suites, only)
    suites = list(functions) or suites
    hosts = {suite: session.project.hosts_for(suite, chosen_hosts) for suite in suites}
    fingerprint = Fingerprint(session, hosts) if shard and shard.count > 1 else None
    session.warm_up(hosts)
    verdicts = Verdicts(session, suites, observer)
    with verdicts.checking(), ExitStack() as files:
        under_way: dict[Suite, Verification] = {}
        for suite in suites:
            with verdicts.broken.set_aside(suite):
                fixtures = Fixtures(suite, files)
                under_way[suite] = Verification.of(session, fixtures, hosts[suite], shard, functions.get(suite, ()))
        _pack_ahead(session, [suite for suite in suites if any(map(is_browser, hosts[suite]))])
        to_measure: list[tuple[Callable[[Session, Triage], None], Triage]] = []
        for suite, verification in in_turn(session, under_way.items()):
            with verdicts.broken.set_aside(suite):
                triage = verification.finish()
                # The first shard measures all the cases, since shares of branches can't be added up.
                if only or (shard and shard.index > 1):
                    verdicts.add(triage)
                elif coverage or triage.judge.suite.min_coverage:
                    to_measure.append((_measure_both, triage))
                    verdicts.add(triage, finished=False)
                elif verification.header.coverage and not triage.coverage.reference:
                    to_measure.append((_measure_again, triage))
                    verdicts.add(triage, finished=False)
                else:
                    verdicts.add(triage)
        for measure, triage in in_turn(session, to_measure):
            session.progress(f"{triage.judge.suite.name}: measuring coverage", 0, None)
            measure(session, triage)
            verdicts.add(triage)
    conclude = partial(concluded, session, suites, shard=shard, fingerprint=fingerprint, only=only)
    return conclude(verdicts.reports(conclude, joined=not fingerprint))


def _measure_both(session: Session, triage: Triage) -> None:
    triage.coverage, gaps = measure_both(session, triage.judge.suite)
    triage.gaps += gaps


def _measure_again(session: Session, triage: Triage) -> None:
    """In place of a recorded figure that is out of date. A hang or a crash is not worth meeting twice."""
    if not any(group.first.kind in ("crash", "timeout") for group in triage.buckets):
        triage.coverage = SuiteCoverage(measure_as_recorded(session, triage.judge.suite))
    if not triage.coverage.reference:
        triage.notes.append("the recorded coverage is out of date, since the reference has changed")


def concluded(
    session: Session,
    suites: Sequence[Suite],
    parts: Sequence[Report],
    shard: Shard | None,
    fingerprint: Fingerprint | None,
    only: Sequence[str] = (),
) -> Report:
    """One report from those on each suite's cases."""
    report = Report.join(parts)
    summaries = (
        _as_part_of_the_run(session, report.suites, summary, is_narrowed=bool(only)) for summary in report.suites
    )
    report = replace(report, suites=tuple(summaries), only=tuple(dict.fromkeys(only)))
    partial_run = {one.name for one in report.suites if not _has_whole_table(session, report.suites, one)}
    report = replace(
        report, caveats=tuple(one for one in report.caveats if not (one.of_table and one.suite in partial_run))
    )
    if not only:
        of_files = [caveat for suite in suites for caveat in file_caveats(session.project, suite)]
        of_files += [caveat for suite in suites for caveat in export_caveats(suite)]
        report = replace(report, caveats=(*report.caveats, *of_files))
    if shard and fingerprint:
        return replace(report, shard=fingerprint.stamp(shard))
    return replace(join_suites(with_unused_known(settled(report))), shard=shard)


def _has_whole_table(session: Session, ran: Sequence[SuiteSummary], summary: SuiteSummary) -> bool:
    """False for a member of a pattern suite of which others were not chosen, or could not be loaded."""
    members = sum(suite.family == summary.family for suite in session.project.suites.values())
    return not summary.family or sum(suite.family == summary.family for suite in ran) == members


def _as_part_of_the_run(
    session: Session, ran: Sequence[SuiteSummary], summary: SuiteSummary, *, is_narrowed: bool
) -> SuiteSummary:
    """A run of some functions, or of some of a pattern's modules, can't tell that a setting has no effect."""
    if is_narrowed:
        summary = replace(summary, exercised=True, coverage=SuiteCoverage())
    elif _has_whole_table(session, ran, summary):
        return summary
    return replace(
        summary,
        known=tuple(replace(known, watched=False) for known in summary.known),
        rules=tuple(replace(rule, matched=True) for rule in summary.rules),
    )


def _pack_ahead(session: Session, suites: Sequence[Suite]) -> None:
    """Bundles while the browser starts. An error comes up again when the host asks for the bundle."""
    for suite in suites:
        with suppress(CrosshostError, OSError):
            runner_page(suite, session.bundler)


class Verification:
    """The hosts set to work as this is made, so that several suites can be under way at once."""

    def __init__(
        self,
        session: Session,
        suite: Suite,
        hosts: Sequence[str],
        items: Iterable[Case | Entry],
        total: int | None = None,
        judge: Judge | None = None,
    ):
        self._judge = judge or Judge(session, suite, hosts)
        self._page: PageCheck | None = None
        if suite.page and not self._judge.tally.only and (browsers := [name for name in hosts if is_browser(name)]):
            self._page = PageCheck(self._judge, browsers)
            items = self._page.noting(items)
        self._stream = Stream(self._judge, items, total)
        self._findings: list[Finding] = []
        self._narrowing: Narrowing | None = None
        self.header = Header(0, None)

    @classmethod
    def of(
        cls,
        session: Session,
        fixtures: Fixtures,
        hosts: Sequence[str],
        shard: Shard | None = None,
        only: Collection[str] = (),
    ) -> "Verification":
        """Of a whole suite, or of one shard's share of it. `only` narrows it to these functions."""
        items: Iterable[Case | Entry] = chain(fixtures.written, fixtures.generated())
        total = len(fixtures.written) + fixtures.header.generated
        if shard:
            items, total = (item for n, item in enumerate(items) if shard.has(n)), total // shard.count
        if only:
            narrowing = Narrowing(session, fixtures.suite, hosts, only)
            verification = cls(session, fixtures.suite, hosts, narrowing.narrowed(items), None, narrowing.judge)
            verification._narrowing = narrowing
        else:
            verification = cls(session, fixtures.suite, hosts, items, total)
        verification._findings, verification.header = fixtures.stale, fixtures.header
        return verification

    def finish(self, triage: Triage | None = None) -> Triage:
        triage = triage or Triage(self._judge)
        triage.findings += self._findings
        header = self.header
        if is_current(self._judge.suite, header):
            triage.coverage = SuiteCoverage(header.coverage)
        if header.binding and header.binding != self._judge.interface.binding:
            triage.findings.append(stale(self._judge.suite, binding_change(header)))
        for failures in self._stream:
            triage.add(with_upgrade_explained(header, self._judge.interface, failure) for failure in failures)
            if self._page:
                self._page.follow(failures)
        if narrowing := self._narrowing:
            triage.add(narrowing.stale)
            triage.notes += narrowing.notes()
            self._judge.tally.caveats += narrowing.caveats()
            # By its name, `crosshost trace` would find the whole case, and stop at another function's difference.
            triage.named_cases = not narrowing.has_altered_cases
        if self._page:
            port_fails = any(not group.first.known for group in triage.buckets)
            failures, gaps = self._page.finish(port_fails=port_fails)
            triage.add_page_failures(failures)
            triage.gaps += gaps
        return triage
