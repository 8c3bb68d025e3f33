"""What tracing one failing case, beside a few that agree, tells about its fault."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from crosshost.suite.case import Case
from crosshost.suite.statement import Statement
from crosshost.triage.locate.lockstep import Lockstep
from crosshost.triage.locate.reasons import WrongOutcome
from crosshost.triage.locate.sketches import kind_of
from crosshost.triage.locate.suspects import Suspect, find_suspects
from crosshost.triage.locate.traced_run import TracedRun
from crosshost.triage.locate.tracer import TracedCase, Tracer

# The share of variables with a namesake from which a port counts as a translation.
_TRANSLATED = 0.5


@dataclass(frozen=True)
class Evidence:
    suspects: Sequence[Suspect]
    # The port's statements that ran: first those that the fewest agreeing cases reach, and of those the latest.
    ran: Sequence[int]
    # The latest first.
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
        return bool(self.suspects) and self.suspects[0].is_certain

    def why(self, number: int | None) -> str:
        """The sentence to show beside a statement: its own, or else the first suspect's."""
        for suspect in self.suspects:
            if suspect.number == number:
                return suspect.why
        # Words about "the condition" or "the result" would mislead beside another line.
        if self.suspects and not isinstance(self.suspects[0].reason, WrongOutcome):
            return self.suspects[0].why
        return ""


def gather_evidence(tracer: Tracer, case: Case, agreeing: Sequence[Case], *, reference_raises: bool) -> Evidence | None:
    """Gives None if the case can't be traced."""
    failing, *traced = tracer.trace([case, *agreeing])
    if failing is None:
        return None
    others = [other for other in traced if other]
    for other in others:
        tracer.harmless |= Lockstep(other.python, other.port, tracer.partners).harmless()
    return Evidence(
        suspects=find_suspects(tracer, failing, reference_raises=reference_raises),
        ran=_rarest_first(_latest_first(failing.port), others),
        ran_in_python=[tracer.reference[number] for number in _latest_first(failing.python)],
        unported=list(_unported(tracer, failing.python)),
        is_short=failing.python.is_whole,
        likeness=_share_of_namesakes(failing),
        kinds=_kinds_seen(failing.port),
        raises_by_itself=reference_raises and failing.python.is_whole and not _ran_a_raise(failing),
    )


def _latest_first(run: TracedRun) -> list[int]:
    return list(dict.fromkeys(reversed(run.order)))


def _rarest_first(numbers: list[int], agreeing: Sequence[TracedCase]) -> list[int]:
    """A statement that only the failing case reaches is likelier to be at fault."""
    reached = Counter(number for case in agreeing for number, visits in case.port.visits.items() if visits)
    return sorted(numbers, key=lambda number: reached[number])


def _unported(tracer: Tracer, python: TracedRun) -> Iterator[tuple[Statement, int]]:
    ports_of = {partner: number for number, partner in tracer.partners.items()}
    for number in _latest_first(python):
        if number in ports_of:
            continue
        statement = tracer.reference[number]
        for earlier in reversed(range(number)):
            if earlier in ports_of and tracer.reference[earlier].function == statement.function:
                yield statement, ports_of[earlier]
                break


def _share_of_namesakes(case: TracedCase) -> float:
    names = [name for name, changes in case.port.changes.items() if changes]
    shared = [name for name in names if case.python.changes.get(name)]
    return len(shared) / max(len(names), 1)


def _kinds_seen(port: TracedRun) -> dict[str, set[str]]:
    kinds: dict[str, set[str]] = defaultdict(set)
    for _, name, value in port.sightings():
        kinds[name].add(kind_of(value))
    return kinds


def _ran_a_raise(case: TracedCase) -> bool:
    """Whether the reference ran a `raise` statement in the last step."""
    return any(
        case.python.statements[number].kind == "raise" and visits and visits[-1].step == case.last_step
        for number, visits in case.python.visits.items()
    )
