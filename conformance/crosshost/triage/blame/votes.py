"""Ranking lines where no patch settles it. No method is enough alone, so they vote."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from crosshost.suite.model import Suite
from crosshost.toolchain.probes.statements import PortStatement
from crosshost.toolchain.probes.syntax import Script
from crosshost.triage.blame.counterparts import first_strays
from crosshost.triage.blame.lockstep import Run
from crosshost.triage.blame.proof import Panel
from crosshost.triage.blame.suspects import Suspect
from crosshost.triage.edits.edit import Edit

Line = tuple[Script, int]

# Chosen by the scores in docs/blame.md.
_WEIGHTS = {"lockstep": 3.0, "end": 0.05, "strays": 1.5, "mends": 1.0, "touches": 0.5, "reached": 0.5, "cause": 1.5}
# Every method is drawn to the line that returns the wrong result.
_AT_THE_END = 0.5
_FIRST_STRAYS = 3
_SURE_STRAY = _NEARLY_ALL = 0.8


class Votes:
    """Each method gives a line between 0 and 1."""

    def __init__(self, statements: Sequence[PortStatement], likeness: float):
        """The less the two sides read alike, the less a difference between paired statements means."""
        self._statements = statements
        self._weights = _WEIGHTS | {"lockstep": _WEIGHTS["lockstep"] * max(likeness**2, 0.15)}
        self._likeness = likeness
        self.by_method: dict[str, dict[Line, float]] = defaultdict(lambda: defaultdict(float))

    def _vote(self, method: str, line: Line, share: float) -> None:
        self.by_method[method][line] = max(self.by_method[method][line], share)

    def _for_statement(self, method: str, number: int, share: float) -> None:
        entry = self._statements[number]
        for line in {node.start_point[0] + 1 for node in entry.own_nodes} if entry.statement.kind != "entry" else ():
            self._vote(method, (entry.script, line), share)

    def add_suspects(self, suspects: Sequence[Suspect]) -> None:
        # Where nearly every variable was compared and none differs, the line that returns is at fault itself.
        is_all_seen = len(suspects) == 1 and self._likeness >= _NEARLY_ALL
        for rank, suspect in enumerate(suspects, 1):
            method = "end" if suspect.is_the_end and not is_all_seen else "lockstep"
            self._for_statement(method, suspect.number, 0.9 / rank)
            self._vote(method, (self._statements[suspect.number].script, suspect.line), 1 / rank)

    def add_cause(self, statements: Iterable[int]) -> None:
        for number in statements:
            self._for_statement("cause", number, 1)

    def add_runs(self, failing: Sequence[tuple[Run, Run]], agreeing: Sequence[tuple[Run, Run]]) -> None:
        strays: dict[int, float] = defaultdict(float)
        for numbers in first_strays(failing, agreeing):
            for rank, number in enumerate(numbers[:_FIRST_STRAYS], 1):
                strays[number] += 1 / rank / len(failing)
        for number, share in strays.items():
            self._for_statement("strays", number, share)
        # A statement, or a way that a condition goes, which failing cases reach and agreeing ones don't.
        in_failing, in_agreeing = (
            Counter(way for _, port in runs for way in _ways(port)) for runs in (failing, agreeing)
        )
        for way, count in in_failing.items():
            self._for_statement("reached", way[0], count / len(failing) - in_agreeing[way] / max(len(agreeing), 1))

    def add_trials(self, trials: Iterable[tuple[Edit, Suite]], panel: Panel) -> None:
        """An edit near the fault mends failing cases, or at least changes them and no others."""
        for edit, port in trials:
            mended, changed, broken = panel.shares(port)
            for line in edit.lines if len(edit.lines) == 1 else ():
                self._vote("mends", (edit.script, line), math.sqrt(mended) * (1 - broken))
                self._vote("touches", (edit.script, line), (mended + changed) * (1 - broken))

    def shows_a_mistake_before(self, line: Line) -> bool:
        strays = self.by_method["strays"]
        # Habits are learnt from agreeing cases, and say little of a way that none of those takes.
        is_a_new_way = self.by_method["reached"].get(line, 0) >= _NEARLY_ALL
        return not is_a_new_way and max(strays.values(), default=0) >= _SURE_STRAY > strays.get(line, 0)

    def ranked(self) -> list[Line]:
        totals: dict[Line, float] = defaultdict(float)
        ends = self.by_method["end"].keys() - self.by_method["lockstep"].keys()
        for method, votes in self.by_method.items():
            for line, share in votes.items():
                totals[line] += self._weights[method] * share * (_AT_THE_END if line in ends else 1)
        return sorted((line for line in totals if totals[line] > 0), key=lambda line: (-totals[line], line[1]))


def _ways(port: Run) -> set[tuple[int, object]]:
    return {
        (number, visit.outcome[0] if visit.outcome and port.statements[number].kind == "test" else None)
        for number, visits in port.visits.items()
        for visit in visits
    }
