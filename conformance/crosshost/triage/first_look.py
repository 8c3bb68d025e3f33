"""Traces the failures of a large port, or of a long case, before any experiment starts.

The goal is that each fault has a line, however soon the time ends. Experiments on such a suite can use up all of it on
the first fault. Nothing is decided here: the locator keeps what it has traced, and the loop finds it there.

For example, a parser's failures go wrong in two functions. The simplest of each is traced. The search for the first
one's patch then runs out of time, and both findings still name their lines.
"""

from collections.abc import Iterator, Sequence

from crosshost.check.failure import Failure
from crosshost.triage.buckets import Bucket
from crosshost.triage.by_function import apart_by_function
from crosshost.triage.locate.evidence import Evidence
from crosshost.triage.locator import Locator


def first_look(buckets: Sequence[tuple[Bucket, Locator]]) -> Iterator[tuple[Bucket, Evidence]]:
    """Each bucket's simplest failure comes first, and then that of each further function in which it goes wrong."""
    traced: list[tuple[Bucket, Locator, Failure]] = []
    for bucket, locator in buckets:
        simplest = locator.simplest_first(bucket.failures)[0]
        # The patch of a short case may mend the long ones, which then need no trace.
        if locator.is_long(simplest) and any(not locator.is_long(one) for *_, one in traced):
            continue
        if locator.scorer.fails_unedited(simplest) and (evidence := locator.evidence_of(simplest)):
            traced.append((bucket, locator, simplest))
            yield bucket, evidence
    # Where the port throws, its stack already tells much, so those buckets can wait.
    for bucket, locator, simplest in sorted(traced, key=lambda one: one[0].first.mismatch.actual_error is not None):
        if bucket.first.kind != "divergence" or locator.is_long(simplest):
            continue
        for part in apart_by_function(bucket, simplest, locator.guilty_functions)[1:]:
            other = locator.simplest_first(part.failures)[0]
            if locator.scorer.fails_unedited(other) and (evidence := locator.evidence_of(other)):
                yield bucket, evidence
