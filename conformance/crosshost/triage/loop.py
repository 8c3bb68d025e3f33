"""The loop that turns a suite's failures into faults.

The goal is one finding for each fault. The invariant is that every failure is in exactly one place: a bucket that
waits, or a fault. So the loop can stop at any point and lose nothing. fault.py has an example.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Protocol, TypeVar

from crosshost.triage.buckets import Bucket
from crosshost.triage.fault import (
    Explanation,
    Fault,
    Look,
    Strength,
    fault_of,
    join_faults,
    strength_of,
)

_B = TypeVar("_B", bound=Bucket)


class Explainer(Protocol):
    def known(self) -> Iterable[Explanation]:
        """Those that were found for other suites."""

    def explain(self, bucket: Bucket) -> Iterable[Explanation]:
        """What may explain the bucket's simplest failure, the strongest first. The last is a look."""

    def parted(self, bucket: Bucket, look: Explanation) -> Sequence[Bucket]:
        """A bucket that only a look explains, by the functions in which it goes wrong. The look is of the first."""

    def concluded(self, fault: Fault, others: Sequence[Fault]) -> Fault:
        """A new fault, with its cause and its blame."""


def find_faults(buckets: Iterable[Bucket], explainer: Explainer) -> list[Fault]:
    """Explains the first bucket that waits, takes out all that the explanation covers as one fault, and repeats."""
    waiting, faults = list(buckets), list[Fault]()

    def add(explanation: Explanation, taken: Sequence[Bucket]) -> None:
        if taken:
            faults.append(explainer.concluded(fault_of(explanation, taken), faults))

    for explanation in explainer.known():
        add(explanation, take_covered(explanation, waiting))
    while waiting:
        bucket = waiting[0]
        for explanation in explainer.explain(bucket):
            if explanation.strength > Strength.LOOK:
                add(explanation, [*take_covered(explanation, waiting), *take_covered(explanation, faults)])
            # A look takes no other bucket, since that one may hold another fault. Nor the rest of a split one.
            elif waiting and waiting[0] is bucket:
                own, *others = explainer.parted(bucket, explanation)
                waiting[:1] = others
                add(explanation, [own])
    return _joined_by_look(join_faults(faults, _explanation_key))


def _explanation_key(fault: Fault) -> Hashable:
    """A line may join the faults of two functions, as that of a table which both read. A look alone may not."""
    return fault.explanation.key, None if fault.blame else fault.function


def _joined_by_look(faults: Sequence[Fault]) -> list[Fault]:
    """Faults that look alike, and that no experiment explains, are one unless they go wrong in different functions.

    Another ranking of lines is too little to part them.
    """
    first_function: dict[Hashable, str] = {}
    for fault in faults:
        if fault.function and fault.explanation.strength is Strength.LOOK:
            first_function.setdefault(Look.of(fault).key, fault.function)

    def key(fault: Fault) -> Hashable:
        if fault.explanation.strength is not Strength.LOOK:
            return id(fault)
        look = Look.of(fault).key
        return look, fault.function or first_function.get(look)

    return join_faults(faults, key)


def take_covered(explanation: Explanation, buckets: list[_B]) -> list[_B]:
    """Takes the failures that the explanation covers out of the buckets that are held together less firmly."""
    parts = [
        bucket.split(explanation.covers(bucket.failures))
        if strength_of(bucket) < explanation.strength
        else (None, bucket)
        for bucket in buckets
    ]
    buckets[:] = [rest for _, rest in parts if rest]
    return [covered for covered, _ in parts if covered]
