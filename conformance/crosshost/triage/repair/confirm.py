"""Decides whether an edit is offered as a patch. A wrong patch is worse than none, so all of this must hold.

1. It has a reason: it is a cause's own rewrite, or it says what the paired Python says.
2. Every failing case that it claims now agrees to its end, or fails later by another fault that is itself explained.
3. Nothing breaks, in any suite that bundles the file.
4. The further cases reach an edited condition both ways, and the edit does more than turn code off.
5. It adds no type error.

The search has seen to 1 and 4, and to 3 within the suite. This file does 2, and asks harm.py for the rest.
For example, an edit of a random generator may give the right first roll by luck. The case then fails at the second
roll, which no other fault explains, so the edit is no patch.
"""

from collections.abc import Hashable, Iterable, Sequence

from crosshost.check.failure import Failure
from crosshost.triage.buckets import first_word
from crosshost.triage.fault import Fault, Strength
from crosshost.triage.locator import Locator
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.search import Repair
from crosshost.values.paths import generalize

# A fault may hide others, which show only once it is mended. Edits are sought for this many of those.
_MAX_HIDDEN_FAULTS = 3


def mends_to_the_end(
    locator: Locator, repair: Repair, fault: Fault, others: Sequence[Fault], edits: Sequence[Edit], *, search: bool
) -> bool:
    """Rule 2. `others` are the suite's other faults, and `edits` mend some of them.

    A later failure is explained if it shows where only another explained fault does, or if the other edits mend it.
    With `search`, an edit that is found for it on the patched port will do too.
    """
    explained = (other for other in others if other.blame or other.first.known or other.cause or other.first.convention)
    elsewhere = _places(one for other in explained for one in other.failures) - _places(fault.failures)

    def unexplained(failures: Iterable[Failure]) -> list[Failure]:
        return [failure for failure in failures if not _places([failure]) <= elsewhere]

    if not (later := unexplained(locator.scorer.later_failures(fault.failures, repair.port))):
        return True
    together = [repair.edit]
    for edit in edits:
        if not any(map(edit.shares_a_line_with, together)):
            together.append(edit)
    if len(together) > 1 and (port := locator.trials.port_with(together)):
        later = unexplained(locator.scorer.later_failures(later, port))
    for _ in range(_MAX_HIDDEN_FAULTS if search else 0):
        if not later:
            break
        locator = locator.with_edits(together)
        hidden = locator.locate(locator.simplest_first(later)[:1]).repair
        # A second edit of the same line shows that the first one was only a part of the repair.
        if not hidden or (
            hidden.edit.script.file == repair.edit.script.file and hidden.edit.lines == repair.edit.lines
        ):
            return False
        together, later = [hidden.edit], unexplained(locator.scorer.later_failures(later, hidden.port))
    return not later


def may_be_a_share(fault: Fault, others: Sequence[Fault]) -> bool:
    """Whether another fault shows in the same place, with neither a reasoned edit nor a cause.

    An edit that leaves such failures may have mended its own by luck, as a wrong rank in a table mends a few orders.
    """
    if fault.cause and fault.cause.confirmed:
        return False
    doubtful = (
        other
        for other in others
        if other.explanation.strength < Strength.PATCH and not (other.first.known or other.cause)
    )
    return not _places(fault.failures).isdisjoint(_places(one for other in doubtful for one in other.failures))


def _places(failures: Iterable[Failure]) -> set[Hashable]:
    """Where the failures show: each command's verb, with each path that differs."""
    return {(first_word(one), generalize(path)) for one in failures for path in one.paths or [one.kind]}
