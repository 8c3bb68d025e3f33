"""Compares two traces as if the config had the lines that a suite's conventions ask for. Never for a verdict.

The goal is that blame works before those lines are added: it learns from agreeing cases, and a convention leaves none.
The invariant is that only a convention which the suite was seen to have is passed over.

For example, a port's results all have camelCase names. Here {"unit_price": 5} agrees with {"unitPrice": 5}, and
differs from {"unitPrice": 6} at `result.unit_price`.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache

from crosshost.check.by_convention import Splitter
from crosshost.check.failure import Failure, Mismatch
from crosshost.check.matcher import Matcher
from crosshost.compare.rules import Difference
from crosshost.findings import Convention
from crosshost.hosts.session import Session
from crosshost.suite.model import Rule, Suite
from crosshost.values.paths import Pattern
from crosshost.values.trace import Trace

# Most edits leave most frames as they were, so this many are remembered.
_REMEMBERED_FRAMES = 5000
# It changes no comparison. Runs keep their frames only for a suite that has rules, and conventions show only in frames.
_KEEPS_FRAMES = Rule(Pattern.parse("error"), "exact")


def despite_conventions(session: Session, suite: Suite, splitter: Splitter, examples: Sequence[Failure]) -> Suite:
    """A variant of the suite whose `matcher_of` passes over the conventions of these failures."""
    variant = suite.variant(rules=suite.rules or (_KEEPS_FRAMES,))
    session.shared((Matcher, variant), lambda: _LenientMatcher(variant, splitter, examples))
    return variant


def matcher_of(session: Session, suite: Suite) -> Matcher:
    return session.shared((Matcher, suite), lambda: Matcher(suite))


def _kind(convention: Convention | None) -> Hashable:
    return convention and (convention.id, convention.fields)


class _LenientMatcher(Matcher):
    def __init__(self, suite: Suite, splitter: Splitter, examples: Sequence[Failure]):
        super().__init__(suite)
        self._splitter = splitter
        self._kinds = {_kind(failure.convention) for failure in examples}
        # A trace has no commands, so one call stands for all. Only how a call reports failure depends on its function.
        self._example = max(examples, key=lambda one: bool(one.convention and one.convention.key.endswith("fails")))
        self._own = lru_cache(_REMEMBERED_FRAMES)(self._not_by_convention)

    def first_difference(self, expected: Trace, actual: Trace, *, strict: bool = False) -> int | None:
        first = super().first_difference(expected, actual, strict=strict)
        if first is None or strict:
            return first
        for step in range(first, min(expected.length, actual.length)):
            if expected.frame(step) and actual.frame(step):
                if self.leaves(expected, actual, step):
                    return step
            elif step == first or expected.digest(step) != actual.digest(step):
                return step
        return None

    def leaves(self, expected: Trace, actual: Trace, step: int) -> list[Difference]:
        if not (leaves := super().leaves(expected, actual, step)):
            return []
        errors = expected.raised.get(step), actual.raised.get(step)
        return list(self._own(Mismatch(tuple(leaves), expected.frame(step), actual.frame(step), *errors)))

    def _not_by_convention(self, mismatch: Mismatch) -> list[Difference]:
        parts = self._splitter.split(replace(self._example, mismatch=mismatch, convention=None, excuse=None))
        return [one for part in parts if _kind(part.convention) not in self._kinds for one in part.mismatch.differences]
