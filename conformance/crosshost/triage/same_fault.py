"""When two failures count as one fault. Every command, and the merging of shards, goes by the Signature."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from crosshost.check.failure import Failure
from crosshost.findings import Finding, Report
from crosshost.suite.model import REFERENCE
from crosshost.triage.buckets import Group
from crosshost.triage.symptoms import direction, last_command, unusual_inputs
from crosshost.values.calls import called_name
from crosshost.values.paths import generalize
from crosshost.values.simpler import parts
from crosshost.values.stored import dump

_NUMBERS_AND_QUOTES = re.compile(r"""\d+|'[^']*'|"[^"]*\"""")


class Signature(NamedTuple):
    """How a failure looks, without what varies from case to case: values, indices and steps."""

    kind: str
    hosts: tuple[str, ...] = ()
    errors: tuple[str | None, ...] = ()
    message: str = ""
    known: Hashable = None
    # The function that the failing command calls, if commands are calls.
    call: str | None = None
    paths: frozenset[str] = frozenset()

    def without_paths(self) -> "Signature":
        return self._replace(paths=frozenset())


def _signature(source: Failure | Finding, errors: tuple[str | None, ...]) -> Signature:
    if source.kind == "flaky":
        return Signature(source.kind, source.hosts)
    if source.kind == "stale":
        return Signature(source.kind, message=source.message)
    commands = source.commands if isinstance(source, Finding) else source.case.commands
    # A result mostly follows from the state, so it tells failures apart only where the states agree.
    paths = [path for path in source.paths if path.startswith("state")] or source.paths
    return Signature(
        source.kind,
        source.hosts,
        errors if "error" in source.paths else (),
        _NUMBERS_AND_QUOTES.sub("", source.message),
        source.known,
        called_name(commands[source.step - 1]) if source.step and source.step <= len(commands) else None,
        frozenset(map(generalize, paths)),
    )


def signature(failure: Failure) -> Signature:
    errors = failure.mismatch.expected_error, failure.mismatch.actual_error
    return _signature(failure, tuple(error.classes[0] if error else None for error in errors))


def finer_key(failure: Failure) -> Hashable:
    """Also tells what the failing command does and how the values differ, so that a rare fault gets looked at."""
    if failure.kind != "divergence":
        return signature(failure)
    command = last_command(failure)
    verb = (
        command
        if type(command) is str
        else next((part for _, part in parts(command, depth=1) if type(part) is str), None)
    )
    return signature(failure), verb if _is_word(verb) else None, direction(failure), "huge" in unusual_inputs(failure)


def _is_word(text: object) -> bool:
    return isinstance(text, str) and text.isascii() and text.isidentifier()


def joined(groups: Sequence[Group]) -> Group:
    """Takes all but the failures from the first. A case that is in several counts once."""
    failures = [failure for group in groups for failure in group.failures]
    count = len({id(failure.case) for failure in failures}) + sum(group.dropped for group in groups)
    return replace(groups[0], failures=failures, count=count)


def join_alike(groups: Sequence[Group]) -> list[Group]:
    """Where no line is blamed, all that is left to go by is how the failures look, and their cause."""
    alike: dict[Hashable, list[Group]] = {}
    for group in groups:
        cause = group.cause and (group.cause.id, group.cause.at)
        alike.setdefault(id(group) if group.blame else (signature(group.first), cause), []).append(group)
    return list(map(joined, alike.values()))


def join_shrunk_alike(groups: Sequence[Group]) -> list[Group]:
    """Groups that shrank to one case and one difference are one fault. One that has a line speaks for the others."""
    alike: dict[Hashable, list[Group]] = {}
    for group in groups:
        one = group.shrunk
        key = (dump([one.case.spec, one.case.commands]), signature(one), one.mismatch.differences) if one else id(group)
        alike.setdefault(id(group) if group.is_mended else key, []).append(group)
    return [joined(sorted(some, key=lambda group: not group.blame)) for some in alike.values()]


def join_flaky(groups: Sequence[Group], hosts: Sequence[str]) -> list[Group]:
    """A flaky port fails differently each time and on each host, yet it is one fault. So is a flaky reference."""
    joined = [group for group in groups if group.first.kind != "flaky"]
    by_side: dict[bool, list[Group]] = {}
    for group in groups:
        if group.first.kind == "flaky":
            by_side.setdefault(group.first.hosts == (REFERENCE,), []).append(group)
    for side in by_side.values():
        firsts = [group.first for group in side]
        best = max(firsts, key=lambda first: (first.clues.earlier_case is not None, bool(first.mismatch.differences)))
        names = tuple(name for name in (REFERENCE, *hosts) if any(name in first.hosts for first in firsts))
        cases = {failure.case.name for group in side for failure in group.failures}
        count = max(len(cases), *(group.count for group in side))
        joined.append(Group([replace(best, hosts=names, others=replace(best.others, agreeing=()))], count))
    return joined


def join_findings(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Of the findings of several shards, one for each fault."""
    alike: dict[Hashable, Finding] = {}
    for finding in findings:
        errors = tuple(text and re.split("[:\n]", text)[0] for text in (finding.expected_error, finding.actual_error))
        look = _signature(finding, errors), finding.cause and (finding.cause.id, finding.cause.at)
        key = finding.suite, (finding.hosts, finding.blame.patch) if finding.blame and finding.blame.patch else look
        first = alike.setdefault(key, finding)
        # One that comes from no run of a case, as for a case that was never recorded, is the same in every shard.
        if first is not finding and finding.step is not None:
            alike[key] = replace(first, count=first.count + finding.count, cases=(*first.cases, *finding.cases))
    return tuple(alike.values())


def join_suites(report: Report) -> Report:
    """Suites that share faulty code get one finding for it. Call this last: other steps go by a finding's own suite."""
    kept: dict[int, Finding] = {}
    for at, finding in sorted(enumerate(report.findings), key=lambda pair: not (pair[1].blame and pair[1].blame.patch)):
        home = next((index for index, first in kept.items() if _shares_its_line(first, finding)), at)
        if (first := kept.setdefault(home, finding)) is not finding:
            kept[home] = replace(
                first,
                count=first.count + finding.count,
                cases=(*first.cases, *(f"{finding.suite}: {name}" for name in finding.cases)),
                also_in=(*first.also_in, finding.suite),
            )
    return replace(report, findings=tuple(kept[index] for index in sorted(kept)))


def has_the_patch_of(finding: Finding, group: Group) -> bool:
    """If so, `join_suites` will keep only the group's count and the names of its cases."""
    if not finding.blame or not group.blame or finding.hosts != group.first.hosts:
        return False
    return finding.blame.patch is not None and finding.blame.patch == group.blame.patch


def _shares_its_line(first: Finding, other: Finding) -> bool:
    if not first.blame or not other.blame or other.suite in first.suites or first.hosts != other.hosts:
        return False
    return first.blame.at[0] == other.blame.at[0]
