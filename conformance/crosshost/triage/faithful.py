"""Runs traced copies, and holds each run against the same side as it is written.

Invariant: a trace that comes out of here has the frames of the plain side. Any other is replaced by None.

For example, a port that hashes `String(handler)` gives another hash once the handler has probes in it. That file is
found by bisection and runs untraced from then on, with a note, while the other files are still traced.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from operator import is_
from pathlib import Path
from typing import Any

from crosshost.check.matcher import Matcher
from crosshost.errors import InputError
from crosshost.hosts.deadline import check_deadline
from crosshost.hosts.host import Batch
from crosshost.hosts.session import Session
from crosshost.hosts.supervisor import Supervisor, Traces
from crosshost.suite.case import Case
from crosshost.suite.model import REFERENCE, Suite
from crosshost.toolchain.probes.syntax import Script
from crosshost.triage.repair.trials import limited
from crosshost.triage.untraced import Untraced
from crosshost.values.stored import Json, dump
from crosshost.values.trace import ALL_FRAMES, Trace

# The fields of a `Focus`.
FocusFields = Mapping[str, Any] | None

# A bisection costs several bundles, so a port gets only this many.
_MOST_BISECTIONS = 3
# From this many steps, to look for a case among the earlier ones is cheaper than to run it.
_STEPS_WORTH_REUSING = 50
_ACTS_OTHERWISE = "it acts otherwise with probes in it"


class _PlainSide:
    """One side without probes. No case runs on it twice, unless its frames are needed."""

    def __init__(self, host: Supervisor, suite: Suite, binding: Json = None):
        """With a `binding`, all cases are in the port's terms."""
        self._host, self._suite, self._binding, self._matcher = host, suite, binding, Matcher(suite)
        self._traces: dict[bytes, Trace | None] = {}
        # The tracer often runs the beginning of one of these.
        self._long: list[tuple[Case, Trace]] = []

    def run_later(self, cases: Sequence[Case]) -> Callable[[], Traces]:
        keys = [dump([case.spec, case.commands]) for case in cases]
        new = {}
        for key, case in zip(keys, cases, strict=True):
            if key not in self._traces and (known := self._as_a_beginning(case)):
                self._traces[key] = known
            elif key not in self._traces:
                new[key] = case
        started = self._host.run_later(Batch(self._suite, list(new.values()), self._binding)) if new else None

        def result() -> Traces:
            for (key, case), trace in zip(new.items(), started.result() if started else (), strict=True):
                self._traces[key] = trace
                if trace and not trace.fault and len(case.commands) >= _STEPS_WORTH_REUSING:
                    self._long.append((case, trace))
            return [self._traces[key] for key in keys]

        return result

    def _as_a_beginning(self, case: Case) -> Trace | None:
        last = len(case.commands)
        for longer, trace in self._long:
            # By identity, since 1 == True.
            if longer.spec is case.spec and last < trace.length and all(map(is_, case.commands, longer.commands)):
                raised = {step: error for step, error in trace.raised.items() if step <= last}
                return Trace(" ".join(trace.digests.split(" ")[: last + 1]), raised)
        return None

    def vouches_for(self, case: Case, traced: Trace, host: Supervisor, copy: Suite) -> bool:
        """`traced` is what the `copy` gave on its `host`."""
        if not (plain := self.run_later([case])()[0]):
            return False
        if plain.fault and traced.fault:
            # A host that is killed sends no digests.
            return plain.digests.startswith(traced.digests) or traced.digests.startswith(plain.digests)
        if self._matcher.same(plain, traced):
            return True
        if not self._suite.rules or plain.length != traced.length:
            return False
        # A rule may ignore a field that differs in each run, such as a time.
        runs = [
            one.run_later(Batch(suite, [case], self._binding), keep=ALL_FRAMES)
            for one, suite in ((self._host, self._suite), (host, copy))
        ]
        plain, again = (run.result()[0] for run in runs)
        return bool(plain and again and self._matcher.same(plain, again))


class TracedReference:
    def __init__(self, session: Session, suite: Suite):
        self.worker = session.reference("statements", variant="statements")
        self._suite, self._untraced = suite, Untraced.of(session, suite)
        self._plain = _PlainSide(session.host(REFERENCE), suite)

    def run_later(self, cases: Sequence[Case], focus: FocusFields = None) -> Callable[[], Traces]:
        """Starts the cases. What it returns waits for their traces."""
        host, copy = self.worker.supervisor, self._suite.variant(focus=focus)
        started, plain = host.run_later(Batch(copy, cases)), self._plain.run_later(cases)

        def checked(case: Case, trace: Trace | None) -> Trace | None:
            for file, reason in trace.probe.get("untraced", ()) if trace and type(trace.probe) is dict else ():
                self._untraced.add(file, reason)
            if trace and not self._plain.vouches_for(case, trace, host, copy):
                self._untraced.add_case("reference", _reason_for(trace))
                return None
            return trace

        def result() -> Traces:
            plain()
            return list(map(checked, cases, started.result()))

        return result


class TracedPort:
    def __init__(
        self, session: Session, suite: Suite, scripts: Sequence[Script], overlay: Mapping[Path, str], bench: Supervisor
    ):
        """`overlay` has the scripts with their probes. The scripts may hold edits that the files lack."""
        self._session, self._suite, self._scripts, self._bench = session, suite, scripts, bench
        self._overlay, self._untraced = dict(overlay), Untraced.of(session, suite)
        self._edited = {one.file: one.data.decode() for one in scripts if one.data != session.bundler.source(one.file)}
        self._binding = session.interface(suite).binding
        self._plain = _PlainSide(bench, self._with_probes_in(()), self._binding)
        self._with_limits: _PlainSide | None = None
        self._copy: Suite | None = None
        self._bisections = 0

    def run(self, cases: Sequence[Case], focus: FocusFields = None, *, keep: int = 1) -> Traces:
        """The cases are in the port's terms."""
        while self._overlay and cases:
            if not (copy := self._built()):
                continue
            copy = copy.variant(focus=focus)
            try:
                traces = self._bench.run_later(Batch(copy, cases, self._binding), keep=keep).result()
            except InputError:
                if self._drops_a_file(cases[0], focus):
                    continue
                raise
            self._plain.run_later([case for case, one in zip(cases, traces, strict=True) if one and not one.fault])()
            wrong = {at: one for at, one in enumerate(traces) if one and not self._is_faithful(cases[at], one, copy)}
            changed = next((cases[at] for at, one in wrong.items() if not _is_slow(one)), None)
            if changed and self._drops_a_file(changed, focus):
                continue
            for trace in wrong.values():
                self._untraced.add_case("port", _reason_for(trace))
            return [None if at in wrong else trace for at, trace in enumerate(traces)]
        return [None] * len(cases)

    def _with_probes_in(self, files: Sequence[Path]) -> Suite:
        overlay = self._edited | {file: self._overlay[file] for file in files}
        return self._suite.with_overlay(overlay, has_source_map=True) if overlay else self._suite

    def _built(self) -> Suite | None:
        """None if a file had to be left out."""
        self._copy = self._copy or self._with_probes_in(list(self._overlay))
        try:
            self._session.bundler.port(self._copy, "node")
        except InputError as error:
            if not error.file or error.file not in self._overlay:
                raise
            self._drop(error.file, f"its rewritten copy doesn't build, at line {error.line}: {error.message}")
        return self._copy

    def _drop(self, file: Path, reason: str) -> None:
        del self._overlay[file]
        self._copy = None
        self._untraced.add(file, reason)

    def _is_faithful(self, case: Case, trace: Trace, copy: Suite) -> bool:
        if not trace.fault:
            return self._plain.vouches_for(case, trace, self._bench, copy)
        # The port as it is written may hang where the copy's loops have a limit.
        self._with_limits = self._with_limits or _PlainSide(
            self._bench, limited(self._suite, self._scripts), self._binding
        )
        return self._with_limits.vouches_for(case, trace, self._bench, copy)

    def _drops_a_file(self, case: Case, focus: FocusFields) -> bool:
        """Leaves out the first file whose probes change this case, if there is one."""
        if self._bisections >= _MOST_BISECTIONS:
            return False
        self._bisections += 1
        files = list(self._overlay)

        def differs(count: int) -> bool:
            check_deadline(self._session)
            copy = self._with_probes_in(files[:count]).variant(focus=focus)
            try:
                (trace,) = self._bench.run_later(Batch(copy, [case], self._binding)).result()
            except InputError:
                return True
            return not trace or not self._is_faithful(case, trace, copy)

        count = bisect_left(range(len(files)), True, key=differs)
        # With no probes at all, only a port that is not repeatable differs.
        if count:
            self._drop(files[count - 1], _ACTS_OTHERWISE)
        return bool(count)


def _is_slow(trace: Trace) -> bool:
    return trace.fault is not None and trace.fault.kind == "timeout"


def _reason_for(trace: Trace) -> str:
    return "it runs out of time with probes in it" if _is_slow(trace) else _ACTS_OTHERWISE
