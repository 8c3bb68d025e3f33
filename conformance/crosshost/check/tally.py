"""What a run really checked."""

from collections import Counter
from dataclasses import dataclass, field

from crosshost.check.calls import CallTally
from crosshost.check.outcomes import OutcomeTally
from crosshost.check.whole_suite import is_exercised
from crosshost.findings import Caveat
from crosshost.values.canonical import digest
from crosshost.values.trace import Raised, Trace

_EMPTY_FRAME = digest(b'{"result":null,"state":null}')


@dataclass
class Tally:
    cases: int = 0
    both_raised: int = 0
    # Whether the reference ran some command, got through one without raising, and got through some constructor.
    commanded: bool = False
    stepped: bool = False
    built: bool = False
    # Whether it ever raised, and whether some other frame held more than nulls.
    raised: bool = False
    returned_a_value: bool = False
    steps: Counter[str] = field(default_factory=Counter)
    unchecked: Counter[str] = field(default_factory=Counter)
    clicked: Counter[str] = field(default_factory=Counter)
    page_steps: Counter[str] = field(default_factory=Counter)
    # Why a host left cases unchecked.
    reasons: dict[str, str] = field(default_factory=dict)
    # Enough of the reference's digests to tell whether they vary.
    digests: set[str] = field(default_factory=set)
    calls: CallTally = field(default_factory=CallTally)
    outcomes: OutcomeTally = field(default_factory=OutcomeTally)
    # The functions that `verify --only` narrowed the cases to.
    only: frozenset[str] = frozenset()
    # Doubts that arose apart from the counting.
    caveats: list[Caveat] = field(default_factory=list)
    # The calls that some host did not run: for each host, by function, why.
    unrun: dict[str, dict[str | None, Raised]] = field(default_factory=dict)
    # The classes of the reference's errors, each with its ancestors.
    errors: set[tuple[str, ...]] = field(default_factory=set)

    def count(self, reference: Trace) -> None:
        if len(self.digests) < 2:
            self.digests.update(reference.digests.split())
        self.raised = self.raised or bool(reference.raised)
        if not self.returned_a_value:
            digests = enumerate(reference.digests.split())
            self.returned_a_value = any(text != _EMPTY_FRAME for step, text in digests if step not in reference.raised)
        if not self.stepped:
            self.commanded |= reference.length > 1
            self.stepped = reference.exercised
            self.built |= 0 not in reference.raised

    @property
    def exercised(self) -> bool:
        # Calls that were not run are a gap of their own, and must not pass for calls that raised.
        return bool(self.unrun) or is_exercised(stepped=self.stepped, built=self.built, commanded=self.commanded)
