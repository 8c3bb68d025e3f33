"""`trace`: one case on every host, with all its frames, judged as `verify` judges it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from crosshost.check.failure import Failure
from crosshost.check.fixtures import same_inputs
from crosshost.check.judge import Judge
from crosshost.check.matcher import Matcher
from crosshost.errors import Exit, InputError, did_you_mean
from crosshost.golden import Entry, Reader
from crosshost.hosts.session import Session
from crosshost.hosts.supervisor import Supervisor
from crosshost.suite.case import GENERATED_NAME, Case
from crosshost.suite.given_case import given_case
from crosshost.suite.model import Suite
from crosshost.triage.conventions import unrun_gaps
from crosshost.values.trace import ALL_FRAMES, Trace


@dataclass(frozen=True)
class TracedCase:
    case: Case
    # By host, and then the golden file's if that is stale.
    traces: dict[str, Trace]
    failures: list[Failure]
    # Why a host didn't run the case, or some call of it.
    missing: dict[str, str]
    matcher: Matcher

    @property
    def last_step(self) -> int:
        """The last that any host reached."""
        return max(max(trace.length - 1, (trace.fault and trace.fault.step) or 0) for trace in self.traces.values())

    @property
    def exit(self) -> Exit:
        if any(not failure.known for failure in self.failures):
            return Exit.FINDING
        return Exit.INCOMPLETE if self.missing else Exit.AGREE


def trace_case(session: Session, suite: Suite, hosts: Sequence[str], name: str) -> TracedCase:
    """`name` is a case's name, the case itself as JSON, or a file with that."""
    case, golden = _find_case(suite, name)
    judge = Judge(session, suite, hosts)
    judge.keep = ALL_FRAMES
    pending = judge.submit([case], careful=True)
    failures = judge.judge(pending, [Entry(case, golden) if golden else None])
    failures = _up_to_the_first_difference(failures)
    traces = {
        host: _with_earlier_steps(session.host(host), suite, case, trace)
        for host, future in pending.futures.items()
        if host not in judge.tally.unchecked and (trace := future.result()[0])
    }
    if golden and golden.frames and any(failure.kind == "stale" for failure in failures):
        traces["golden file"] = golden
    unrun = {gap.host or "": gap.message for gap in unrun_gaps(judge)}
    return TracedCase(case, traces, failures, unrun | judge.tally.reasons, judge.matcher)


def _up_to_the_first_difference(failures: Sequence[Failure]) -> list[Failure]:
    """The judge gives one failure for each convention of a step, and goes on to later steps."""
    by_step = {(one.hosts, one.kind, one.step, one.known): one for one in failures if not one.follows}
    return list(by_step.values())


def _golden_trace(suite: Suite, case: Case) -> Trace | None:
    """What was recorded for this very case. A missing or damaged golden file doesn't keep it from being traced."""
    with suppress(InputError), Reader(suite.golden_file) as reader:
        entries = reader if GENERATED_NAME.fullmatch(case.name) else islice(reader, reader.header.written)
        entry = next((entry for entry in entries if entry.case.name == case.name), None)
        return entry.trace if entry and same_inputs(entry.case, case) else None
    return None


def _with_earlier_steps(host: Supervisor, suite: Suite, case: Case, trace: Trace) -> Trace:
    """A host that hung or died took the case's frames with it, so the steps before that run again."""
    if trace.digests or not trace.fault or not trace.fault.step:
        return trace
    (earlier,) = host.run(suite, [case.until(trace.fault.step - 1)], keep=ALL_FRAMES)
    return replace(earlier, fault=trace.fault, output=trace.output) if earlier else trace


def _find_case(suite: Suite, name: str) -> tuple[Case, Trace | None]:
    """The case, and what was recorded for it."""
    found = next((case for case in suite.inputs.written if case.name == name), None) or given_case(suite, name)
    if found:
        return found, _golden_trace(suite, found)
    names = [case.name for case in suite.inputs.written]
    if suite.golden_file.exists() or GENERATED_NAME.fullmatch(name):
        with Reader(suite.golden_file) as reader:
            if entry := next((entry for entry in reader if entry.case.name == name), None):
                return entry.case, entry.trace
    raise InputError(f'suite {suite.name} has no case "{name}"', hint=did_you_mean(name, names))
