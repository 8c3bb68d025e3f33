"""Looks past a case's first failing step, wherever the later steps still mean something.

They do after a known difference, after a difference of convention, and between calls that don't depend on each other.
After any other difference the two objects may no longer be alike, so the case ends there.

For example, a doctest calls `validate` three times. The first call differs by a convention, and the third is wrong.
The case gives a failure for each.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from crosshost.check.by_convention import Splitter
from crosshost.check.failure import Failure, failure_of_fault
from crosshost.check.frames import run_again
from crosshost.check.matcher import Matcher
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.interface import Interface
from crosshost.suite.model import REFERENCE, Suite
from crosshost.values.trace import ALL_FRAMES, Trace

# Cases run again with all their frames, this many at a time.
_CASES_AT_ONCE = 50

_Traces = tuple[Trace, Trace]


class LaterSteps:
    def __init__(self, session: Session, suite: Suite, interface: Interface, matcher: Matcher):
        self._session, self._suite, self._interface, self._matcher = session, suite, interface, matcher
        self.splitter = Splitter(suite, interface, matcher.comparer, lambda: session.port_members(suite) or [])

    def followed(self, failures: Iterable[Failure], actual: Trace) -> Iterator[Failure]:
        """Takes one case's failures on one host, step by step, and gives their parts as far as they count."""
        told: set[Hashable] = set()
        failure, follows, is_mixed = None, False, False
        for failure in failures:
            parts = self.splitter.split(failure)
            for part in parts:
                # A convention that every step shows is given once for each function.
                key = part.convention, part.step and self._interface.verb(part.case.commands[part.step - 1])
                if not part.convention or key not in told:
                    told.add(key)
                    yield replace(part, follows=True, is_mixed=part.is_mixed or is_mixed) if follows else part
            if not self._goes_on(parts):
                return
            follows |= not failure.known
            is_mixed = follows and not self._interface.independent_steps
        if failure and actual.fault:
            yield failure_of_fault(failure.case, failure.hosts[0], actual)

    def _goes_on(self, parts: Sequence[Failure]) -> bool:
        if all(part.known or part.convention for part in parts):
            return True
        # The golden file alone doesn't tell that a module's calls share named objects.
        has_objects = any(type(command) is dict and "as" in command for command in parts[0].case.commands)
        return self._interface.independent_steps and not has_objects

    def completed(
        self, firsts: Sequence[Failure], trace_of: Callable[[Case, str], Trace | None], lane: int
    ) -> Iterator[Failure]:
        """All failures of the cases of these first ones. `trace_of` gives a host's trace of a case."""
        for start in range(0, len(firsts), _CASES_AT_ONCE):
            going_on: list[tuple[Failure, _Traces]] = []
            for first in firsts[start : start + _CASES_AT_ONCE]:
                expected, actual = (trace_of(first.case, host) for host in (REFERENCE, first.hosts[0]))
                if first.kind != "divergence" or not first.mismatch.differences or not expected or not actual:
                    yield first
                elif len(first.case.commands) > 1 or first.step == 0:
                    if self._goes_on(parts := self.splitter.split(first)):
                        going_on.append((first, (expected, actual)))
                    else:
                        yield from parts
                else:
                    yield from self.splitter.split(first)
                    self._notice(first.case, 1, first.mismatch.expected, first.mismatch.actual)
            for (first, (_, actual)), whole in zip(going_on, self._with_frames(going_on, lane), strict=True):
                yield from self.followed(chain([first], self._after(first, *whole) if whole else ()), actual)

    def _with_frames(self, work: Sequence[tuple[Failure, _Traces]], lane: int) -> Iterator[_Traces | None]:
        """Runs the cases again where frames are lacking. None if that went otherwise, which a probe will look into."""
        wanted: dict[str, dict[Hashable, Case]] = {}
        # Of hosts that went just the same way, the first runs for all.
        runners: dict[Hashable, str] = {}
        for first, traces in work:
            for host, trace in zip((REFERENCE, first.hosts[0]), traces, strict=True):
                way = _way(first.case, host, trace)
                if len(trace.frames) < trace.length and runners.setdefault(way, host) == host:
                    wanted.setdefault(host, {})[way] = first.case.until(trace.length - 1)
        reruns = run_again(self._session, self._suite, lane, wanted, keep=ALL_FRAMES)
        again = {way: trace for traces in reruns.values() for way, trace in traces.items()}
        for first, (expected, actual) in work:
            left = again.get(_way(first.case, REFERENCE, expected), expected)
            right = again.get(_way(first.case, first.hosts[0], actual), actual)
            is_alike = left and right and (left.digests, right.digests) == (expected.digests, actual.digests)
            yield (left, right) if left and right and is_alike and left.frames and right.frames else None

    def _after(self, first: Failure, expected: Trace, actual: Trace) -> Iterator[Failure]:
        assert first.step is not None
        for step in range(min(expected.length, actual.length)):
            self._notice(first.case, step, expected.frame(step), actual.frame(step))
            if step > first.step and (leaves := self._matcher.leaves(expected, actual, step)):
                yield self._matcher.failure(first.case, first.hosts[0], step, expected, actual, leaves=leaves)

    def _notice(self, case: Case, step: int, expected: str | None, actual: str | None) -> None:
        if step and expected and actual:
            self.splitter.notice(case.commands[step - 1], expected, actual)


def _way(case: Case, host: str, trace: Trace) -> Hashable:
    errors = [(step, error.classes) for step, error in trace.raised.items()]
    return id(case), host == REFERENCE, trace.digests, repr((errors, trace.getter_errors, trace.details))
