"""Which statements of the port the failing cases reach and the agreeing cases don't.

Each way of a condition counts apart. For example, an `if` that is true in all failing cases and in a quarter of the
agreeing ones scores 0.75, although every case reaches it.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from crosshost.triage.locate.traced_run import TracedRun
from crosshost.triage.locate.tracer import TracedCase


def reached_by_failing(failing: Sequence[TracedCase], agreeing: Sequence[TracedCase]) -> dict[int, float]:
    """For each statement, the share of failing cases that reach it, less the share of agreeing ones that do."""
    in_failing = Counter(way for case in failing for way in _ways(case.port))
    in_agreeing = Counter(way for case in agreeing for way in _ways(case.port))
    shares: dict[int, float] = defaultdict(float)
    for (number, outcome), count in in_failing.items():
        share = count / len(failing) - in_agreeing[number, outcome] / max(len(agreeing), 1)
        shares[number] = max(shares[number], share)
    return shares


def _ways(port: TracedRun) -> set[tuple[int, object]]:
    """Each statement that ran, with its outcome if it is a condition."""
    return {
        (number, visit.outcome[0] if visit.outcome and port.statements[number].kind == "test" else None)
        for number, visits in port.visits.items()
        for visit in visits
    }
