"""Running cases on copies of both sides in which every statement reports its values."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from crosshost.hosts.host import Batch
from crosshost.hosts.session import Session
from crosshost.hosts.supervisor import Supervisor
from crosshost.suite.case import Case
from crosshost.suite.model import Suite
from crosshost.suite.statement import Statement, plain_name
from crosshost.toolchain.probes.statements import PortStatement, StatementRewriter
from crosshost.toolchain.probes.syntax import Script
from crosshost.triage.locate.alignment import pair_statements
from crosshost.triage.locate.traced_run import TracedRun
from crosshost.values.trace import Trace
from crosshost.worker.messages import ListStatements

Line = tuple[Script, int]


class TracedCase(NamedTuple):
    python: TracedRun
    port: TracedRun
    port_trace: Trace
    last_step: int


class Tracer:
    """Traces cases of one suite, and keeps what they have taught: the pairs of statements and harmless differences."""

    def __init__(self, session: Session, suite: Suite, scripts: Sequence[Script], bench: Supervisor):
        rewriter = StatementRewriter()
        self._suite, self._bench = suite, bench
        overlay = {script.file: rewriter.rewritten(script) for script in scripts}
        self._traced = suite.with_overlay(overlay, has_source_map=True)
        self._worker = session.reference("statements", variant="statements")
        self.statements: Sequence[PortStatement] = rewriter.statements
        self.reference: Sequence[Statement] = []
        # From the number of a statement of the port to that of the reference's.
        self.partners: dict[int, int] = {}
        # The keys of the differences that also occur in cases that agree.
        self.harmless: set[Hashable] = set()

    @cached_property
    def port(self) -> list[Statement]:
        return [entry.statement for entry in self.statements]

    def trace(self, cases: Sequence[Case]) -> list[TracedCase | None]:
        """Gives None for a case that can't be traced. Pairs the statements of the functions that ran."""
        if not cases:
            return []
        in_python = self._worker.supervisor.run_later(Batch(self._suite, cases))
        traces = list(zip(cases, self._bench.run(self._traced, cases, keep=1), in_python.result(), strict=True))
        self.reference = self._worker.ask(self._suite, ListStatements())
        traced = [self._traced_case(case, python, port) for case, port, python in traces]
        python_ran = _in_functions_that_ran([one.python for one in traced if one])
        port_ran = _in_functions_that_ran([one.port for one in traced if one])
        kept = {number: partner for number, partner in self.partners.items() if number not in port_ran}
        self.partners = pair_statements(python_ran, port_ran) | kept
        return traced

    def _traced_case(self, case: Case, python: Trace | None, port: Trace | None) -> TracedCase | None:
        if not (port and python and type(port.probe) is list):
            return None
        python_run = TracedRun(self.reference, python.probe or ())
        return TracedCase(python_run, TracedRun(self.port, port.probe), port, len(case.commands))

    def partner(self, number: int) -> Statement | None:
        return self.reference[self.partners[number]] if number in self.partners else None

    def ports_of(self, statements: Sequence[Statement]) -> list[int]:
        return [number for number in self.partners if self.partner(number) in statements]

    def definitions_read_by(self, reader: int) -> Iterator[tuple[int, Statement | None]]:
        """The signature, constants and fields that a statement reads, each with its likeliest partner in Python."""
        statement = self.port[reader]
        for number, one in enumerate(self.port):
            is_own_entry = one.kind == "entry" and (one.file, one.function) == (statement.file, statement.function)
            if (is_own_entry or not one.function) and not set(one.assigned).isdisjoint(statement.variables):
                scopes = {one.function} if is_own_entry else {"", "constructor"}
                alike = (other for other in self.reference if other.function in scopes and other.kind == one.kind)
                namesakes = (other for other in alike if _assigned_words(one) & _assigned_words(other))
                yield number, self.partner(number) or next(namesakes, None) or self.partner(reader)

    def reference_at(self, places: Sequence[str]) -> list[Statement]:
        """The reference's statements at these places, each given as `file:line`."""
        found = []
        for file, _, line in (at.rpartition(":") for at in places):
            path = (self._suite.root / file).resolve()
            before = (one for one in self.reference if one.line <= int(line) and Path(one.file).resolve() == path)
            found += sorted(before, key=lambda one: one.line)[-1:]
        return found

    def statements_around(self, file: str, line: int) -> list[int]:
        """The port's statements that hold this line, in their own code or in their body. The outermost comes first."""
        path = (self._suite.root / file).resolve()
        return [
            number
            for number, entry in enumerate(self.statements)
            if entry.script.file == path and entry.statement.kind != "entry"
            if entry.node.start_point[0] < line <= entry.node.end_point[0] + 1
        ]

    def statement_at(self, script: Script, line: int) -> int | None:
        """The innermost statement whose own code holds this line. Of several on one line, one with a partner wins."""
        spans = [
            (entry.node.start_point[0], entry.node.start_point[0] + entry.statement.code.count("\n"), number)
            for number, entry in enumerate(self.statements)
            if entry.script is script and entry.statement.kind != "entry"
        ]
        within = [
            (first, number in self.partners, -number) for first, last, number in spans if first < line <= last + 1
        ]
        return -max(within)[2] if within else None


def _assigned_words(statement: Statement) -> set[str]:
    return {plain_name(name).removeprefix("self.") for name in statement.assigned}


def _in_functions_that_ran(runs: Sequence[TracedRun]) -> dict[int, Statement]:
    statements = runs[0].statements if runs else ()
    ran = {(statements[number].file, statements[number].function) for run in runs for number in run.visits}
    return {number: one for number, one in enumerate(statements) if (one.file, one.function) in ran}
