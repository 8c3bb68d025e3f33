"""Sorts divergences anew by their cause: one that an experiment confirms, or else a hint."""

import time
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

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
from crosshost.triage.buckets import Group
from crosshost.triage.same_fault import finer_key

_SECONDS = 90
_STUDIED_GROUPS = 20
_CASES_AT_HAND = 20
_ATTRIBUTED_AT_ONCE = 500


@dataclass
class _Part:
    """The failures that have one cause. `pure` ones have no other cause, and are shown before `mixed` ones."""

    cause: Switches | str | None
    pure: list[Failure] = field(default_factory=list)
    mixed: list[Failure] = field(default_factory=list)
    # Cases that its groups counted and didn't keep.
    unseen: int = 0


def with_causes(session: Session, suite: Suite, groups: Sequence[Group]) -> tuple[list[Group], list[str]]:
    """The new groups, and notes on what went wrong. No failure is lost, whatever the experiments do."""
    diverging = [group for group in groups if group.first.kind == "divergence"]
    blames: dict[int, Blame] = {}
    notes = []
    try:
        _experiment(session, suite, diverging, blames)
    except Exception as error:
        notes.append(f"the search for causes stopped early: {error!r}")
    try:
        regrouped = list(_Regrouping(session, suite, diverging, blames).groups())
    except Exception as error:
        return list(groups), [*notes, f"causes could not be named: {error!r}"]
    return [*(group for group in groups if group.first.kind != "divergence"), *regrouped], notes


def _investigation(session: Session, suite: Suite, failure: Failure) -> Investigation:
    """Under pytest each item is triaged alone, and what was learnt about a port holds for the next."""
    host = min(failure.hosts, key=is_browser)

    def begin() -> Investigation:
        switched = session.shared((SwitchedReference, suite), lambda: SwitchedReference(session, suite))
        switched.run([failure.case.until(0)], trusted=True)
        return Investigation(switched, host)

    return session.shared((Investigation, suite, host), begin)


def _experiment(session: Session, suite: Suite, groups: Sequence[Group], blames: dict[int, Blame]) -> None:
    """Fills `blames` in, under each failure's id()."""
    # The guilty line is looked for next, and needs its share of the time.
    deadline = time.monotonic() + min(_SECONDS, (session.deadline - time.monotonic()) / 3)
    whole = [
        members
        for group in groups
        if (members := [failure for failure in group.failures if failure.mismatch.expected and failure.mismatch.actual])
    ]
    for number, members in enumerate(whole[:_STUDIED_GROUPS]):
        session.progress(f"{suite.name}: looking for causes", number, len(whole))
        investigation = _investigation(session, suite, members[0])
        switched = investigation.switched
        at_hand = [
            ending_at(switched, failure.case, failure.step or 0)
            for others in whole
            for failure in others[:_CASES_AT_HAND]
        ]
        investigation.study([observation(switched, failure) for failure in members], at_hand, deadline)
    for members in whole:
        investigation = _investigation(session, suite, members[0])
        for start in range(0, len(members) if investigation.model else 0, _ATTRIBUTED_AT_ONCE):
            if time.monotonic() > deadline + _SECONDS:
                raise TimeoutError(f"it took more than {2 * _SECONDS} s")
            some = members[start : start + _ATTRIBUTED_AT_ONCE]
            found = Attribution(investigation.switched, investigation.model, some).blames()
            blames.update(zip(map(id, some), found, strict=True))


class _Regrouping:
    def __init__(self, session: Session, suite: Suite, groups: Sequence[Group], blames: dict[int, Blame]):
        self._session, self._suite, self._blames = session, suite, blames
        self._causes = {cause for blame in blames.values() for cause in blame}
        self._parts: dict[Hashable, _Part] = {}
        self._frames: dict[Hashable, set[str | None]] = defaultdict(set)
        for group in groups:
            for failure in group.failures:
                self._frames[id(failure.case), failure.step].add(failure.mismatch.actual)
        self._origins = {finer_key(group.first): number for number, group in reversed(list(enumerate(groups)))}
        for number, group in enumerate(groups):
            self._divide(group, number)

    def _hosts_differ(self, failure: Failure) -> bool:
        return bool(failure.others.agreeing) or len(self._frames[id(failure.case), failure.step]) > 1

    def _divide(self, group: Group, origin: int) -> None:
        shares = [list(self._shares(failure, self._blames.get(id(failure), {}))) for failure in group.failures]
        rests = [failure for parts in shares for cause, failure in parts if cause is None]
        hinted = {id(failure): hints.hint_id(failure, hosts_differ=self._hosts_differ(failure)) for failure in rests}
        rounded = [failure for failure in rests if hinted[id(failure)] == ROUNDED and not failure.known]
        if hints.is_one_round_number(rounded):
            hinted |= {id(failure): None for failure in rounded}
        if None in hinted.values():
            # A plain bug stays one finding, unless a known difference has to tell its cases apart.
            hinted |= {
                id(failure): None
                for failure in rests
                if not failure.known and hints.may_be_chance(failure, hinted[id(failure)])
            }
        for number, parts in enumerate(shares):
            for position, (cause, failure) in enumerate(parts):
                name = cause or hinted[id(failure)]
                # What is left of a failure joins those that had only that wrong.
                home = origin if len(parts) == 1 else self._origins.get(finer_key(failure), finer_key(failure))
                # Searches may tell groups apart that one `compare` rule settles together.
                together = cause or name in (NOISE, ROUNDED)
                part = self._parts.setdefault(
                    (name, failure.hosts, failure.known, None if together else home), _Part(name)
                )
                (part.pure if len(parts) == 1 else part.mixed).append(failure)
                if number == position == 0:
                    part.unseen += group.dropped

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

    def _has(self, cause: Switches | str | None, failure: Failure) -> bool:
        """Whether a failure that wasn't among the groups' has this cause alone."""
        blame: Blame = {}
        if self._causes and failure.mismatch.expected and failure.mismatch.actual:
            investigation = _investigation(self._session, self._suite, failure)
            (blame,) = Attribution(investigation.switched, investigation.model, [failure]).blames()
        causes = [share for share, _ in self._shares(failure, blame)]
        if isinstance(cause, str):
            return causes == [None] and hints.hint_id(failure, hosts_differ=bool(failure.others.agreeing)) == cause
        return causes == [cause]

    def groups(self) -> Iterator[Group]:
        for part in self._parts.values():
            failures = part.pure + part.mixed
            count = len({id(failure.case) for failure in failures}) + part.unseen
            cause: Cause | None
            if isinstance(part.cause, str):
                cause = hints.hint(self._suite, part.cause, failures, hosts_differ=self._hosts_differ(failures[0]))
            else:
                cause = confirmed(part.cause) if part.cause else None
            yield Group(failures, count, cause, partial(self._has, part.cause))
