"""Holds the hosts against a golden file alone. What only the reference could settle is counted, and never passes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from crosshost.check.failure import Failure, errors_agree
from crosshost.check.frames import DifferingStep
from crosshost.check.judge import Judge
from crosshost.golden import Entry
from crosshost.hosts.recorded import NeedsReference
from crosshost.hosts.session import Session
from crosshost.hosts.supervisor import Traces
from crosshost.suite.case import Case
from crosshost.suite.model import REFERENCE, Suite
from crosshost.values.trace import Raised, Trace


class RecordedJudge(Judge):
    def __init__(self, session: Session, suite: Suite, hosts: Sequence[str]):
        super().__init__(session, suite, hosts)
        # How many cases can't be judged, by the reason.
        self.unjudged: Counter[str] = Counter()
        self.known.stop_watching_predicates()

    def _examine(
        self, index: int, case: Case, traces: Mapping[str, Traces], entry: Entry | None
    ) -> Iterator[Failure | DifferingStep]:
        recorded, ports = traces[REFERENCE][index], [trace for host in self.hosts if (trace := traces[host][index])]
        assert recorded
        if name := self._error_of_unknown_descent(recorded, ports):
            self.count_reference(case, recorded)
            self._leave_unjudged(case, f"the golden file doesn't say what {name} descends from")
        elif self.keep and not recorded.frames:
            self.count_reference(case, recorded)
            if any(trace.fault or self.matcher.first_difference(recorded, trace) is not None for trace in ports):
                self._leave_unjudged(case, "the golden file lacks the frames that rules and known differences need")
            elif recorded.exercised:
                self.known.compared_on.update(self.hosts)
        else:
            try:
                yield from super()._examine(index, case, traces, entry)
            except NeedsReference:
                self._leave_unjudged(case, "a known difference's `cause` or `when` needs the reference")

    def _leave_unjudged(self, case: Case, reason: str) -> None:
        self.unjudged[reason] += 1
        self.tally.outcomes.unjudged.add(id(case))

    def _error_of_unknown_descent(self, recorded: Trace, ports: Sequence[Trace]) -> str | None:
        """The twin of needsAncestors in js/core/verdict.ts."""
        listed = self.suite.errors
        for step, error in recorded.raised.items() if listed else ():
            if "Exception" not in error.classes and error.classes[0] not in listed:
                bases = [Raised((base,)) for base in ("Exception", "TypeError", *listed)]
                for thrown in (trace.raised[step] for trace in ports if step in trace.raised):
                    if len({errors_agree(base, thrown, listed) for base in bases}) > 1:
                        return error.classes[0]
        return None
