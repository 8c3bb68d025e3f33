"""Putting the reports of `verify --shard` back together."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from crosshost.check.fingerprint import require_same_files
from crosshost.check.whole_suite import common_caveats, is_exercised, settled, with_unpaired, with_unused_known
from crosshost.errors import InputError, short_path
from crosshost.findings import CallSummary, Gap, HostSummary, Report, RuleSummary, SuiteSummary
from crosshost.triage.fault import join_findings, join_suites


def merge(reports: Sequence[tuple[Path, Report]]) -> Report:
    by_index = _checked(reports)
    parts = [by_index[index] for index in sorted(by_index)]
    assert parts[0].shard
    count = parts[0].shard.count
    missing = [
        Gap(None, None, f"shard {index}/{count} is missing, so its cases went unchecked")
        for index in range(1, count + 1)
        if index not in by_index
    ]
    joined = Report.join(parts)
    merged = Report(
        suites=tuple(_summed(shares) for shares in zip(*(part.suites for part in parts), strict=True)),
        findings=join_findings(joined.findings),
        known=join_findings(joined.known),
        gaps=(*joined.gaps, *missing),
        caveats=() if missing else common_caveats(parts),
        only=parts[0].only,
    )
    merged = with_unpaired(merged, parts[0].unpaired)
    return merged if missing else join_suites(with_unused_known(settled(merged)))


def _checked(reports: Sequence[tuple[Path, Report]]) -> Mapping[int, Report]:
    by_index: dict[int, Report] = {}
    first_file, first = reports[0]
    for file, report in reports:
        if report.shard is None or not 1 <= report.shard.index <= report.shard.count <= 100_000:
            hint = "Merge the reports that crosshost verify --shard I/N --json FILE writes."
            raise InputError("this is not the report of a shard", file=file, hint=hint)
        if _outline(report) != _outline(first):
            message = f"its suites, hosts, settings, shard count or crosshost are not those of {short_path(first_file)}"
            raise InputError(message, file=file, hint="Merge the shards of one run.")
        if report.shard.index in by_index:
            message = f"shard {report.shard.index}/{report.shard.count} is given twice"
            raise InputError(message, file=file, hint="Give each shard once.")
        by_index[report.shard.index] = report
    require_same_files([(file, report.shard) for file, report in reports if report.shard])
    return by_index


def _outline(report: Report) -> object:
    suites = [
        (suite.name, [host.name for host in suite.hosts], len(suite.rules), len(suite.known), len(suite.functions))
        for suite in report.suites
    ]
    return report.shard and (report.shard.count, report.shard.fingerprint), suites, report.only, report.unpaired


def _summed(shares: Sequence[SuiteSummary]) -> SuiteSummary:
    steps, exercised = sum(share.steps for share in shares), [share for share in shares if share.exercised]
    return replace(
        shares[0],
        cases=sum(share.cases for share in shares),
        steps=steps,
        both_raised=sum(share.both_raised for share in shares),
        exercised=is_exercised(
            stepped=any(share.steps for share in exercised), built=bool(exercised), commanded=steps > 0
        ),
        hosts=tuple(summed_hosts(same) for same in zip(*(share.hosts for share in shares), strict=True)),
        notes=tuple(dict.fromkeys(note for share in shares for note in share.notes)),
        functions=tuple(map(_summed_calls, zip(*(share.functions for share in shares), strict=True))),
        rules=tuple(summed_rules(same) for same in zip(*(share.rules for share in shares), strict=True)),
        known=tuple(
            replace(same[0], count=sum(share.count for share in same), watched=all(share.watched for share in same))
            for same in zip(*(share.known for share in shares), strict=True)
        ),
    )


def _summed_calls(same: Sequence[CallSummary]) -> CallSummary:
    names = (field.name for field in fields(CallSummary) if field.type is int)
    counts: dict[str, Any] = {name: sum(getattr(one, name) for one in same) for name in names}
    return CallSummary(same[0].name, **counts, has_twin=all(one.has_twin for one in same))


def summed_hosts(same: Sequence[HostSummary]) -> HostSummary:
    versions = ", ".join(dict.fromkeys(host.version for host in same if host.version))
    return HostSummary(
        same[0].name,
        versions,
        sum(host.steps for host in same),
        sum(host.clicked for host in same),
        sum(host.page_steps for host in same),
    )


def summed_rules(same: Sequence[RuleSummary]) -> RuleSummary:
    largest = {unit: max(share.largest.get(unit, 0) for share in same) for rule in same for unit in rule.largest}
    return RuleSummary(same[0].path, any(rule.matched for rule in same), largest)
