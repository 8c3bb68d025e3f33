"""Finding edits of the reference under which it acts as the faulty port does.

Such an edit tells which statement was ported wrongly, even if the port shares no names with the reference.
For example, if the reference gives the port's wrong results once `seen.add(node)` is dropped, the port probably
lacks that statement. The search itself is in mutation/closest_edits.py.
"""

from collections.abc import Iterable, Sequence

from crosshost.mutation.closest_edits import BothSides, Imitation, closest_edits
from crosshost.suite.statement import Statement
from crosshost.triage.locate.scoring_cases import ScoringCases
from crosshost.triage.samples import Sample, Scorer

__all__ = ["Imitation", "find_imitations"]


def find_imitations(scorer: Scorer, cases: ScoringCases, statements: Iterable[Statement]) -> list[Imitation]:
    """The best come first."""
    return closest_edits(scorer.reference, statements, _both_sides(cases.failing), _both_sides(cases.agreeing))


def _both_sides(samples: Sequence[Sample]) -> list[BothSides]:
    return [BothSides(sample.case, sample.expected, sample.before) for sample in samples]
