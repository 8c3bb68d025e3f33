"""Finding edits of the reference under which it acts as the faulty port does.

Such an edit tells which statement was ported wrongly, even if the port shares no names with the reference.
Each statement keeps only its best edit. For example, if the reference gives the port's wrong results once
`seen.add(node)` is dropped, the port probably lacks that statement.
"""

import time
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from crosshost.mutation.of_reference import ReferenceEdit, reference_edits
from crosshost.suite.statement import Statement
from crosshost.triage.locate.scoring_cases import ScoringCases
from crosshost.triage.samples import Scorer

# Each edit loads the reference anew.
_MOST_EDITS = 500
# One step may be a whole simulation, and an import may take long, so there is a limit on CPU time too.
_REFERENCE_SECONDS = 6
# Almost any edit on the failing path fits this well.
_LEAST_FIT = 0.2
# Edits are kept if their fit is at least this share of the best one's.
_NEAR_THE_BEST = 0.9
# With more than this, the votes would be spread too thin to tell anything.
_MOST_IMITATIONS = 8
# The parts of a fit, in tenths: giving the port's very results counts for more than changing the same cases.
_FOR_MATCHING = 7
_FOR_MOVING = 3


class Imitation(NamedTuple):
    edit: ReferenceEdit
    overlay: dict[str, bytes]
    # 1 if the reference then acts as the port does in all the scoring cases.
    fit: float


def find_imitations(
    scorer: Scorer, cases: ScoringCases, statements: Iterable[Statement], deadline: float
) -> list[Imitation]:
    """The best come first."""
    best: dict[Statement, Imitation] = {}
    last_second = scorer.reference_seconds + _REFERENCE_SECONDS
    for edit, source in islice(reference_edits(statements), _MOST_EDITS):
        has_an_answer = not edit.words and any(one.fit == 1 for one in best.values())
        if has_an_answer or scorer.reference_seconds > last_second or time.monotonic() > deadline:
            break
        overlay = {edit.statement.file: source}
        to_beat = best[edit.statement].fit if edit.statement in best else _LEAST_FIT
        if to_beat < 1 and (fit := _fit(scorer, cases, overlay)) > to_beat:
            best[edit.statement] = Imitation(edit, overlay, fit)
    ranked = sorted(best.values(), key=lambda one: -one.fit)[:_MOST_IMITATIONS]
    return [one for one in ranked if one.fit >= ranked[0].fit * _NEAR_THE_BEST]


def _fit(scorer: Scorer, cases: ScoringCases, overlay: dict[str, bytes]) -> float:
    """Runs one failing case, then the others, then the agreeing ones, and stops as soon as the edit is hopeless."""
    score = scorer.imitated(cases.failing[:1], overlay)
    if not cases.share_moved(score):
        return 0
    score += scorer.imitated(cases.failing[1:], overlay)
    matched, moved = cases.share_mended(score), cases.share_moved(score)
    if moved**2 <= _LEAST_FIT:
        return 0
    kept = 1 - cases.share_broken(scorer.imitated(cases.agreeing, overlay))
    return (_FOR_MATCHING * matched**2 + _FOR_MOVING * moved**2) / 10 * kept**2
