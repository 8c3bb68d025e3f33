"""Ranking the port's statements by how likely each is to be at fault in one failing case."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from crosshost.hosts.host import Batch
from crosshost.hosts.session import Session
from crosshost.hosts.supervisor import Supervisor
from crosshost.suite.case import Case
from crosshost.suite.model import Suite
from crosshost.suite.statement import Statement, plain_name
from crosshost.toolchain.probes.statements import PortStatement, StatementRewriter
from crosshost.toolchain.probes.syntax import Script, walk
from crosshost.triage.locate.alignment import is_a_copy, pair_statements
from crosshost.triage.locate.contrast import contrast
from crosshost.triage.locate.lockstep import Lockstep, Parting, Run
from crosshost.triage.locate.sketches import differences, kind_of
from crosshost.values.stored import Json
from crosshost.values.trace import Trace
from crosshost.worker.messages import ListStatements

# An error of these kinds is the fault of the line that throws it, whatever came before.
_OWN_FAULT = re.compile(r" throws ReferenceError|Assignment to constant")
_PARTINGS = 4
# The share of variables with a namesake from which a port counts as a translation.
_TRANSLATED = 0.5

Line = tuple[Script, int]


@dataclass(frozen=True)
class Suspect:
    number: int
    # It may lie within the statement, as that of a throw does.
    line: int
    why: str = ""
    # Whether all that is known is that the case's result is wrong, and comes from here.
    is_the_end: bool = False


@dataclass(frozen=True)
class Inquiry:
    suspects: Sequence[Suspect]
    # The port's statements that ran, the latest first.
    ran: Sequence[int]
    ran_in_python: Sequence[Statement]
    # The reference's statements that ran and have no partner, each with the port's statement that it would follow.
    unported: Sequence[tuple[Statement, int]]
    # Whether all that the reference did fits in a trace.
    is_short: bool
    # The share of the port's variables that have a namesake in Python.
    likeness: float
    # The kinds of value that the port's variables and paths were seen to hold.
    kinds: Mapping[str, set[str]]
    # Whether the reference raises with no `raise` of its own, as when a library refuses a value.
    raises_by_itself: bool

    @property
    def is_a_translation(self) -> bool:
        return self.likeness >= _TRANSLATED

    @property
    def is_certain(self) -> bool:
        return bool(self.suspects and _OWN_FAULT.search(self.suspects[0].why))


class Tracer:
    """Runs cases on rewritten copies of both sides."""

    def __init__(self, session: Session, suite: Suite, scripts: Sequence[Script], bench: Supervisor):
        rewriter = StatementRewriter()
        self._session, self._suite, self._bench = session, suite, bench
        overlay = {script.file: rewriter.rewritten(script) for script in scripts}
        self._traced = suite.with_overlay(overlay, has_source_map=True)
        self.statements: Sequence[PortStatement] = rewriter.statements
        self._python: list[Statement] = []
        self._partners: dict[int, int] = {}
        self._reference = session.reference("statements", variant="statements")
        # Partings that also occur where the two sides agree, and so mean nothing.
        self._harmless: set[Hashable] = set()

    @cached_property
    def _port(self) -> list[Statement]:
        return [entry.statement for entry in self.statements]

    @property
    def reference(self) -> Sequence[Statement]:
        return self._python

    def partner(self, number: int) -> Statement | None:
        return self._python[self._partners[number]] if number in self._partners else None

    def givers(self, reader: int) -> Iterator[tuple[int, Statement | None]]:
        """The signature, constants and fields that give a statement its values, each with Python's nearest to it."""
        statement = self._port[reader]
        for number, one in enumerate(self._port):
            is_own_entry = one.kind == "entry" and (one.file, one.function) == (statement.file, statement.function)
            if (is_own_entry or not one.function) and not set(one.assigned).isdisjoint(statement.variables):
                scopes = {one.function} if is_own_entry else {"", "constructor"}
                alike = (other for other in self._python if other.function in scopes and other.kind == one.kind)
                namesakes = (other for other in alike if _assigned_words(one) & _assigned_words(other))
                yield number, self.partner(number) or next(namesakes, None) or self.partner(reader)

    def reference_at(self, places: Sequence[str]) -> list[Statement]:
        """The reference's statements at these places, each given as `file:line`."""
        found = []
        for file, _, line in (at.rpartition(":") for at in places):
            path = (self._suite.root / file).resolve()
            before = (one for one in self._python if one.line <= int(line) and Path(one.file).resolve() == path)
            found += sorted(before, key=lambda one: one.line)[-1:]
        return found

    def ports_of(self, statements: Sequence[Statement]) -> list[int]:
        return [number for number in self._partners if self.partner(number) in statements]

    def statement_at(self, script: Script, line: int) -> int | None:
        """The innermost one that this line is a part of."""
        spans = [
            (entry.node.start_point[0], entry.node.start_point[0] + entry.statement.code.count("\n"), number)
            for number, entry in enumerate(self.statements)
            if entry.script is script and entry.statement.kind != "entry"
        ]
        within = [
            (first, number in self._partners, -number) for first, last, number in spans if first < line <= last + 1
        ]
        return -max(within)[2] if within else None

    def _runs(self, cases: Sequence[Case]) -> Iterator[tuple[Run, Run, Trace] | None]:
        ours = self._reference.supervisor.run_later(Batch(self._suite, cases))
        pairs = list(zip(self._bench.run(self._traced, cases, keep=1), ours.result(), strict=True))
        self._python = self._reference.ask(self._suite, ListStatements())
        runs = [
            (Run(self._python, python.probe or ()), Run(self._port, port.probe), port)
            if port and python and type(port.probe) is list
            else None
            for port, python in pairs
        ]
        sides = (
            _in_functions_that_ran([run[0] for run in runs if run]),
            _in_functions_that_ran([run[1] for run in runs if run]),
        )
        self._partners = pair_statements(*sides) | {
            number: partner for number, partner in self._partners.items() if number not in sides[1]
        }
        return iter(runs)

    def runs(self, cases: Sequence[Case]) -> list[tuple[Run, Run] | None]:
        """Python's and the port's. None for a case that can't be traced."""
        return [run and run[:2] for run in self._runs(cases)] if cases else []

    def inquire(self, case: Case, agreeing: Sequence[Case], *, reference_raises: bool) -> Inquiry | None:
        """None if the case can't be traced."""
        failing, *others = self._runs([case, *agreeing])
        if failing is None:
            return None
        python, port, trace = failing
        for other in filter(None, others):
            self._harmless |= Lockstep(*other[:2], self._partners).harmless()
        partings = Lockstep(python, port, self._partners).partings()
        telling = [parting for parting in partings if parting.key not in self._harmless]
        thrown = self._thrown(trace, len(case.commands), port, reference_raises)
        if telling:
            telling = [*self._traced_back(telling[0], partings), *telling[1:]]
        elif thrown:
            telling = [one for one in self._read_by(thrown.number, port.end, partings) if one.is_spoilt]
        end = None if thrown else port.end
        suspects = [*self._of_partings(telling, end), *self._of_partings(partings[:1], end)]
        if thrown:
            place = 0 if _OWN_FAULT.search(thrown.why) or not _leads_to(telling, thrown) else 1
            suspects[place:place] = [thrown, *self._meant_to_declare(thrown)]
        if suspects:
            agreeing_runs = [other[:2] for other in others if other]
            suspects[2:2] = islice(self._feeding(suspects[0], python, port, agreeing_runs), 1)
        ran = list(dict.fromkeys(reversed(port.order)))
        for at, suspect in reversed(list(enumerate(suspects[:2], 1))):
            suspects[at:at] = islice(self._in_callbacks(suspect, ran), 1)
        # Lines that only the failing case reaches are tried before the others.
        shared = Counter(number for other in others if other for number in other[1].visits if other[1].visits[number])
        unique = list({suspect.number: suspect for suspect in reversed(suspects)}.values())
        ranked = sorted(unique, key=lambda suspect: [one.number for one in suspects].index(suspect.number))
        names = [name for name, changes in port.changes.items() if changes]
        likeness = sum(bool(python.changes.get(name)) for name in names) / max(len(names), 1)
        kinds: dict[str, set[str]] = defaultdict(set)
        for _, name, value in port.sightings():
            kinds[name].add(kind_of(value))
        ran.sort(key=shared.__getitem__)
        has_raise = any(self._python[number].kind == "raise" for number in _in_step(python, len(case.commands)))
        by_itself = reference_raises and python.is_whole and not has_raise
        theirs = [self._python[number] for number in dict.fromkeys(reversed(python.order))]
        return Inquiry(ranked, ran, theirs, list(self._unported(python)), python.is_whole, likeness, kinds, by_itself)

    def _in_callbacks(self, suspect: Suspect, ran: Sequence[int]) -> Iterator[Suspect]:
        """The `return`s of its callbacks. Python has all that in one statement, so these have no partner."""
        outer = self.statements[suspect.number]
        within = {node for part in outer.parts for node in walk(part) if node.type == "return_statement"} - {outer.node}
        numbers = (number for number in ran if self.statements[number].node in within)
        return (replace(suspect, number=number, line=self._port[number].line) for number in numbers)

    def _feeding(
        self, suspect: Suspect, python: Run, port: Run, agreeing: Sequence[tuple[Run, Run]]
    ) -> Iterator[Suspect]:
        """The statements that gave a suspect its values, where no pair of statements could compare those."""
        statement = self._port[suspect.number]
        for name in dict.fromkeys(re.findall(r"(?<![\w.$])[\w$]+", statement.code)):
            key = plain_name(name)
            if name in statement.assigned:
                continue
            if not port.changes.get(key) and not port.is_whole:
                # The trace ended before it had a value.
                makers = (number for number, one in enumerate(self._port[: suspect.number]) if name in one.assigned)
                own = [number for number in makers if self._port[number].function == statement.function]
                yield from (Suspect(number, self._port[number].line) for number in own[-1:])
            elif (values := _set_apart(key, python, port)) and not any(_set_apart(key, *runs) for runs in agreeing):
                number = port.changes[key][0].number
                why = contrast(f"`{name}`", *values)
                yield from [Suspect(number, self._port[number].line, why)] * (self._port[number].kind != "entry")

    def _traced_back(self, parting: Parting, partings: Sequence[Parting]) -> list[Parting]:
        """With what its suspect read that was wrong already, even if that did no harm in other cases."""
        number = parting.suspects[0]
        earlier = [one for one in partings if one is not parting]
        if not (inputs := self._read_by(number, parting.time, earlier)):
            return [parting]
        source = next((one for one in inputs if one.is_spoilt), inputs[0])
        before, partner = self._traced_back(source, earlier), self.partner(number)
        # A statement that reads as its partner does can only have passed the difference on.
        is_innocent = source.is_spoilt or (partner is not None and is_a_copy(self._port[number], partner))
        return [*before, parting] if is_innocent else [parting, *before]

    def _read_by(self, number: int, time: int, partings: Sequence[Parting]) -> list[Parting]:
        """The harmless partings, up to that time, of the values that a statement reads."""
        statement = self._port[number]
        keys = {(statement.function, plain_name(name)) for name in (*statement.variables, *statement.paths)}
        return [one for one in partings if one.time <= time and one.key in keys and one.key in self._harmless]

    def _of_partings(self, partings: Sequence[Parting], end: int | None) -> Iterator[Suspect]:
        """The first parting's suspects, but with the next one's best among the first three."""

        def is_the_end(number: int, parting: Parting) -> bool:
            returns_a_wrong_value = self._port[number].kind == "return" and number != parting.suspects[0]
            return number == parting.seen_at and (parting.time == end or returns_a_wrong_value)

        lists = [
            [
                Suspect(number, self._port[number].line, parting.why, is_the_end(number, parting))
                for number in dict.fromkeys(parting.suspects)
            ]
            for parting in partings[:_PARTINGS]
        ]
        for suspects in (*(one[:2] for one in lists[:1]), *(one[:1] for one in lists[1:]), *lists):
            yield from (suspect for suspect in suspects if self._port[suspect.number].kind != "entry")

    def _thrown(self, trace: Trace, step: int, port: Run, reference_raises: bool) -> Suspect | None:
        error = trace.raised.get(step)
        if reference_raises and not (error and error.classes[0] in ("TypeError", "ReferenceError")):
            return None
        stack, text = (error.stack, str(error)) if error else (trace.fault.stack, "") if trace.fault else ("", "")
        for file, _, line in (place.rpartition(":") for place in stack.splitlines()):
            within = [
                number
                for number, entry in enumerate(self.statements)
                if entry.script.file == (self._suite.root / file).resolve() and entry.statement.kind != "entry"
                if entry.node.start_point[0] < int(line) <= entry.node.end_point[0] + 1
            ]
            latest = next((number for number in reversed(port.order) if number in within), None)
            if within and "call stack" not in stack + text:
                return Suspect(
                    within[-1] if latest is None else latest, int(line), text and f"{file}:{line} throws {text}"
                )
        return None

    def _meant_to_declare(self, thrown: Suspect) -> Iterator[Suspect]:
        """For a name that isn't defined: the port's statement whose partner gives it a value."""
        if found := re.search(r"ReferenceError: (\S+) is not defined", thrown.why):
            for number, partner in self._partners.items():
                if plain_name(found[1]) in map(plain_name, self._python[partner].assigned) and number < thrown.number:
                    yield Suspect(number, self._port[number].line, thrown.why)

    def _unported(self, python: Run) -> Iterator[tuple[Statement, int]]:
        ports_of = {partner: number for number, partner in self._partners.items()}
        for number in dict.fromkeys(reversed(python.order)):
            statement = self._python[number]
            before = (
                ports_of.get(other)
                for other in reversed(range(number))
                if self._python[other].function == statement.function
            )
            if number not in ports_of and (place := next((one for one in before if one is not None), None)) is not None:
                yield statement, place


def _in_step(run: Run, step: int) -> Iterator[int]:
    return (number for number, visits in run.visits.items() if visits and visits[-1].step == step)


def _assigned_words(statement: Statement) -> set[str]:
    return {plain_name(name).removeprefix("self.") for name in statement.assigned}


def _set_apart(name: str, python: Run, port: Run) -> tuple[Json, Json] | None:
    """The two values of a variable that each side sets just once, if they differ."""
    match python.changes.get(name), port.changes.get(name):
        case [ours], [theirs] if any(differences(ours.value, theirs.value, holes=False)):
            return ours.value, theirs.value
    return None


def _leads_to(partings: Sequence[Parting], thrown: Suspect) -> bool:
    """Whether an earlier mistake may be what made the line throw."""
    if thrown.why.endswith(" is not a function"):
        return any(parting.seen_at == thrown.number for parting in partings)
    return bool(partings)


def _in_functions_that_ran(runs: Sequence[Run]) -> dict[int, Statement]:
    statements = runs[0].statements if runs else ()
    ran = {(statements[number].file, statements[number].function) for run in runs for number in run.visits}
    return {number: one for number, one in enumerate(statements) if (one.file, one.function) in ran}
