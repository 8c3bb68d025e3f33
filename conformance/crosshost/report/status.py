"""The table of status: for each module and function, whether it agrees, differs, has no twin or was never reached."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crosshost.findings import CallSummary, Finding, FunctionStatus, Report, SuiteSummary
from crosshost.words import counted

# The worst comes first. Each has its words for one thing and for several.
WORDS: dict[FunctionStatus, tuple[str, str]] = {
    "differs": ("differs", "differ"),
    "no-twin": ("has no twin", "have no twin"),
    "never-reached": ("never reached", "never reached"),
    "unproven": ("unproven", "unproven"),
    "known": ("has a known difference", "have known differences"),
    "agrees": ("agrees", "agree"),
}
LABELS: dict[FunctionStatus, str] = {status: status.replace("-", " ") for status in WORDS}


@dataclass(frozen=True)
class FunctionRow:
    summary: CallSummary
    status: FunctionStatus
    why: str
    # Indices into the report's `findings`, and into its `known`.
    findings: tuple[int, ...]
    known: tuple[int, ...]


@dataclass(frozen=True)
class ModuleRow:
    suite: SuiteSummary
    status: FunctionStatus
    functions: tuple[FunctionRow, ...]


def status_table(report: Report) -> list[ModuleRow]:
    """One for each suite, in the report's order."""
    findings, known = _by_function(report.findings), _by_function(report.known)
    differing = {name for finding in report.findings for name in finding.suites}
    excused = {finding.suite for finding in report.known}
    # A gap of no suite, such as a missing shard, may hide a difference in any.
    with_gaps = {gap.suite for gap in report.gaps}
    modules = []
    for suite in report.suites:
        rows = []
        for function in suite.functions:
            status, why = function.standing
            name = f"{suite.name}.{function.name}"
            if findings[name]:
                status, why = "differs", ""
            elif None in with_gaps and status in ("agrees", "known", "never-reached"):
                status, why = "unproven", "some of the run's cases are missing"
            rows.append(FunctionRow(function, status, why, tuple(findings[name]), tuple(known[name])))
        statuses = {row.status for row in rows}
        whole: FunctionStatus = "agrees"
        if suite.name in differing or "differs" in statuses:
            whole = "differs"
        elif with_gaps & {suite.name, None} or statuses - {"agrees", "known"} or not suite.cases:
            whole = "unproven"
        elif suite.name in excused:
            whole = "known"
        modules.append(ModuleRow(suite, whole, tuple(rows)))
    return modules


def _by_function(findings: Sequence[Finding]) -> dict[str, list[int]]:
    indices = defaultdict(list)
    for index, finding in enumerate(findings):
        for name in dict.fromkeys(finding.functions):
            indices[name].append(index)
    return indices


def function_totals(modules: Iterable[ModuleRow]) -> Counter[FunctionStatus]:
    return Counter(row.status for module in modules for row in module.functions)


def module_totals(report: Report, modules: Iterable[ModuleRow]) -> Counter[FunctionStatus]:
    totals = Counter(module.status for module in modules)
    totals["no-twin"] += sum(map(len, report.unpaired.values()))
    # A suite that could not be loaded has a gap, and nothing else.
    unloaded = {gap.suite for gap in report.gaps} - {None, *report.unpaired, *(suite.name for suite in report.suites)}
    totals["unproven"] += len(unloaded)
    return +totals


def totals_text(totals: Counter[FunctionStatus], noun: str) -> str:
    """As in "12 functions: 9 agree, 2 differ, 1 has no twin"."""
    order = sorted(WORDS, key=lambda status: status != "agrees")
    parts = (f"{totals[status]:,} {WORDS[status][totals[status] > 1]}" for status in order if totals[status])
    return f"{counted(totals.total(), noun)}: {', '.join(parts)}"
