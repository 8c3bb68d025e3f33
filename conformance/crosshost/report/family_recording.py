"""What `record` tells about a pattern suite: its members together, but for those that need a look."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich.text import Text

from crosshost.commands.record import Recording
from crosshost.errors import short_path
from crosshost.findings import Report
from crosshost.report.finding import safe
from crosshost.words import counted, listed

_SHOWN_NAMES = 3
_SHOWN_WARNINGS = 12


def is_routine(recording: Recording, report: Report) -> bool:
    """Whether it is a member whose recording went well, and at most gained cases."""
    is_left_stale = recording.outdated and not recording.written
    has_problem = recording.refused or is_left_stale or (report.gaps and report.suites[0].cases)
    return bool(recording.suite.family) and not has_problem and all(one.kind == "added" for one in recording.changes)


def family_text(routine: Sequence[tuple[Recording, Report]]) -> Text:
    suite, summaries = routine[0][0].suite, [report.suites[0] for _, report in routine]
    outcomes = Counter(
        recording.written for recording, report in routine if recording.written or report.suites[0].cases
    )
    told = []
    if outcomes[True]:
        told.append(f"wrote {counted(outcomes[True], 'golden file')} in {short_path(suite.folder.parent)}")
    if outcomes[False]:
        told.append(f"{counted(outcomes[False], 'module')} unchanged")
    cases, steps = sum(one.cases for one in summaries), sum(one.steps for one in summaries)
    size = f"{counted(cases, 'case')}, {counted(steps, 'step')}"
    lines = [safe(f"{suite.family}: {'; '.join(told) or 'nothing to record'} ({size})", "bold")]
    if measured := [one.coverage.reference for one in summaries if one.coverage.reference]:
        percent = 100 * sum(one.reached for one in measured) // sum(one.branches for one in measured)
        lines.append(safe(f"  the cases reach {percent}% of a module's branches, on average"))
    lines += [safe(f"  warning: {warning}", "yellow") for warning in _warnings([report for _, report in routine])]
    return Text("\n").join(lines)


def _warnings(reports: Sequence[Report]) -> Iterator[str]:
    """Those of a module with no case would only repeat that it has none."""
    suites_of: dict[str, list[str]] = defaultdict(list)
    for report in reports:
        (summary,) = report.suites
        for message in [gap.message for gap in report.gaps] or summary.notes:
            suites_of[message].append(summary.name)
    commonest = sorted(suites_of.items(), key=lambda pair: -len(pair[1]))
    for message, names in commonest[:_SHOWN_WARNINGS]:
        others = [f"{len(names) - _SHOWN_NAMES:,} more"] if len(names) > _SHOWN_NAMES else []
        yield f"{listed([*names[:_SHOWN_NAMES], *others])}: {message}"
    if rest := commonest[_SHOWN_WARNINGS:]:
        yield f"and {len(rest):,} more. To see a module's own: crosshost record {rest[0][1][0]}"
