"""One group for each fault: failures that one patch mends, or else that blame one line."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from crosshost.check.failure import Failure
from crosshost.compare.likeness import HOSTS, NOISE, RAISES
from crosshost.findings import Cause
from crosshost.hosts.session import Session
from crosshost.pitfalls import PITFALLS
from crosshost.suite.model import BUILT_IN_HOSTS, Suite
from crosshost.suite.zones import bare_host, zone_of
from crosshost.triage.blame.examiner import Examiner, Verdict
from crosshost.triage.blame.panel import Imitation, spread
from crosshost.triage.blame.proof import Mending
from crosshost.triage.blame.search import Patch
from crosshost.triage.blame.sketches import RESOLUTION
from crosshost.triage.blame.trials import own_scripts
from crosshost.triage.buckets import Group
from crosshost.triage.causes.hints import hint_id
from crosshost.triage.edits.remedies import REMEDIES
from crosshost.triage.same_fault import joined, signature
from crosshost.triage.shrink.passes import size
from crosshost.values.canonical import parse
from crosshost.values.stored import scalar_in

# In one suite, this many groups are traced, and edits are tried for this many.
_MAX_TRACED, _MAX_EDITED = 24, 12
# Hundreds of further cases would take minutes with frames beyond these sizes.
_LARGEST_TRACED, _LARGEST_EDITED = 1_000_000, 100_000
_MAX_SORTED_FAILURES, _AT_ONCE = 3000, 250
_OWN_FAILURES = 10


def with_blame(session: Session, suite: Suite, groups: Sequence[Group]) -> list[Group]:
    by_hosts: dict[tuple[str, ...], list[Group]] = {}
    others: list[Group] = []
    for group in groups:
        (by_hosts.setdefault(group.first.hosts, []) if _may_be_blamed(group) else others).append(group)
    for hosts, some in by_hosts.items():
        examiner = session.shared((Examiner, suite, zone_of(hosts[0])), partial(_examiner, session, suite, hosts[0]))
        others += _Sorting(session, examiner, some).run() if examiner else some
    return others


def _may_be_blamed(group: Group) -> bool:
    first = group.first
    on_javascript = bare_host(first.hosts[0]).partition("@")[0] in BUILT_IN_HOSTS
    is_placed = first.kind in ("divergence", "crash", "timeout") and first.step is not None
    return on_javascript and is_placed and not first.known and _frame_size(first) <= _LARGEST_TRACED


def _frame_size(failure: Failure) -> int:
    return len(failure.mismatch.expected or "")


def _is_in_far_digits(failure: Failure) -> bool:
    """Whether only decimals differ, and only in digits that a trace doesn't hold."""
    pairs = [[_decimal_in(text) for text in (one.expected, one.actual)] for one in failure.mismatch.differences]
    return bool(pairs) and all(math.isclose(ours, theirs, rel_tol=RESOLUTION) for ours, theirs in pairs)


def _decimal_in(text: str | None) -> float:
    scalar = scalar_in(parse(text)) if text else None
    return float(scalar[1]) if scalar and isinstance(scalar[1], Decimal) else math.nan


def _examiner(session: Session, suite: Suite, host: str) -> Examiner | None:
    scripts = own_scripts(session, suite)
    return Examiner(session, suite, scripts, zone_of(host)) if scripts else None


class _Patched(NamedTuple):
    patch: Patch
    group: Group
    # Some of the failures that the patch mends by itself, and the cause that they had without it.
    own: Sequence[Failure]
    cause: Cause | None


class _Sorting:
    def __init__(self, session: Session, examiner: Examiner, groups: Sequence[Group]):
        self._session, self._examiner = session, examiner
        # A wrong value says more than a hang or a crash, which may follow from it.
        self._waiting = sorted(groups, key=lambda group: (group.first.kind != "divergence", -group.count))
        self._patched: list[_Patched] = []
        self._unpatched: list[Group] = []

    def run(self) -> list[Group]:
        for verdict in self._examiner.solved():
            self._gather(verdict)
        for turn in range(_MAX_TRACED):
            if not self._waiting or time.monotonic() > self._session.deadline:
                break
            group = self._waiting[0]
            # A time-out's first failure is the only one that was given all its time.
            failures = group.failures if group.first.kind == "timeout" else sorted(group.failures, key=self._simplicity)
            with_edits = turn < _MAX_EDITED and _frame_size(failures[0]) <= _LARGEST_EDITED
            is_noise = (group.cause is not None and group.cause.id == NOISE) or _is_in_far_digits(failures[0])
            # Those with a confirmed cause are known to be another fault.
            open_groups = (
                one
                for one in (*self._waiting, *self._unpatched)
                if one is group or not (one.cause and one.cause.confirmed)
            )
            unexplained = [failure for one in open_groups for failure in one.failures if failure.kind == "divergence"]
            examine = partial(
                self._examiner.examine,
                failures,
                with_edits=with_edits,
                briefly=is_noise,
                cause=group.cause,
                unexplained=unexplained,
            )
            verdict = examine()
            if verdict.patch and (rivals := self._rivals(verdict.patch, failures[0])):
                self._examiner.withdraw(verdict.patch)
                self._waiting[0] = joined([group, *map(self._withdrawn, rivals)])
                verdict = examine(along=[one.own[0] for one in rivals])
            if verdict.patch and self._gather(verdict):
                continue
            # A trace doesn't show last digits, so there only a patch is evidence.
            self._unpatched.append(self._blamed(self._waiting.pop(0), Verdict(None) if is_noise else verdict))
            if verdict.imitation:
                self._gather_imitated(self._unpatched[-1], verdict.imitation)
            if with_edits and not is_noise and (second := self._examiner.second_fault(failures[1:], verdict)):
                self._gather(second)
        left = map(self._apart_from_the_patched, [*_by_line(self._unpatched), *self._waiting])
        return [*(one.group for one in self._patched), *left]

    def _rivals(self, patch: Patch, failure: Failure) -> list[_Patched]:
        """Earlier patches of the same line that don't go with this one. Each then mends only a share of one fault.

        Not so the fixes of two causes: one may well lie within the other.
        """

        def is_a_rival(other: _Patched) -> bool:
            edits = ours, theirs = patch.edit, other.patch.edit
            share_a_line = ours.script is theirs.script and not {*ours.lines}.isdisjoint(theirs.lines)
            if ours.remedy or theirs.remedy or not share_a_line or self._replaces(patch, other):
                return False
            both, prover = self._examiner.trials.port_with(edits), self._examiner.prover
            mends_both = both and all(prover.mending([failure, *other.own]).mended_by(both))
            return not (both and mends_both) or bool(prover.score(both, ()).broken)

        return list(filter(is_a_rival, self._patched))

    def _replaces(self, patch: Patch, other: _Patched) -> bool:
        """A setting or a default may cover up another fault, which is still one of its own."""
        if (remedy := patch.edit.remedy) and (remedy.sign or remedy.may_hide):
            return False
        parts = (other.own[:1], other.own[1:])
        return all(all(self._examiner.prover.mending(part).mended_by(patch.port)) for part in parts if part)

    def _withdrawn(self, patched: _Patched) -> Group:
        self._patched = [other for other in self._patched if other is not patched]
        self._examiner.withdraw(patched.patch)
        return replace(patched.group, cause=patched.cause, blame=None, blame_for=None, is_mended=None)

    def _apart_from_the_patched(self, group: Group) -> Group:
        """So that shrinking doesn't turn its case into one that a patch mends."""

        def admits(failure: Failure) -> bool:
            if group.admits and not group.admits(failure):
                return False
            mending = self._examiner.prover.mending([failure])
            return not any(mending.mended_by(patch.port)[0] for patch, *_ in self._patched)

        return replace(group, admits=admits) if self._patched else group

    def _blamed(self, group: Group, verdict: Verdict) -> Group:
        blame_for = partial(self._examiner.blame_for, verdict) if verdict.blame else None
        return replace(group, blame=verdict.blame, blame_for=blame_for)

    def _simplicity(self, failure: Failure) -> tuple[object, ...]:
        case = self._examiner.prover.case_of(failure)
        return failure.case.name.startswith(("generated-", "fuzz-")), len(case.commands), size(case)

    def _each(self, group: Group, ask: Callable[[Mending], list[bool]]) -> list[bool]:
        """For the group's first failures. A few at a time, since each may hold all the frames of two runs."""
        failures = group.failures[:_MAX_SORTED_FAILURES]
        parts = (failures[start : start + _AT_ONCE] for start in range(0, len(failures), _AT_ONCE))
        return [answer for part in parts for answer in ask(self._examiner.prover.mending(part))]

    def _take_mended(self, port: Suite) -> list[Group]:
        """Takes the failures that this port mends out of all groups that have no patch."""
        return self._take(lambda group: self._each(group, lambda mending: mending.mended_by(port)))

    def _gather_imitated(self, home: Group, imitation: Imitation) -> None:
        """Failures that one edit of the reference gives too are one fault."""

        def are_imitated(group: Group) -> list[bool]:
            is_open = (
                group is not home and group.first.kind == "divergence" and not (group.cause and group.cause.confirmed)
            )
            return (
                self._examiner.prover.are_imitated(group.failures[:_MAX_SORTED_FAILURES], imitation.overlay)
                if is_open
                else []
            )

        _absorb(home, self._take(are_imitated))

    def _take(self, belong: Callable[[Group], list[bool]]) -> list[Group]:
        taken = []
        for groups in (self._waiting, self._unpatched):
            for group in list(groups):
                mended = belong(group)
                inside = [failure for failure, is_mended in zip(group.failures, mended, strict=False) if is_mended]
                if not inside:
                    continue
                left = [failure for failure, is_mended in zip(group.failures, mended, strict=False) if not is_mended]
                count = len(inside) + (group.count - len(mended)) * (len(inside) >= len(left))
                taken.append(replace(group, failures=inside, count=count))
                rest = [replace(group, failures=left, count=group.count - count)] if left else []
                index = next(index for index, other in enumerate(groups) if other is group)
                groups[index : index + 1] = rest
        return taken

    def _gather(self, verdict: Verdict) -> bool:
        """Whether the verdict's patch mended anything."""
        assert verdict.patch
        port = verdict.patch.port
        if not (parts := self._take_mended(port)):
            return False
        # An earlier patch that this one makes needless mended only a share of the fault.
        parts += map(self._withdrawn, [one for one in self._patched if self._replaces(verdict.patch, one)])
        group = replace(self._blamed(joined(parts), verdict), cause=_true_cause(verdict, parts[0].cause), admits=None)
        group.is_mended = partial(self._shows_the_fault, verdict.patch, group.cause)
        self._patched.append(_Patched(verdict.patch, group, spread(group.failures, _OWN_FAILURES), parts[0].cause))
        # A case that meets two of the faults at once is no further fault.
        edits = [one.patch.edit for one in self._patched]
        if len(edits) > 1 and (self._waiting or self._unpatched) and (both := self._examiner.trials.port_with(edits)):
            _absorb(group, self._take_mended(both))
        _absorb(group, self._take_mixed(port))
        return True

    def _shows_the_fault(self, patch: Patch, cause: Cause | None, failure: Failure) -> bool:
        """A smaller case must still fit the words: those of a hint, or of a setting that mends other faults too."""
        if cause and not cause.confirmed and hint_id(failure, hosts_differ=cause.id == HOSTS) != cause.id:
            return False
        sign = patch.edit.remedy and patch.edit.remedy.sign
        if sign and not sign.search(failure.mismatch.expected or ""):
            return False
        return self._examiner.prover.mending([failure]).mended_by(patch.port)[0]

    def _take_mixed(self, port: Suite) -> list[Group]:
        """Takes the failures that have both the patched fault and another, if others show that one alone."""
        groups = [group for group in (*self._waiting, *self._unpatched) if group.first.kind == "divergence"]
        # It takes two groups that look alike, so no other needs to run again.
        looks = Counter(signature(group.first) for group in groups)
        groups = [group for group in groups if looks[signature(group.first)] > 1]
        altered = {id(group): self._each(group, lambda mending: mending.altered_by(port)) for group in groups}
        alone = {signature(group.first) for group in groups if not all(altered[id(group)])}
        mixed = [group for group in groups if all(altered[id(group)]) and signature(group.first) in alone]
        for some in (self._waiting, self._unpatched):
            some[:] = [group for group in some if all(group is not other for other in mixed)]
        return mixed


def _absorb(group: Group, others: Sequence[Group]) -> None:
    merged = joined([group, *others])
    group.failures, group.count = merged.failures, merged.count


def _true_cause(verdict: Verdict, found: Cause | None) -> Cause | None:
    """A cause that the reference confirmed names the reference's line, so it stays unless the patch refutes it."""
    if not found or not found.confirmed:
        # That one side raises is plain to see, and the advice for it would compete with the patch.
        return verdict.cause or (found if found and found.id != RAISES else None)
    if found.id in verdict.ruled_out:
        return verdict.cause
    if not verdict.cause or verdict.cause.id == found.id:
        return verdict.cause if verdict.cause and _is_other_way(verdict) else found
    is_more_exact = all(pitfall.id != verdict.cause.id for pitfall in PITFALLS)
    return verdict.cause if is_more_exact or len(found.at) > 1 else found


def _is_other_way(verdict: Verdict) -> bool:
    assert verdict.patch and verdict.patch.edit.remedy and verdict.cause
    return next(remedy for remedy in REMEDIES if remedy.id == verdict.cause.id) is not verdict.patch.edit.remedy


def _by_line(groups: Sequence[Group]) -> list[Group]:
    """Joins groups where the likeliest line of each is among the other's, unless they have different causes."""
    alike: list[list[Group]] = []
    for group in groups:
        home = next((members for members in alike if _blame_alike(members[0], group)), None)
        alike.append([group]) if home is None else home.append(group)
    return list(map(joined, alike))


def _blame_alike(one: Group, other: Group) -> bool:
    causes = {
        (group.cause and group.cause.confirmed and (group.cause.id, group.cause.at)) or None for group in (one, other)
    }
    if not one.blame or not other.blame or len(causes) > 1:
        return False
    # A line that calls a package stands for all the bugs within that, so the failures must also have a path in common.
    paths = (signature(group.first).paths or frozenset([""]) for group in (one, other))
    is_related = not next(paths).isdisjoint(next(paths)) or one.first.kind != other.first.kind
    return is_related and one.blame.at[0] in other.blame.at and other.blame.at[0] in one.blame.at
