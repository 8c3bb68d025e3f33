"""Verdicts that hold only of a whole suite, and so wait until all its shards or items are in."""

from collections.abc import Sequence
from dataclasses import replace

from crosshost.findings import Caveat, Finding, Gap, Report

NO_CASE = "there is no case, so nothing was checked. Write some in cases.json, or set `generate`."
ALL_RAISED = (
    "every step raised, so the agreement proves nothing. "
    "See what the reference says with crosshost trace, and add cases that it accepts."
)


def is_exercised(*, stepped: bool, built: bool, commanded: bool) -> bool:
    """A constructor that doesn't raise is enough only where no case has a command."""
    return stepped or (built and not commanded)


def common_caveats(parts: Sequence[Report]) -> tuple[Caveat, ...]:
    """Those that hold in every part that ran cases of their suite."""

    def doubt(caveat: Caveat) -> object:
        return caveat.suite, caveat.host, caveat.topic or caveat.message

    def lifts(part: Report, caveat: Caveat) -> bool:
        ran = [suite for suite in part.suites if suite.name == caveat.suite and suite.cases]
        on_its_host = any(caveat.host in (None, host.name) for suite in ran for host in suite.hosts)
        return on_its_host and doubt(caveat) not in map(doubt, part.caveats)

    caveats = {doubt(caveat): caveat for part in parts for caveat in part.caveats}.values()
    return tuple(caveat for caveat in caveats if not any(lifts(part, caveat) for part in parts))


def settled(report: Report) -> Report:
    """For a report on whole suites: adds a gap for each suite that proved nothing, and a note for each other caveat."""
    troubled = {finding.suite for finding in report.findings} | {gap.suite for gap in report.gaps}
    gaps, suites = list(report.gaps), []
    for suite in report.suites:
        caveats = [caveat for caveat in report.caveats if caveat.suite == suite.name]
        notes = [caveat.message for caveat in caveats if not caveat.fails]
        failing = [caveat for caveat in caveats if caveat.fails]
        if suite.name in troubled or not suite.exercised:
            failing = [caveat for caveat in failing if caveat.certain]
        if suite.name not in troubled and not suite.exercised:
            gaps.append(Gap(suite.name, None, ALL_RAISED if suite.cases else NO_CASE))
        gaps += [Gap(suite.name, caveat.host, caveat.message) for caveat in failing]
        suites.append(replace(suite, notes=(*suite.notes, *notes)))
    return replace(report, suites=tuple(suites), gaps=tuple(gaps), caveats=())


def with_unused_known(report: Report) -> Report:
    """Adds a finding for each known difference that a full verify no longer met."""
    # Another finding may be what kept a case from getting as far as the known difference.
    troubled = {finding.suite for finding in report.findings}
    findings = [
        Finding(
            suite.name,
            None,
            (),
            "unused-known",
            f"This known difference no longer occurs: {known.reason}",
            next_step="Remove it from pyproject.toml, or add a case that shows it.",
        )
        for suite in report.suites
        for known in suite.known
        if known.watched and not known.count and suite.cases and suite.name not in troubled
    ]
    return replace(report, findings=(*report.findings, *findings))
