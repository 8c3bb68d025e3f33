"""A fault is the failures that one explanation covers. Each fault becomes one finding.

An explanation is an edit of the port that mends failures, a mutation of the reference that gives the port's wrong
values, or just a look. The first two are evidence, so they join failures however those look. A look only proposes:
without evidence, failures stay apart by call, by path and by the function in which they go wrong.

For example, `total()` and `refund()` both call `tax()`, which rounds wrongly. Their failures fill two buckets. An edit
of `tax()` mends both, so they are one fault. Another suite finds the same edit, and the two findings are joined.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Protocol

from crosshost.check.failure import Failure
from crosshost.findings import Blame, Cause, Convention, Finding, Report
from crosshost.triage.buckets import Bucket, Signature, signature
from crosshost.triage.order import rank
from crosshost.triage.told_once import kind_of, merged, with_convention


class Strength(IntEnum):
    """An explanation takes failures away from a weaker one, and never from an equal or a stronger one."""

    LOOK = 0
    # A mutation of the reference, or an edit of the port that has no reason.
    EXPERIMENT = 1
    PATCH = 2


class Explanation(Protocol):
    @property
    def key(self) -> Hashable:
        """Faults with one key are joined."""

    @property
    def strength(self) -> Strength: ...

    def covers(self, failures: Sequence[Failure]) -> list[bool]: ...


@dataclass(frozen=True, kw_only=True)
class Fault(Bucket):
    explanation: Explanation
    blame: Blame | None = None
    # The failure whose values `blame.why` gives.
    captioned_for: Failure | None = None
    # What the reader should know of its edit, such as a caller that no suite checks.
    remark: str = ""
    # The smallest case with this fault that shrinking found.
    shrunk: Failure | None = None
    # Whether the time for explaining ended before this fault had had its turn.
    is_cut_short: bool = False
    # Whether an edit of the port mends it, be that edit confirmed or not.
    is_mended: bool = False

    @property
    def convention(self) -> Convention | None:
        """What all its failures differ by, unless a patch or a cause shows that they are a slip."""
        found = list(dict.fromkeys(failure.convention for failure in self.failures))
        is_a_slip = (self.blame and self.blame.patch) or (self.cause and self.cause.confirmed)
        if is_a_slip or self.first.kind != "divergence" or not all(found):
            return None
        conventions = list(filter(None, found))
        return merged(conventions) if len(set(map(kind_of, conventions))) == 1 else None

    def shown(self, *, named: bool) -> Failure:
        """The failure whose values the finding gives. A search's cases have no names, so there it is the smallest."""
        return self.first if named else self.shrunk or self.first


def strength_of(bucket: Bucket) -> Strength:
    """How firmly its failures are held together. A confirmed cause comes from a mutation of the reference."""
    by_cause = Strength.EXPERIMENT if bucket.cause and bucket.cause.confirmed else Strength.LOOK
    return max(by_cause, bucket.explanation.strength) if isinstance(bucket, Fault) else by_cause


def cause_key(cause: Cause | None) -> Hashable:
    return cause and (cause.id, cause.at)


@dataclass(frozen=True)
class Look:
    """The explanation that takes no run: the failures look alike, and have the same cause or none."""

    look: Signature
    cause: Hashable
    strength = Strength.LOOK

    @classmethod
    def of(cls, bucket: Bucket) -> "Look":
        return cls(signature(bucket.first), cause_key(bucket.cause))

    @property
    def key(self) -> Hashable:
        return self.look, self.cause

    def covers(self, failures: Sequence[Failure]) -> list[bool]:
        return [signature(failure) == self.look for failure in failures]


def fault_of(explanation: Explanation, buckets: Sequence[Bucket]) -> Fault:
    whole = buckets[0].with_those_of(buckets[1:])
    return Fault(whole.failures, whole.count, whole.cause, whole.function, explanation=explanation)


def faults_by_look(buckets: Iterable[Bucket]) -> list[Fault]:
    return join_faults([fault_of(Look.of(bucket), [bucket]) for bucket in buckets])


def join_faults(faults: Iterable[Fault], key: Callable[[Fault], Hashable] | None = None) -> list[Fault]:
    """Joins the faults that have one key, by default their explanation's. The first speaks for the others.

    A line that calls a package stands for every bug within that package. So unless one patch mends them, the failures
    must also have a path in common.
    """
    alike: dict[Hashable, list[int]] = {}
    joined: list[list[Fault]] = []
    for fault in faults:
        homes = alike.setdefault(key(fault) if key else fault.explanation.key, [])
        home = next((at for at in homes if _may_join(joined[at][0], fault)), None)
        if home is None:
            homes.append(len(joined))
            joined.append([fault])
        else:
            joined[home].append(fault)
    return [first.with_those_of(others) if others else first for first, *others in joined]


def _may_join(first: Fault, other: Fault) -> bool:
    if other.explanation.strength is Strength.PATCH:
        return True
    ours, theirs = signature(first.first), signature(other.first)
    # A line that is merely likely doesn't show that refusing too much and accepting too much are one fault.
    has_evidence = max(map(strength_of, (first, other))) > Strength.LOOK
    return ours.overlaps(theirs) and (has_evidence or _direction(ours) == _direction(theirs))


def _direction(look: Signature) -> Hashable:
    return look.answers, tuple(map(bool, look.errors)) if look.call else ()


def join_findings(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Of the findings of several shards, one for each fault. A report has no explanations, only what they led to."""
    joined: list[Finding] = []
    for finding in sorted(findings, key=rank):
        home = next((at for at, first in enumerate(joined) if _are_one_fault(first, finding)), None)
        if home is None:
            joined.append(finding)
        # One that comes from no run of a case, as for a case that was never recorded, is the same in every shard.
        elif finding.step is not None:
            first = joined[home]
            joined[home] = replace(
                _with_both_conventions(first, finding),
                count=first.count + finding.count,
                cases=(*first.cases, *finding.cases),
                functions=tuple(dict.fromkeys((*first.functions, *finding.functions))),
            )
    return tuple(joined)


def _are_one_fault(first: Finding, other: Finding) -> bool:
    if first.suite != other.suite:
        return False
    if first.convention or other.convention:
        return _shared_key(first) == _shared_key(other)
    if patch_key(first) or patch_key(other):
        return patch_key(first) == patch_key(other)
    if cause_key(first.cause) != cause_key(other.cause):
        return False
    ours, theirs = signature(first), signature(other)
    is_one_line = _line_key(first) is not None and _line_key(first) == _line_key(other)
    functions = {one.blame.function for one in (first, other) if one.blame and one.blame.function}
    return (ours == theirs and len(functions) < 2) or (is_one_line and ours.overlaps(theirs))


def patch_key(finding: Finding) -> Hashable:
    return (finding.hosts, finding.blame.patch) if finding.blame and finding.blame.patch else None


def _line_key(finding: Finding) -> Hashable:
    return (finding.hosts, finding.blame.at[0]) if finding.blame else None


def _shared_key(finding: Finding) -> Hashable:
    """Equal for the findings of two suites that are one finding. None for one that stays alone."""
    return (finding.hosts, kind_of(finding.convention)) if finding.convention else _line_key(finding)


def _with_both_conventions(first: Finding, other: Finding) -> Finding:
    if first.convention and other.convention:
        return with_convention(first, merged([first.convention, other.convention]))
    return first


def _precedence(finding: Finding) -> tuple[int, ...]:
    """Of findings that are joined, the least speaks for the others. One that was only counted has no shrunk case."""
    return patch_key(finding) is None, rank(finding), finding.shrunk is None


def join_suites(report: Report) -> Report:
    """Suites that blame one line get one finding for it, and so do a pattern's suites for a convention.

    It also puts the findings in their order. Call this last: other steps go by a finding's own suite.
    """
    kept: dict[int, Finding] = {}
    for at, finding in sorted(enumerate(report.findings), key=lambda pair: _precedence(pair[1])):
        line = _shared_key(finding)
        homes = (index for index, one in kept.items() if _shared_key(one) == line and finding.suite not in one.suites)
        home = next(homes, at) if line else at
        if (first := kept.setdefault(home, finding)) is not finding:
            kept[home] = replace(
                _with_both_conventions(first, finding),
                count=first.count + finding.count,
                cases=(*first.cases, *(f"{finding.suite}: {name}" for name in finding.cases)),
                also_in=(*first.also_in, finding.suite),
                functions=(*first.functions, *finding.functions),
            )
    return replace(report, findings=tuple(sorted((kept[index] for index in sorted(kept)), key=rank)))
