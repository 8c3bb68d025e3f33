"""One group for each fault: failures that one patch mends, or else that blame one line."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial

from crosshost.causes import PITFALLS
from crosshost.check.failure import Failure
from crosshost.compare.likeness import HOSTS, NOISE, RAISES
from crosshost.findings import Cause, Finding
from crosshost.hosts.session import Session
from crosshost.suite.model import BUILT_IN_HOSTS, Suite
from crosshost.suite.zones import bare_host, zone_of
from crosshost.triage.buckets import Group
from crosshost.triage.examiner import Examiner, Verdict
from crosshost.triage.hints import hint_id
from crosshost.triage.locate.panel import spread
from crosshost.triage.locate.sketches import RESOLUTION
from crosshost.triage.pool import Pool
from crosshost.triage.repair.mutators.remedies import REMEDIES
from crosshost.triage.repair.search import Patch
from crosshost.triage.repair.trials import own_scripts
from crosshost.triage.rivals import Patched, are_rivals, replaces
from crosshost.triage.same_fault import joined, signature
from crosshost.triage.shrink.passes import size
from crosshost.values.canonical import parse
from crosshost.values.stored import scalar_in

# In one suite, this many groups are traced, and edits are tried for this many.
_MAX_TRACED, _MAX_EDITED = 24, 12
# Hundreds of further cases would take minutes with frames beyond these sizes.
_LARGEST_TRACED, _LARGEST_EDITED = 1_000_000, 100_000
_OWN_FAILURES = 10


def with_blame(session: Session, suite: Suite, groups: Sequence[Group]) -> list[Group]:
    others = [group for group in groups if not _may_be_blamed(group)]
    for examiner, some in _by_examiner(session, suite, groups):
        others += _Sorting(session, examiner, some).run() if examiner else some
    return others


def split_by_shown_patches(
    session: Session, suite: Suite, groups: Sequence[Group], shown: Sequence[Finding]
) -> tuple[list[Group], list[Group]]:
    """The failures that the patch of another suite's finding mends, and the rest in their order."""
    mended: list[Group] = []
    left = [group for group in groups if not _may_be_blamed(group)]
    for examiner, some in _by_examiner(session, suite, groups):
        diffs = {one.blame.patch for one in shown if one.blame and one.hosts == some[0].first.hosts}
        solved = examiner.solved() if examiner else ()
        patches = [one.patch for one in solved if one.patch and one.blame and one.blame.patch in diffs]
        if not examiner or not patches:
            left += some
            continue
        # A case that fails only after others passes there with any patch.
        recurs = {id(one): one.first.kind == "divergence" and examiner.fails_there(one.first) for one in some}
        pool = Pool(examiner.prover, [group for group in some if recurs[id(group)]])
        all_at_once = examiner.trials.port_with([patch.edit for patch in patches])
        for port in filter(None, (*(patch.port for patch in patches), all_at_once)):
            mended += pool.take_mended(port)
        left += (*pool, *(group for group in some if not recurs[id(group)]))
    order = {id(failure): at for at, group in enumerate(groups) for failure in group.failures}
    return mended, sorted(left, key=lambda group: order[id(group.first)])


def _by_examiner(
    session: Session, suite: Suite, groups: Sequence[Group]
) -> Iterator[tuple[Examiner | None, list[Group]]]:
    by_hosts: dict[tuple[str, ...], list[Group]] = {}
    for group in filter(_may_be_blamed, groups):
        by_hosts.setdefault(group.first.hosts, []).append(group)
    for (host, *_), some in by_hosts.items():
        yield session.shared((Examiner, suite, zone_of(host)), partial(_examiner, session, suite, host)), some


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


class _Sorting:
    def __init__(self, session: Session, examiner: Examiner, groups: Sequence[Group]):
        self._session, self._examiner = session, examiner
        # A wrong value says more than a hang or a crash, which may follow from it.
        groups = sorted(groups, key=lambda group: (group.first.kind != "divergence", -group.count))
        self._pool = Pool(examiner.prover, groups)
        self._patched: list[Patched] = []

    def run(self) -> list[Group]:
        for verdict in self._examiner.solved():
            self._gather(verdict)
        unproved: list[Verdict] = []
        for turn in range(_MAX_TRACED):
            if not self._pool.waiting or time.monotonic() > self._session.deadline:
                break
            group = self._pool.waiting[0]
            # A time-out's first failure is the only one that was given all its time.
            failures = group.failures if group.first.kind == "timeout" else sorted(group.failures, key=self._simplicity)
            with_edits = turn < _MAX_EDITED and _frame_size(failures[0]) <= _LARGEST_EDITED
            is_noise = (group.cause is not None and group.cause.id == NOISE) or _is_in_far_digits(failures[0])
            # Those with a confirmed cause are known to be another fault.
            open_groups = (one for one in self._pool if one is group or not (one.cause and one.cause.confirmed))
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
                self._pool.waiting[0] = joined([group, *map(self._withdrawn, rivals)])
                verdict = examine(along=[one.own[0] for one in rivals])
            if verdict.patch and self._gather(verdict):
                continue
            unproved.append(verdict)
            # A trace doesn't show last digits, so there only a patch is evidence.
            self._pool.examined.append(self._blamed(self._pool.waiting.pop(0), Verdict(None) if is_noise else verdict))
            if verdict.imitation:
                home = self._pool.examined[-1]
                _absorb(home, self._pool.take_imitated(home, verdict.imitation))
            if with_edits and not is_noise and (second := self._examiner.second_fault(failures[1:], verdict)):
                self._gather(second)
        for verdict in unproved:
            if time.monotonic() < self._session.deadline and (second := verdict.again()):
                self._gather(second)
        left = map(self._apart_from_the_patched, [*_by_line(self._pool.examined), *self._pool.waiting])
        return [*(one.group for one in self._patched), *left]

    def _rivals(self, patch: Patch, failure: Failure) -> list[Patched]:
        return [one for one in self._patched if are_rivals(self._examiner, patch, failure, one)]

    def _withdrawn(self, patched: Patched) -> Group:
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

    def _gather(self, verdict: Verdict) -> bool:
        """Whether the verdict's patch mended anything."""
        assert verdict.patch
        port = verdict.patch.port
        if not (parts := self._pool.take_mended(port)):
            return False
        # An earlier patch that this one makes needless mended only a share of the fault.
        parts += map(
            self._withdrawn, [one for one in self._patched if replaces(self._examiner.prover, verdict.patch, one)]
        )
        group = replace(self._blamed(joined(parts), verdict), cause=_true_cause(verdict, parts[0].cause), admits=None)
        group.is_mended = partial(self._shows_the_fault, verdict.patch, group.cause)
        self._patched.append(Patched(verdict.patch, group, spread(group.failures, _OWN_FAILURES), parts[0].cause))
        # A case that meets two of the faults at once is no further fault.
        edits = [one.patch.edit for one in self._patched]
        if len(edits) > 1 and self._pool and (both := self._examiner.trials.port_with(edits)):
            _absorb(group, self._pool.take_mended(both))
        _absorb(group, self._pool.take_mixed(port))
        return True

    def _shows_the_fault(self, patch: Patch, cause: Cause | None, failure: Failure) -> bool:
        """A smaller case must still fit the words: those of a hint, or of a setting that mends other faults too."""
        if cause and not cause.confirmed and hint_id(failure, hosts_differ=cause.id == HOSTS) != cause.id:
            return False
        sign = patch.edit.remedy and patch.edit.remedy.sign
        if sign and not sign.search(failure.mismatch.expected or ""):
            return False
        return self._examiner.prover.mending([failure]).mended_by(patch.port)[0]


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
