"""Verdicts that hold only of a whole suite, and so wait until all its shards or items are in."""

from dataclasses import replace

from crosshost.findings import Finding, Gap, Report

NO_CASE = "there is no case, so nothing was checked. Write some in cases.json, or set `generate`."
ALL_RAISED = (
    "every step raised, so the agreement proves nothing. "
    "See what the reference says with crosshost trace, and add cases that it accepts."
)


def is_exercised(*, stepped: bool, built: bool, commanded: bool) -> bool:
    """A constructor that doesn't raise is enough only where no case has a command."""
    return stepped or (built and not commanded)


def with_empty_suites(report: Report) -> Report:
    """Adds a gap for each suite that had no case, or in which every step raised."""
    troubled = {finding.suite for finding in report.findings} | {gap.suite for gap in report.gaps}
    gaps = [
        Gap(suite.name, None, ALL_RAISED if suite.cases else NO_CASE)
        for suite in report.suites
        if not suite.exercised and suite.name not in troubled
    ]
    return replace(report, gaps=(*report.gaps, *gaps))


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
