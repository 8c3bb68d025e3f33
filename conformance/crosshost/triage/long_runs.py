"""Remembers whole runs of long cases, since explaining asks for the same one many times.

Invariant: a trace is reused only for the same side, with the same edit, on the same case or on a beginning of it. For
example, once an edited port has run a game of 2,500 steps, its trace for the first 2,001 is cut from that.
"""

from collections.abc import Callable, Hashable, Sequence
from threading import Lock
from typing import NamedTuple

from crosshost.hosts.supervisor import Traces
from crosshost.mutation.switched_reference import LONG_CASE
from crosshost.suite.case import Case
from crosshost.suite.interface import Interface
from crosshost.triage.buckets import Bucket
from crosshost.values.stored import dump
from crosshost.values.trace import Trace

# The oldest runs are forgotten beyond this many bytes of frames.
_MOST_BYTES = 64 * 2**20


class _Run(NamedTuple):
    side: Hashable
    inputs: bytes
    trace: Trace
    size: int


def _inputs(case: Case) -> bytes:
    """A text that starts with that of each of the case's beginnings."""
    return dump([case.spec, case.commands]).removesuffix(b"]]") + b","


class LongRuns:
    def __init__(self) -> None:
        self._runs: list[_Run] = []
        # The two sides run on two threads.
        self._lock = Lock()

    def traces(self, side: Hashable, cases: Sequence[Case], run: Callable[[Sequence[Case]], Traces]) -> Traces:
        """`run` is given the cases that are not remembered. The frames that it keeps must follow from `side`."""
        known = [self._known(side, case) if len(case.commands) > LONG_CASE else None for case in cases]
        missing = [case for case, trace in zip(cases, known, strict=True) if not trace]
        new = run(cases if len(missing) == len(cases) else missing) if missing else []
        for case, trace in zip(missing, new, strict=True):
            # What a probe noted is about the whole case, and can't be cut.
            if trace and trace.length > LONG_CASE and not trace.fault and not trace.probe:
                self._remember(_Run(side, _inputs(case), trace, len(trace.digests) + sum(map(len, trace.frames))))
        fresh = iter(new)
        return [trace or next(fresh) for trace in known]

    def _remember(self, run: _Run) -> None:
        with self._lock:
            self._runs.append(run)
            while sum(one.size for one in self._runs) > _MOST_BYTES:
                del self._runs[0]

    def _known(self, side: Hashable, case: Case) -> Trace | None:
        inputs = _inputs(case)
        for run in tuple(self._runs):
            if run.side == side and run.inputs.startswith(inputs):
                if run.inputs == inputs:
                    return run.trace
                if len(run.trace.frames) == run.trace.length:
                    return run.trace.until(len(case.commands))
        return None


def needs_a_long_run(bucket: Bucket, interface: Interface) -> bool:
    """Whether even its earliest failure comes late in a case."""
    return not interface.independent_steps and all((failure.step or 0) > LONG_CASE for failure in bucket.failures)
