"""Whether a new patch shows that an earlier one mended only a share of its fault."""

from collections.abc import Sequence
from typing import NamedTuple

from crosshost.check.failure import Failure
from crosshost.findings import Cause
from crosshost.triage.buckets import Group
from crosshost.triage.examiner import Examiner
from crosshost.triage.repair.search import Patch
from crosshost.triage.samples import Prover


class Patched(NamedTuple):
    patch: Patch
    group: Group
    # Some of the failures that the patch mends by itself, and the cause that they had without it.
    own: Sequence[Failure]
    cause: Cause | None


def are_rivals(examiner: Examiner, patch: Patch, failure: Failure, other: Patched) -> bool:
    """Two patches of one line that don't go together each mend only a share of one fault.

    Not so the fixes of two causes: one may well lie within the other.
    """
    edits = ours, theirs = patch.edit, other.patch.edit
    if ours.remedy or theirs.remedy or not ours.shares_a_line_with(theirs) or replaces(examiner.prover, patch, other):
        return False
    both, prover = examiner.trials.port_with(edits), examiner.prover
    mends_both = both and all(prover.are_mended([failure, *other.own], both))
    return not (both and mends_both) or bool(prover.score(both, ()).broken)


def replaces(prover: Prover, patch: Patch, other: Patched) -> bool:
    """A setting or a default may cover up another fault, which is still one of its own."""
    if (remedy := patch.edit.remedy) and (remedy.sign or remedy.may_hide):
        return False
    return all(all(prover.are_mended(part, patch.port)) for part in (other.own[:1], other.own[1:]))
