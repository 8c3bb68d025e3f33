"""Verdicts that hold only of a whole suite, and so wait until all its shards or items are in."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from crosshost.findings import Caveat, Finding, Gap, Report, SuiteSummary
from crosshost.words import counted, listed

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
    gaps, suites, standing = list(report.gaps), [], _standing_caveats(report)
    for suite in report.suites:
        caveats = [caveat for caveat in standing if caveat.suite == suite.name]
        notes = [caveat.message for caveat in caveats if not caveat.fails]
        failing = [caveat for caveat in caveats if caveat.fails]
        if any(caveat.voids for caveat in failing):
            suite = _without_agreement(suite)
        if suite.name in troubled or not suite.exercised:
            failing = [caveat for caveat in failing if caveat.certain]
        if report.only and suite.name not in troubled and not failing:
            gaps += _unproven_functions(suite)
        elif suite.name not in troubled and not suite.exercised:
            gaps.append(Gap(suite.name, None, ALL_RAISED if suite.cases else NO_CASE))
        gaps += [Gap(suite.name, caveat.host, caveat.message) for caveat in failing]
        suites.append(replace(suite, notes=(*suite.notes, *notes)))
    return replace(report, suites=tuple(suites), gaps=tuple(gaps), caveats=())


def _standing_caveats(report: Report) -> list[Caveat]:
    """One about a pattern suite's table stands only if every member has it."""
    table_of = {suite.name: suite.family or suite.name for suite in report.suites}
    sizes = Counter(table_of.values())
    raised_by = Counter((table_of.get(one.suite), one.message) for one in set(report.caveats) if one.of_table)
    return [
        one
        for one in report.caveats
        if not one.of_table or raised_by[(table := table_of.get(one.suite)), one.message] >= sizes[table or ""]
    ]


def _without_agreement(suite: SuiteSummary) -> SuiteSummary:
    functions = (replace(one, agreed=0, unchecked=one.unchecked + one.agreed) for one in suite.functions)
    return replace(suite, functions=tuple(functions))


def _unproven_functions(suite: SuiteSummary) -> Iterator[Gap]:
    """For a narrowed run, which passes only if each chosen function was seen to agree."""
    for function in suite.functions:
        status, why = function.standing
        if status == "no-twin":
            yield Gap(
                suite.name, None, f"the port has no twin of {function.name}(). Port it, or pair it through `rename`."
            )
        elif status not in ("agrees", "known") or not function.agreed:
            advice = "Port what comes before it, or write a case" if function.hidden else "Write a case"
            message = f"{function.name}() is not checked: {why or 'it differs'}. {advice} in which it returns a value."
            yield Gap(suite.name, None, message)


def with_unpaired(report: Report, unpaired: Mapping[str, tuple[str, ...]]) -> Report:
    """Adds one gap for each pattern suite that has modules with no twin."""
    gaps = [
        Gap(
            family,
            None,
            f"the port has no twin of {counted(len(modules), 'module')}: {listed(modules)}. "
            "Port them, pair them through `rename`, or add them to `skip`.",
        )
        for family, modules in unpaired.items()
    ]
    return replace(report, gaps=(*(gap for gap in report.gaps if gap not in gaps), *gaps), unpaired=unpaired)


def with_unused_known(report: Report) -> Report:
    """Adds a finding for each known difference that a full verify no longer met.

    The members of a pattern suite share their entries, so one is unused only if it is unused in all of them.
    """
    # Another finding may be what kept a case from getting as far as the known difference.
    troubled = {finding.suite for finding in report.findings}
    tables: dict[str, list[SuiteSummary]] = {}
    for suite in report.suites:
        tables.setdefault(suite.family or suite.name, []).append(suite)
    findings = [
        Finding(
            suites[0].name,
            None,
            (),
            "unused-known",
            f"This known difference no longer occurs: {same[0].reason}",
            next_step="Remove it from pyproject.toml, or add a case that shows it.",
        )
        for suites in tables.values()
        if any(suite.cases for suite in suites) and troubled.isdisjoint(suite.name for suite in suites)
        for same in zip(*(suite.known for suite in suites), strict=True)
        if all(known.watched and not known.count for known in same)
    ]
    return replace(report, findings=(*report.findings, *findings))
