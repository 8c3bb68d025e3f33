"""One case going wrong in one way, before it is grouped and explained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from crosshost.compare.rules import Difference
from crosshost.findings import Convention, InputKind, Kind
from crosshost.suite.case import Case
from crosshost.values.paths import Steps
from crosshost.values.trace import FAILED, Raised, Trace

# In characters.
_LARGE_FRAME = 50_000


@dataclass(frozen=True)
class Mismatch:
    """The two frames at the failing step, as canonical text. If it is stale, the golden file's comes first."""

    differences: tuple[Difference, ...] = ()
    expected: str | None = None
    actual: str | None = None
    expected_error: Raised | None = None
    actual_error: Raised | None = None
    # The details of each side's step, such as its error's fields.
    expected_details: Mapping[Steps, str] = field(default_factory=dict, compare=False)
    actual_details: Mapping[Steps, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Clues:
    """What else helps the reader of the finding."""

    # The path of a value that can't be compared.
    path: str | None = None
    stack: str = ""
    output: str = ""
    screenshot: str | None = None
    # The case that left state behind, and so made this one flaky.
    earlier_case: Case | None = None


@dataclass(frozen=True)
class OtherHosts:
    """The hosts that agreed with the reference at the failing step, and those that agreed with the golden file."""

    agreeing: tuple[str, ...] = ()
    matching_golden: tuple[str, ...] = ()


@dataclass(frozen=True)
class Excuse:
    # For each difference, the known differences that excuse it, by their index in the suite.
    entries: Mapping[Difference, tuple[int, ...]] = field(default_factory=dict)
    # Whether a known difference had left the states unequal before this step.
    states_parted: bool = False

    @property
    def complete(self) -> tuple[int, ...]:
        """The known differences that together excuse every difference; none if one is left over."""
        indices = self.entries.values()
        return tuple(sorted({index for some in indices for index in some})) if all(indices) else ()


@dataclass(frozen=True)
class Failure:
    case: Case
    hosts: tuple[str, ...]
    kind: Kind
    step: int | None
    message: str = ""
    mismatch: Mismatch = Mismatch()
    clues: Clues = Clues()
    others: OtherHosts = OtherHosts()
    excuse: Excuse | None = None
    # Set if a line of config would end all of these differences.
    convention: Convention | None = None
    # Whether an earlier step of its case failed too.
    follows: bool = False
    # Whether its frame has a convention's differences beside its own, or the reverse. Then a trace may show either.
    is_mixed: bool = False
    inputs: InputKind | None = None
    # The cases that ran in the same batch.
    neighbours: Sequence[Case] = field(default=(), compare=False, repr=False)

    @property
    def paths(self) -> tuple[str, ...]:
        path = self.clues.path
        return (path,) if path else tuple(difference.path for difference in self.mismatch.differences)

    @property
    def known(self) -> tuple[int, ...]:
        """The known differences that excuse it. A flaky failure has none, whatever its values."""
        return self.excuse.complete if self.excuse and self.kind == "divergence" else ()

    @property
    def is_large(self) -> bool:
        """Whether its frame is too long to read, as when the input was a whole document."""
        return len(self.mismatch.expected or "") > _LARGE_FRAME

    def share(self, differences: tuple[Difference, ...]) -> "Failure":
        """The part of the failure that has one cause. It may be known though the whole is not."""
        part = replace(self, mismatch=replace(self.mismatch, differences=differences))
        if not self.excuse or self.known:
            return part
        entries = {difference: self.excuse.entries.get(difference, ()) for difference in differences}
        return replace(part, excuse=replace(self.excuse, entries=entries))


def failure_of_fault(case: Case, host: str, trace: Trace) -> Failure:
    fault = trace.fault
    assert fault
    clues = Clues(fault.path, fault.stack, trace.output)
    return Failure(case, (host,), fault.kind, fault.step, fault.message, clues=clues)


def errors_agree(expected: Raised, actual: Raised, listed: Mapping[str, str]) -> bool:
    """Whether a port's error may stand for the reference's. `listed` is the suite's `errors`."""
    # Under `fails`, a null or a result object has no class to tell.
    if actual.classes[0] == FAILED:
        return True
    if required := next((listed[name] for name in expected.classes if name in listed), None):
        # Every error descends from Error, and naming that must not let a typo through.
        return required == actual.classes[0] or (required in actual.classes and not is_typo(actual))
    return not is_typo(actual) or "TypeError" in expected.classes


def is_typo(error: Raised) -> bool:
    return error.classes[0] in ("TypeError", "ReferenceError")
