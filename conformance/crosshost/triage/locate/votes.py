"""Ranking lines where no patch settles it. No method is enough alone, so they vote."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from crosshost.suite.model import Suite
from crosshost.toolchain.probes.statements import PortStatement
from crosshost.triage.locate.lockstep import Run
from crosshost.triage.locate.neighbours import neighbours
from crosshost.triage.locate.panel import Panel
from crosshost.triage.locate.suspects import Line, Suspect
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.gaps import Gap

# Fitted to the mistakes that got no patch in the tuning sets of docs/blame.md.
_WEIGHTS = {
    "lockstep": 4.3,
    "end": 0.1,
    "mends alone": 3.4,
    "reached": 1.3,
    "moves": 1.0,
    "cause": 2.1,
    "neighbour": 2.0,
}
# These count as far as the lockstep is unsure.
_FALLBACK_WEIGHTS = {"missing": 4.7, "reads alike": 2.3, "runs alike": 2.2, "mends": 1.3}
# Every method is drawn to a line that only hands the wrong result on, or tests it.
_HANDS_ON, _FOR_HANDING_ON = re.compile(rb"return [\w.#$]+;?|if \(!?[\w$]+\) \{"), 1.3
_LEAST_LIKENESS, _NEARLY_ALL = 0.2, 0.8
_GAPS = 3


class Votes:
    """Each method gives a line between 0 and 1."""

    def __init__(self, statements: Sequence[PortStatement], likeness: float):
        """The less the two sides read alike, the less a difference between paired statements means."""
        self._statements, self._likeness = statements, max(likeness, _LEAST_LIKENESS)
        self._by_method: dict[str, dict[Line, float]] = defaultdict(dict)

    def _vote(self, method: str, line: Line, share: float) -> None:
        if share > self._by_method[method].get(line, 0):
            self._by_method[method][line] = share

    def _for_statement(self, method: str, number: int, share: float) -> None:
        entry = self._statements[number]
        for line in entry.lines if entry.statement.kind != "entry" else ():
            self._vote(method, (entry.script, line), share)

    def add_suspects(self, suspects: Sequence[Suspect]) -> None:
        # Where nearly every variable was compared and none differs, the line that returns is at fault itself.
        is_all_seen = len(suspects) == 1 and self._likeness >= _NEARLY_ALL
        for rank, suspect in enumerate(suspects, 1):
            method, share = ("end", 1) if suspect.is_the_end and not is_all_seen else ("lockstep", self._likeness**2)
            self._for_statement(method, suspect.number, 0.9 * share / rank)
            self._vote(method, (self._statements[suspect.number].script, suspect.line), share / rank)

    def add_partners(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._for_statement("cause", number, 1)

    def add_neighbours(self, number: int) -> None:
        """Of a patched statement. The patch may only make up for a mistake in one of them."""
        for rank, entry in enumerate(neighbours(self._statements[number], self._statements)[:2]):
            self._vote("neighbour", (entry.script, entry.statement.line), 1 - rank / 5)

    def add_ways(self, failing: Sequence[tuple[Run, Run]], agreeing: Sequence[tuple[Run, Run]]) -> None:
        for number, share in reached_only_in(failing, agreeing).items():
            self._for_statement("reached", number, share)

    def add_kin(self, kin: Iterable[tuple[Line, float, float]], fit: float) -> None:
        """Of a statement whose change makes the reference act as the port does."""
        for line, runs_alike, reads_alike in kin:
            self._vote("runs alike", line, fit * runs_alike)
            self._vote("reads alike", line, fit * reads_alike)

    def add_gaps(self, gaps: Sequence[tuple[Gap, float]]) -> None:
        for rank, (gap, share) in enumerate(gaps[:_GAPS], 1):
            self._vote("missing", (gap.script, gap.line), share / rank)

    def add_trials(self, trials: Iterable[tuple[Edit, Suite]], panel: Panel) -> None:
        """An edit near the fault mends failing cases, even if it breaks others. At least it changes them."""
        for edit, port in trials:
            if len(edit.lines) == 1:
                line, (mended, moved, broken) = (edit.script, edit.lines[0]), panel.shares(port)
                self._vote("mends alone", line, math.sqrt(mended) * (1 - broken))
                self._vote("mends", line, mended)
                self._vote("moves", line, moved)

    def ranked(self) -> list[Line]:
        doubt = 1 - max(self._by_method["lockstep"].values(), default=0)
        weights = _WEIGHTS | {method: weight * doubt for method, weight in _FALLBACK_WEIGHTS.items()}
        totals: dict[Line, float] = defaultdict(float)
        for method, votes in self._by_method.items():
            for line, share in votes.items():
                totals[line] += weights[method] * share
        rows = {script: script.data.split(b"\n") for script in {script for script, _ in totals}}
        for script, row in totals.keys() - self._by_method["missing"].keys():
            totals[script, row] -= _FOR_HANDING_ON * bool(_HANDS_ON.fullmatch(rows[script][row - 1].strip()))
        return sorted(totals, key=lambda line: (-totals[line], line[1]))


def reached_only_in(failing: Sequence[tuple[Run, Run]], agreeing: Sequence[tuple[Run, Run]]) -> dict[int, float]:
    """For each statement, how much more often failing cases reach it, or one way of its condition, than others do."""
    in_failing, in_agreeing = (Counter(way for _, port in runs for way in _ways(port)) for runs in (failing, agreeing))
    shares: dict[int, float] = defaultdict(float)
    for way, count in in_failing.items():
        shares[way[0]] = max(shares[way[0]], count / len(failing) - in_agreeing[way] / max(len(agreeing), 1))
    return shares


def _ways(port: Run) -> set[tuple[int, object]]:
    return {
        (number, visit.outcome[0] if visit.outcome and port.statements[number].kind == "test" else None)
        for number, visits in port.visits.items()
        for visit in visits
    }
