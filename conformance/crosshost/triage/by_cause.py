"""Sorts divergences by their cause: one that a mutation of the reference confirms, or else a hint.

This comes before the search for patches, because it is the only step that can split a frame. A frame that is wrong at
`result.table` by `//` and at `result.wrapped` by `%` becomes two failures, each with its own path, and each then gets
its own patch. A `known` entry that names a cause also needs the split, so that it excuses its share and no more.
Every differing path of every failure ends up in some bucket, whatever the experiments do.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from crosshost.causes.switch import Switches
from crosshost.check.failure import Failure
from crosshost.check.further_cases import ending_at
from crosshost.compare.likeness import NOISE, ROUNDED
from crosshost.findings import Cause
from crosshost.hosts.session import Session
from crosshost.mutation.attribution import Attribution, Blame, confirmed, observation, simplified
from crosshost.mutation.investigation import Investigation
from crosshost.mutation.switched_reference import SwitchedReference
from crosshost.suite.model import Suite, is_browser
from crosshost.triage import hints
from crosshost.triage.buckets import Bucket, finer_key
from crosshost.triage.deadline import is_late
from crosshost.triage.fault import cause_key

# Mutations are sought for this many buckets. Those found are then tried on all.
_STUDIED_BUCKETS = 20
# This many cases of each bucket serve as possible counterexamples.
_CASES_AT_HAND = 20
# The deadline is checked after this many failures.
_ATTRIBUTED_AT_ONCE = 500


@dataclass
class _Part:
    """The failures that have one cause. `pure` ones have no other cause, and are shown before `mixed` ones."""

    # The switches of the reference that confirm it, or a hint's id.
    cause: Switches | str | None
    pure: list[Failure] = field(default_factory=list)
    mixed: list[Failure] = field(default_factory=list)
    # Cases that its buckets counted and didn't keep.
    unseen: int = 0


class CauseSorter:
    def __init__(self, session: Session, suite: Suite):
        self._session, self._suite = session, suite
        # By a failure's id(): for each set of switches, the differences that it accounts for.
        self._accounts: dict[int, Blame] = {}
        self._causes: set[Switches] = set()

    def experiment(self, buckets: Sequence[Bucket]) -> None:
        """Mutates the reference until it gives the port's wrong frames."""
        session, suite = self._session, self._suite
        whole = [members for bucket in buckets if (members := list(filter(_has_frames, bucket.failures)))]
        for number, members in enumerate(whole[:_STUDIED_BUCKETS]):
            if is_late(session):
                return
            session.progress(f"{suite.name}: looking for causes", number, len(whole))
            investigation = _investigation(session, suite, members[0])
            switched = investigation.switched
            at_hand = [ending_at(switched, one.case, one.step or 0) for some in whole for one in some[:_CASES_AT_HAND]]
            investigation.study([observation(switched, failure) for failure in members], at_hand, session.deadline)
        for members in whole:
            for start in range(0, len(members), _ATTRIBUTED_AT_ONCE):
                some = members[start : start + _ATTRIBUTED_AT_ONCE]
                found = self._attributed(some)
                self._accounts.update(zip(map(id, some), found, strict=True))
                self._causes.update(*found)

    def _attributed(self, failures: Sequence[Failure]) -> list[Blame]:
        investigation = None if is_late(self._session) else _investigation(self._session, self._suite, failures[0])
        if not investigation or not investigation.model:
            return [{} for _ in failures]
        return Attribution(investigation.switched, investigation.model, failures).blames()

    def sorted(self, buckets: Sequence[Bucket]) -> Iterator[Bucket]:
        """Failures with one confirmed cause share a bucket. The others stay as they were sorted, but apart by hint."""
        frames: dict[Hashable, set[str | None]] = defaultdict(set)
        for failure in (failure for bucket in buckets for failure in bucket.failures):
            frames[id(failure.case), failure.step].add(failure.mismatch.actual)

        def hosts_differ(failure: Failure) -> bool:
            return bool(failure.others.agreeing) or len(frames[id(failure.case), failure.step]) > 1

        parts: dict[Hashable, _Part] = {}
        for bucket in buckets:
            shares = [list(self._shares(one, self._accounts.get(id(one), {}))) for one in bucket.failures]
            rests = [failure for some in shares for cause, failure in some if cause is None]
            hinted = _hints(rests, [hosts_differ(failure) for failure in rests])
            for some in shares:
                for cause, failure in some:
                    name = cause or hinted[id(failure)]
                    # One `compare` rule settles all noise, or all rounding, however different the failures look.
                    look = None if cause or name in (NOISE, ROUNDED) else finer_key(failure)
                    part = parts.setdefault((name, failure.hosts, failure.known, look), _Part(name))
                    (part.pure if len(some) == 1 else part.mixed).append(failure)
                    if failure is shares[0][0][1]:
                        part.unseen += bucket.dropped
        for part in parts.values():
            failures = part.pure + part.mixed
            found: Cause | None
            if isinstance(part.cause, str):
                found = hints.hint(self._suite, part.cause, failures, hosts_differ=hosts_differ(failures[0]))
            else:
                found = confirmed(part.cause) if part.cause else None
            yield Bucket(failures, len({id(failure.case) for failure in failures}) + part.unseen, found)

    def _shares(self, failure: Failure, blame: Blame) -> Iterator[tuple[Switches | None, Failure]]:
        """The failure once for each cause, with that cause's paths, and once for any that are left."""
        paths: dict[Switches | None, set[object]] = {}
        for cause, differences in blame.items():
            for reported in simplified(cause, self._causes):
                paths.setdefault(reported, set()).update(differences)
        if not paths:
            yield None, failure
            return
        if rest := set(failure.mismatch.differences).difference(*paths.values()):
            paths[None] = set(rest)
        if len(paths) == 1:
            yield next(iter(paths)), failure
            return
        for share, own in paths.items():
            yield (
                share,
                failure.share(tuple(difference for difference in failure.mismatch.differences if difference in own)),
            )

    def has_only(self, cause: Cause | None, failure: Failure) -> bool:
        """Whether a new failure, such as a shrunk one, has this cause and no other."""
        account = self._attributed([failure])[0] if self._causes and _has_frames(failure) else {}
        found = [share and cause_key(confirmed(share)) for share, _ in self._shares(failure, account)]
        if cause and not cause.confirmed:
            return found == [None] and hints.hint_id(failure, hosts_differ=bool(failure.others.agreeing)) == cause.id
        return found == [cause_key(cause)]


def _has_frames(failure: Failure) -> bool:
    return bool(failure.mismatch.expected and failure.mismatch.actual)


def _hints(failures: Sequence[Failure], hosts_differ: Sequence[bool]) -> dict[int, str | None]:
    """The hint for each failure of one bucket, by its id(). A hint that chance may have given is left out."""
    pairs = zip(failures, hosts_differ, strict=True)
    hinted = {id(failure): hints.hint_id(failure, hosts_differ=differ) for failure, differ in pairs}
    # A known difference has to tell its cases apart, so it keeps its hints.
    new = [failure for failure in failures if not failure.known]
    if hints.is_one_round_number(rounded := [failure for failure in new if hinted[id(failure)] == ROUNDED]):
        hinted |= dict.fromkeys(map(id, rounded))
    if None in hinted.values():
        hinted |= {id(failure): None for failure in new if hints.may_be_chance(failure, hinted[id(failure)])}
    return hinted


def _investigation(session: Session, suite: Suite, failure: Failure) -> Investigation:
    """Under pytest each item is triaged alone, and what was learnt about a port holds for the next."""
    host = min(failure.hosts, key=is_browser)

    def begin() -> Investigation:
        switched = session.shared((SwitchedReference, suite), lambda: SwitchedReference(session, suite))
        switched.run([failure.case.until(0)], trusted=True)
        return Investigation(switched, host)

    return session.shared((Investigation, suite, host), begin)
