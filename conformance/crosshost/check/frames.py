"""From a step at which two digests differ to a failure with both frames. Only now do whole frames travel."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from crosshost.check.failure import Failure
from crosshost.check.matcher import Matcher
from crosshost.hosts.host import Batch
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.model import REFERENCE, Suite
from crosshost.values.canonical import digest
from crosshost.values.trace import Trace

EDITED = "The golden file was edited: a stored frame doesn't give its stored digest."
# A copy of a host that answers for one that was given up. hosts/session.py has the other lanes below 0.
_SPARE_LANE = -4


class DifferingStep(NamedTuple):
    """`expected` is the reference's trace or, if `host` is the reference, the golden file's."""

    case: Case
    host: str
    step: int
    expected: Trace
    actual: Trace

    @property
    def way(self) -> Hashable:
        """Equal for two of the port's hosts if they gave the same frame, or the same error."""
        error = self.actual.raised.get(self.step)
        return id(self.case), self.step, self.host == REFERENCE, self.actual.digest(self.step), error and error.classes

    def failure(self, matcher: Matcher) -> Failure:
        """The traces must hold the step's frame, if they have any to give."""
        stale = self.host == REFERENCE
        failure = matcher.failure(*self, strict=stale)
        if not stale:
            return failure
        stored = failure.mismatch.expected
        edited = stored and digest(stored.encode()) != self.expected.digest(self.step)
        return replace(failure, kind="stale", message=EDITED if edited else "")


def failures_after_rerun(
    session: Session, suite: Suite, lane: int, matcher: Matcher, steps: Sequence[DifferingStep]
) -> Iterator[Failure]:
    """Runs each case again up to its step, on both sides. A side that does otherwise this time is flaky.

    Of hosts that went wrong in just the same way, the first speaks for the others.
    """
    alike: dict[Hashable, list[DifferingStep]] = {}
    for differing in steps:
        alike.setdefault(differing.way, []).append(differing)
    wanted: dict[str, dict[Hashable, Case]] = {}
    for (case, host, step, _, _), *_ in alike.values():
        for name in (host, REFERENCE):
            wanted.setdefault(name, {})[id(case), step] = case.until(step)
    reruns = run_again(session, suite, lane, wanted, keep=1)
    for differing, *others in alike.values():
        case, host, step, expected, actual = differing
        again = reruns[host][id(case), step]
        flaky = None if _repeats(actual, again, step) else host
        differing = differing._replace(actual=again or actual)
        if host != REFERENCE:
            again = reruns[REFERENCE][id(case), step]
            flaky = flaky if _repeats(expected, again, step) else REFERENCE
            differing = differing._replace(expected=again or expected)
        failure = differing.failure(matcher)
        failure = replace(failure, kind="flaky", hosts=(flaky,), message="") if flaky else failure
        yield failure
        yield from (replace(failure, hosts=(other.host,)) for other in others if flaky != REFERENCE)


def run_again(
    session: Session, suite: Suite, lane: int, wanted: Mapping[str, Mapping[Hashable, Case]], *, keep: int
) -> dict[str, dict[Hashable, Trace | None]]:
    """Runs each host's cases, which it has got through before, for their frames.

    The host may since have been given up, for hanging on other cases. Without frames, all failures would look alike.
    """
    futures = {
        name: session.host(name, lane).run_later(Batch(suite, list(cases.values())), keep=keep)
        for name, cases in wanted.items()
    }
    reruns = {name: dict(zip(wanted[name], future.result(), strict=True)) for name, future in futures.items()}
    for name, traces in reruns.items():
        if left := {key: wanted[name][key] for key, trace in traces.items() if trace is None}:
            again = session.host(name, _SPARE_LANE).run(suite, list(left.values()), keep=keep)
            traces.update(zip(left, again, strict=True))
    return reruns


def _repeats(first: Trace, rerun: Trace | None, step: int) -> bool:
    if rerun is None:
        return True
    errors = [trace.raised[step].classes[0] if step in trace.raised else None for trace in (first, rerun)]
    return rerun.length == step + 1 and first.digests.startswith(rerun.digests) and errors[0] == errors[1]
