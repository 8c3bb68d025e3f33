"""One suite's failures in, its report out. `verify`, `record`, `fuzz`, `explore` and pytest all go through this."""

import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from crosshost.check.caveats import caveats_of
from crosshost.check.failure import Failure
from crosshost.check.judge import Judge
from crosshost.check.unrun import refusal_gaps
from crosshost.findings import (
    Explored,
    Finding,
    Gap,
    HostSummary,
    KnownSummary,
    Report,
    RuleSummary,
    SuiteCoverage,
    SuiteSummary,
)
from crosshost.suite.model import REFERENCE
from crosshost.triage import flaky
from crosshost.triage.buckets import Buckets, Group
from crosshost.triage.conventions import twinless_gaps
from crosshost.triage.describe import describe, describe_page
from crosshost.triage.same_fault import (
    finer_key,
    has_the_patch_of,
    join_alike,
    join_flaky,
    join_shrunk_alike,
    signature,
)
from crosshost.triage.shrink.passes import host_survives
from crosshost.triage.shrink.vocabulary import Vocabulary
from crosshost.words import counted

# Probing and replaying a group restarts hosts, so only this many of a suite's groups get it.
MAX_EXAMINED_GROUPS = 20


class Triage:
    def __init__(self, judge: Judge, vocabulary: Vocabulary | None = None, *, has_reference: bool = True):
        """Causes, blame and shrinking all run the reference, so they are left out unless it `has_reference`.

        A search gives the `vocabulary` of its commands. Its cases have no names, so findings show the shrunk ones.
        """
        self.judge = judge
        self._has_reference = has_reference
        # Findings that belong to no run of a case, such as a case that was never recorded.
        self.findings: list[Finding] = []
        self.gaps: list[Gap] = []
        self.notes: list[str] = []
        self.explored: Explored | None = None
        self.coverage = SuiteCoverage()
        # Whether `crosshost trace` can find the cases by name. If not, they are spelt out.
        self.named_cases = vocabulary is None
        self._vocabulary = vocabulary
        self._buckets = Buckets(finer_key)

    def add(self, failures: Iterable[Failure]) -> None:
        self._buckets.add(failures)

    def add_page_failures(self, failures: Iterable[Failure]) -> None:
        """The port is right in these, so they have no cause to look for."""
        buckets = Buckets(signature)
        buckets.add(failures)
        self.findings += [describe_page(self.judge, group) for group in buckets.groups]

    @property
    def buckets(self) -> list[Group]:
        return self._buckets.groups

    def verdict(self) -> Report:
        """The report from the buckets alone, with one finding for each look. It runs nothing on any host."""
        return self._described(join_flaky(join_alike(self.buckets), self.judge.hosts), may_run=False)

    def report(self, earlier: Sequence[Report] = ()) -> Report:
        """On the cases that ran. check/whole_suite.py adds what holds only of a whole suite.

        A fault that one of the `earlier` reports shows isn't shrunk again, so `join_suites` must join them with this.
        """
        if time.monotonic() > self.judge.session.deadline:
            return self.verdict()
        shown = [finding for report in earlier for finding in report.findings]
        mended, groups = self._split_by_shown_patches(self.buckets, shown)
        groups = self._with_causes(self._with_flaky_ones_told(groups))
        return self._described(self._explained([*groups, *mended], shown))

    def _split_by_shown_patches(self, groups: list[Group], shown: Sequence[Finding]) -> tuple[list[Group], list[Group]]:
        """Those that they mend will only be counted, so they need no probe and no cause."""
        if groups and self.judge.hosts and any(finding.blame and finding.blame.patch for finding in shown):
            from crosshost.triage.grouping import split_by_shown_patches

            # `_with_blame` would meet the same error, and it tells of it.
            with suppress(Exception):
                return split_by_shown_patches(self.judge.session, self.judge.suite, groups, shown)
        return [], groups

    def _with_causes(self, groups: list[Group]) -> list[Group]:
        if any(group.first.kind == "divergence" for group in groups):
            from crosshost.triage.regroup import with_causes

            groups, notes = with_causes(self.judge.session, self.judge.suite, groups)
            self.notes += notes
        return groups

    def _explained(self, groups: list[Group], shown: Sequence[Finding]) -> list[Group]:
        if not self._has_reference:
            return join_alike(groups)
        if groups and self.judge.hosts and self.judge.suite.port:
            groups = self._with_blame(groups)
            if time.monotonic() > self.judge.session.deadline and not all(group.blame for group in groups):
                self.notes.append("time ran out before every line was found, so one bug may show as several findings")
        groups = join_alike(groups)
        new = [group for group in groups if not any(has_the_patch_of(finding, group) for finding in shown)]
        if new and (self._vocabulary or self.judge.hosts):
            self._shrink(new)
        return join_shrunk_alike(groups)

    def _with_flaky_ones_told(self, groups: list[Group]) -> list[Group]:
        """One group of each signature is probed. If it is flaky, so are the others."""
        judge, probed = self.judge, dict[Hashable, Failure]()
        # Known ones come last, so that they never crowd a new one out.
        groups = sorted(groups, key=lambda group: bool(group.first.known))
        for number, group in enumerate(groups):
            look = signature(group.first)
            if look not in probed and len(probed) < MAX_EXAMINED_GROUPS:
                judge.session.progress(f"{judge.suite.name}: examining failures", number, None)
                first = probed[look] = flaky.examine(judge, group.first)
            elif look in probed and probed[look].kind == "flaky":
                first = replace(group.first, kind="flaky", message=probed[look].message)
            else:
                continue
            groups[number] = replace(group, failures=[first, *group.failures[1:]])
        return join_flaky(groups, judge.hosts)

    def _with_blame(self, groups: list[Group]) -> list[Group]:
        from crosshost.triage.grouping import with_blame

        self.judge.session.progress(f"{self.judge.suite.name}: looking for the guilty lines", 0, None)
        order = {id(failure): at for at, group in enumerate(groups) for failure in group.failures}
        try:
            blamed = with_blame(self.judge.session, self.judge.suite, groups)
            # A hang may follow from a wrong value, so that is shown first.
            return sorted(blamed, key=lambda group: (group.first.kind == "timeout", order[id(group.first)]))
        except Exception as error:
            # No failure may be lost to an experiment that went wrong.
            self.notes.append(f"no line could be blamed: {error!r}")
            return groups

    def _shrink(self, groups: list[Group]) -> None:
        from crosshost.triage.shrink.groups import shrink_groups
        from crosshost.triage.shrink.runner import ShrinkRunner

        vocabulary = self._vocabulary
        if vocabulary is None:
            vocabulary = Vocabulary(self.judge.interface)
            for case in self.judge.session.history(self.judge.suite).cases.values():
                vocabulary.learn(case.commands)
            # Each try of a case that hangs or kills its host costs a restart, which only a search is worth.
            groups = [group for group in groups if host_survives(group.first) and not group.first.known]
        runner = ShrinkRunner(self.judge, vocabulary)
        shrink_groups(runner, groups, thorough=self._vocabulary is not None)
        if runner.out_of_time:
            self.notes.append("shrinking ran out of time, so a shorter case may exist")

    def _described(self, groups: list[Group], *, may_run: bool = True) -> Report:
        judge, suite = self.judge, self.judge.suite
        findings, known = list(self.findings), list[Finding]()
        occurrences: Counter[int] = Counter()
        for group in groups:
            entries = group.first.known
            shown = known if entries else findings
            finding = describe(
                judge, group, named=self.named_cases, replay=may_run and len(shown) < MAX_EXAMINED_GROUPS
            )
            shown.append(replace(finding, known="; ".join(suite.known[index].reason for index in entries) or None))
            occurrences.update(dict.fromkeys(entries, group.count))
        gaps = (*self._unchecked(), *twinless_gaps(judge), *refusal_gaps(judge), *self.gaps)
        return Report((self._summary(occurrences),), tuple(findings), tuple(known), gaps, tuple(caveats_of(judge)))

    def _unchecked(self) -> Iterator[Gap]:
        tally = self.judge.tally
        for host, cases in tally.unchecked.items():
            message = f"{cases:,} of {counted(tally.cases, 'case')} went unchecked: {tally.reasons[host]}"
            yield Gap(self.judge.suite.name, host, message)

    def _summary(self, occurrences: Counter[int]) -> SuiteSummary:
        judge = self.judge
        suite, tally, uses = judge.suite, judge.tally, judge.matcher.comparer.uses
        hosts = tuple(
            HostSummary(name, judge.session.host(name).host.version, tally.steps[name], tally.clicked[name])
            for name in (REFERENCE, *judge.hosts)
        )
        ran = {REFERENCE, *judge.hosts} - set(tally.unchecked)
        return SuiteSummary(
            name=suite.name,
            cases=tally.cases,
            steps=tally.steps[REFERENCE],
            both_raised=tally.both_raised,
            hosts=hosts,
            exercised=tally.exercised or judge.interface.has_no_function,
            rules=tuple(RuleSummary(path, use.matched, use.largest) for path, use in uses.items()),
            known=tuple(
                KnownSummary(entry.reason, occurrences[index], ran >= {REFERENCE, *suite.zoned(entry.hosts)})
                for index, entry in enumerate(suite.known)
            ),
            explored=self.explored,
            coverage=self.coverage,
            notes=tuple(self.notes),
            functions=tally.calls.summaries(judge.interface),
        )
