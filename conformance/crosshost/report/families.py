"""A pattern suite has a member for each module. In a terminal or a list, its members are shown as one."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from crosshost.commands.merge import summed_hosts, summed_rules
from crosshost.findings import Gap, KnownSummary, Report, SuiteCoverage, SuiteSummary
from crosshost.suite.branch import Coverage
from crosshost.words import listed

T = TypeVar("T")

# Beside the totals, a few names are enough to know where to look.
_SHOWN_MEMBERS = 4
# What varies between messages of one kind: a function, a quotation or a number, or a list of those.
_PARTICULAR = r"""(?:[\w.=]+\(\)|"[^"]*"|\d[\d,.]*)"""
_PARTICULARS = re.compile(rf"{_PARTICULAR}(?:(?:, | and ){_PARTICULAR})*")
# After this many words, messages of one kind go into their own details and advice.
_TELLING_WORDS = 6


def first_few(names: Sequence[str], most: int = _SHOWN_MEMBERS) -> str:
    return listed(names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} more"])


def short_name(suite: SuiteSummary) -> str:
    return suite.name.removeprefix(f"{suite.family}.")


def families_of(report: Report) -> dict[str, list[SuiteSummary]]:
    """The suites by the name to show them under: their family's where several of its members ran, or else their own."""
    sizes = Counter(suite.family for suite in report.suites)
    groups: dict[str, list[SuiteSummary]] = {}
    for suite in report.suites:
        groups.setdefault(suite.family if suite.family and sizes[suite.family] > 1 else suite.name, []).append(suite)
    return groups


def as_one_suite(name: str, members: Sequence[SuiteSummary]) -> SuiteSummary:
    """With their figures added up, and each kind of note once."""
    if len(members) == 1:
        return members[0]
    notes = _alike([_Said(short_name(suite), note) for suite in members for note in suite.notes])
    known = _grouped((entry for suite in members for entry in suite.known), lambda entry: entry.reason)
    return SuiteSummary(
        name,
        cases=sum(suite.cases for suite in members),
        steps=sum(suite.steps for suite in members),
        both_raised=sum(suite.both_raised for suite in members),
        hosts=tuple(map(summed_hosts, _grouped((h for suite in members for h in suite.hosts), lambda h: h.name))),
        rules=tuple(map(summed_rules, _grouped((r for suite in members for r in suite.rules), lambda r: r.path))),
        known=tuple(KnownSummary(same[0].reason, sum(one.count for one in same), watched=False) for same in known),
        notes=tuple(map(_note, notes)),
        coverage=SuiteCoverage(
            _summed_coverage([suite.coverage.reference for suite in members]),
            _summed_coverage([suite.coverage.port for suite in members]),
        ),
    )


def folded_gaps(report: Report) -> list[Gap]:
    """Of a family's gaps of one kind, one speaks for the others."""
    families = {suite.family for suite in report.suites if suite.family}

    def family_of(gap: Gap) -> str | None:
        """By its name, since a member that could not be loaded has no summary."""
        return next((family for family in families if (gap.suite or "").startswith(f"{family}.")), None)

    gaps = [gap for gap in report.gaps if not family_of(gap)]
    for of_family in _grouped(filter(family_of, report.gaps), family_of):
        prefix = f"{family_of(of_family[0])}."
        said = [_Said(str(gap.suite).removeprefix(prefix), gap.message, gap) for gap in of_family]
        for same in _alike(said):
            assert same[0].gap
            gaps.append(replace(same[0].gap, message=same[0].message + _likewise(same, "\n(", ")")))
    return gaps


class _Said(NamedTuple):
    member: str
    message: str
    gap: Gap | None = None


def _alike(said: Iterable[_Said]) -> list[list[_Said]]:
    """Groups of messages that read alike, each with its commonest first. This only decides how they are laid out."""
    groups = _grouped(said, lambda one: tuple(_PARTICULARS.sub("_", one.message).split()[:_TELLING_WORDS]))
    for group in groups:
        counts = Counter(one.message for one in group)
        group.sort(key=lambda one: -counts[one.message])
    return groups


def _note(same: Sequence[_Said]) -> str:
    if len(same) > 1 and all(one.message == same[0].message for one in same):
        return f"{same[0].message} (in {first_few([one.member for one in same])})"
    return f"{same[0].member}: {same[0].message}{_likewise(same, ' (', ')')}"


def _likewise(same: Sequence[_Said], opening: str, closing: str) -> str:
    others = [one for one in same if (one.member, one.message) != (same[0].member, same[0].message)]
    members = list(dict.fromkeys(one.member for one in others))
    return f"{opening}{len(others):,} more like it, in {first_few(members)}{closing}" if others else ""


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def _summed_coverage(parts: Sequence[Coverage | None]) -> Coverage | None:
    measured = [part for part in parts if part]
    if not measured:
        return None
    return Coverage(sum(part.reached for part in measured), sum(part.branches for part in measured))
