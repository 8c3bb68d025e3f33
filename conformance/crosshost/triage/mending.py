"""Tells which of some failures an edited port mends."""

from collections.abc import Callable, Sequence

from crosshost.check.failure import Failure
from crosshost.check.matcher import Matcher
from crosshost.hosts.host import Batch, Shortcut
from crosshost.hosts.supervisor import Traces
from crosshost.suite.model import Suite
from crosshost.values.paths import overlap
from crosshost.values.trace import ALL_FRAMES, Trace


class Mending:
    def __init__(
        self,
        run: Callable[[Batch, int], Traces],
        unedited: Suite,
        matcher: Matcher,
        batch: Batch,
        failures: Sequence[Failure],
        expected: Callable[[], Traces],
    ):
        """`run` takes a batch, and how many of its last frames to keep."""
        self._run, self._unedited, self._matcher, self._batch = run, unedited, matcher, batch
        self._failures, self._expected = failures, expected

    def _traces(self, port: Suite) -> Traces:
        return self._run(Batch(port, self._batch.cases, self._batch.binding), ALL_FRAMES if port.rules else 1)

    def mended_by(self, port: Suite) -> list[bool]:
        traces = self._traces(port)
        return list(map(self._is_mended, self._failures, self._expected(), traces))

    @property
    def longest(self) -> int:
        return max(len(case.commands) for case in self._batch.cases)

    def _last_step(self, shortcut: Shortcut, port: Suite) -> Trace | None:
        (trace,) = self._run(Batch(port, self._batch.cases, self._batch.binding, shortcut), 1)
        is_whole = trace and (trace.fault or trace.length == self.longest + 1)
        return trace.last_step() if trace and is_whole else None

    def mends_the_last_step(self, shortcut: Shortcut, port: Suite) -> bool:
        """For a single failure. It is no proof, since the earlier steps go unseen."""
        (expected,) = self._expected()
        return self._is_mended(self._failures[0], expected and expected.last_step(), self._last_step(shortcut, port))

    def fails_as_before(self, shortcut: Shortcut, port: Suite | None = None) -> bool:
        """For a single failure: whether an unedited port ends by the shortcut as it does without."""
        (whole,) = self._traces(self._unedited)
        short = self._last_step(shortcut, port or self._unedited)
        if not whole or not short or whole.fault or short.fault:
            return bool(whole and short and whole.fault and short.fault and whole.fault.step == short.fault.step)
        return whole.last_step().digests == short.digests

    def _is_mended(self, failure: Failure, expected: Trace | None, actual: Trace | None) -> bool:
        if not expected or not actual or actual.fault or actual.length != expected.length:
            return False
        step, last = self._matcher.first_difference(expected, actual), expected.length - 1
        if expected.left_unrun(last) or any(
            actual.left_unrun(at) and not expected.left_unrun(at) for at in actual.raised
        ):
            return False
        if step is None or step < last:
            return step is None
        # The failure may be one cause's share of a frame that has other causes too.
        mismatch, left = failure.mismatch, self._matcher.leaves(expected, actual, last)
        before = (
            self._matcher.comparer.glance(mismatch.expected, mismatch.actual)
            if mismatch.expected and mismatch.actual
            else []
        )
        own = [difference.steps for difference in mismatch.differences]
        return all(one in before and not any(overlap(one.steps, path) for path in own) for one in left)
