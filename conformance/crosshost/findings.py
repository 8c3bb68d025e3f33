"""The Report: what a run checked and found. Every output draws this one value.

The JSON report has these fields under camelCase names, so they are public and stay for good.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from crosshost.errors import Exit
from crosshost.suite.branch import Coverage
from crosshost.suite.model import REFERENCE
from crosshost.values.stored import Json

Kind = Literal["divergence", "stale", "crash", "timeout", "flaky", "page", "unused-known"]
Status = Literal["agree", "differ", "incomplete"]
# Written or captured cases, drawn ones with everyday values, and the other drawn ones. Findings come in this order.
InputKind = Literal["tests", "ordinary", "extreme"]
FunctionStatus = Literal["agrees", "differs", "known", "no-twin", "never-reached", "unproven"]


@dataclass(frozen=True)
class Cause:
    id: str
    confirmed: bool
    at: tuple[str, ...] = ()
    why: str = ""
    fix: str = ""


@dataclass(frozen=True)
class Convention:
    """A way in which the port is written otherwise, and the key of the config under which the sides then agree."""

    id: str
    key: str
    # The names and values of the key's table, as TOML. A key that takes one value has the name "".
    settings: tuple[tuple[str, ...], ...]
    # The fields that it is about.
    fields: tuple[str, ...] = ()
    # The suite, or the pattern suite, that takes the key.
    suite: str = ""


@dataclass(frozen=True)
class Excerpt:
    """Some lines of source around the place `at`, which is `file:line`. The first is line number `start`."""

    at: str
    start: int
    lines: tuple[str, ...]
    # Whether it is the paired function, which is shown where no statement pairs with the guilty line.
    is_function: bool = False

    @property
    def code(self) -> str:
        index = int(self.at.rpartition(":")[2]) - self.start
        return self.lines[index].strip() if 0 <= index < len(self.lines) else ""


@dataclass(frozen=True)
class Blame:
    """The port's lines that are likeliest to be at fault, as `file:line`. It is confirmed if it has a patch."""

    at: tuple[str, ...]
    confirmed: bool
    patch: str | None = None
    # Where the two sides first part.
    why: str = ""
    port: Excerpt | None = None
    reference: Excerpt | None = None
    # Where no edit explains the failures: the port's function in which they go wrong, as `file:line`.
    function: str | None = None


@dataclass(frozen=True)
class ShortCase:
    """A smaller case with the same fault. It fails at its last command."""

    spec: Json
    commands: tuple[Json, ...]
    reproduce: str


@dataclass(frozen=True)
class PathValues:
    """Both values at a differing path, as canonical text cut to a readable length. None means missing."""

    path: str
    expected: str | None
    actual: str | None


@dataclass(frozen=True)
class Timeline:
    """Each host's frames, from step `start` up to the finding's step."""

    start: int
    frames: Mapping[str, tuple[Json, ...]]


@dataclass(frozen=True)
class Finding:
    suite: str
    case: str | None
    hosts: tuple[str, ...]
    kind: Kind
    message: str
    step: int | None = None
    paths: tuple[str, ...] = ()
    expected: Json = None
    actual: Json = None
    spec: Json = field(default_factory=dict)
    commands: tuple[Json, ...] = ()
    count: int = 1
    cause: Cause | None = None
    differences: tuple[PathValues, ...] = ()
    # An exception's class and message, and then its places, a line each.
    expected_error: str | None = None
    actual_error: str | None = None
    stack: str = ""
    output: str = ""
    earlier_case: str | None = None
    next_step: str = ""
    reproduce: str = ""
    timeline: Timeline | None = None
    screenshot: str | None = None
    # The reason, on a finding that a known difference excuses.
    known: str | None = None
    blame: Blame | None = None
    shrunk: ShortCase | None = None
    # The names of the cases that `count` counts, up to a limit.
    cases: tuple[str, ...] = ()
    # Other suites that have this fault too, since they share the code.
    also_in: tuple[str, ...] = ()
    # The functions whose calls show this fault, each as SUITE.NAME.
    functions: tuple[str, ...] = ()
    inputs: InputKind | None = None
    convention: Convention | None = None
    # Whether an earlier step of the case differs too, as another finding tells.
    follows: bool = False

    @property
    def suites(self) -> tuple[str, ...]:
        return self.suite, *self.also_in


@dataclass(frozen=True)
class Gap:
    """Something that was asked for and not checked. Any gap makes a run incomplete."""

    suite: str | None
    host: str | None
    message: str


@dataclass(frozen=True)
class Caveat:
    """A doubt about the cases that ran, such as that none raised a listed error.

    Other cases may lift it, so it holds of a suite only if it holds of each shard. Then it becomes a note or,
    if it `fails`, a gap.
    """

    suite: str
    message: str
    host: str | None = None
    fails: bool = False
    # Caveats of one topic are one doubt, which each shard may word in its own way.
    topic: str = ""
    # Whether it holds however the cases fared, so that no finding or other gap can be the reason for it.
    certain: bool = False
    # Whether it makes the agreement of every call worthless, as rules that ignore every value do.
    voids: bool = False
    # Whether it is about an entry of the suite's table, so that any member of a pattern suite may lift it.
    of_table: bool = False


@dataclass(frozen=True)
class HostSummary:
    name: str
    version: str
    steps: int
    # Steps that were also played through the page's controls.
    clicked: int = 0
    # Steps that were also run through the page's `step`.
    page_steps: int = 0


@dataclass(frozen=True)
class RuleSummary:
    path: str
    matched: bool
    largest: Mapping[str, float]


@dataclass(frozen=True)
class KnownSummary:
    reason: str
    count: int
    # Whether all its hosts ran, so that a count of 0 over all cases means that it is gone.
    watched: bool


@dataclass(frozen=True)
class CallSummary:
    """How often the reference ran one function or method, how often it raised, and how the calls fared."""

    name: str
    calls: int
    raised: int
    # Calls that returned alike on every host, and calls that raised alike.
    agreed: int = 0
    both_raised: int = 0
    differed: int = 0
    # By a known difference.
    excused: int = 0
    # Calls that were not compared, since another step of their case had differed or had not run.
    hidden: int = 0
    # Calls that some host didn't run, or that could not be judged.
    unchecked: int = 0
    has_twin: bool = True

    @property
    def standing(self) -> tuple[FunctionStatus, str]:
        """The one place that gives a function its status, with the reason where that doesn't speak for itself."""
        if self.differed:
            return "differs", ""
        if not self.has_twin:
            return "no-twin", ""
        if self.unchecked:
            return "unproven", "not every call was compared on every host"
        if self.excused:
            return "known", "" if self.agreed else "every result is excused"
        if self.agreed:
            return "agrees", ""
        if self.both_raised:
            return "unproven", "every call that was compared raised"
        if self.hidden:
            return "never-reached", "every call follows a step that differs or did not run"
        return "never-reached", "no case calls it"


@dataclass(frozen=True)
class SuiteCoverage:
    """None stands for a side that was not measured."""

    reference: Coverage | None = None
    port: Coverage | None = None


@dataclass(frozen=True)
class Explored:
    states: int
    transitions: int
    complete: bool


@dataclass(frozen=True)
class Mutant:
    cause: str
    at: str
    change: str = ""
    # For a missed one, a case that would catch it.
    spec: Json = None
    commands: tuple[Json, ...] | None = None


@dataclass(frozen=True)
class Mutants:
    caught: int
    missed: tuple[Mutant, ...] = ()
    no_difference: tuple[Mutant, ...] = ()
    unreached: tuple[Mutant, ...] = ()
    untried: tuple[Mutant, ...] = ()


@dataclass(frozen=True)
class SuiteSummary:
    name: str
    cases: int
    steps: int
    both_raised: int
    hosts: tuple[HostSummary, ...]
    # Whether the reference got through at least one step without raising.
    exercised: bool = True
    rules: tuple[RuleSummary, ...] = ()
    known: tuple[KnownSummary, ...] = ()
    explored: Explored | None = None
    mutants: Mutants | None = None
    notes: tuple[str, ...] = ()
    functions: tuple[CallSummary, ...] = ()
    coverage: SuiteCoverage = SuiteCoverage()
    # The pattern suite that it is a member of, if any.
    family: str = ""


@dataclass(frozen=True)
class Shard:
    index: int
    count: int
    # So that shards of different runs are never merged: a digest of the settings, and one of each file that was read.
    fingerprint: str = ""
    files: Mapping[str, str] = field(default_factory=dict)

    def has(self, ordinal: int) -> bool:
        return ordinal % self.count == self.index - 1


@dataclass(frozen=True)
class Report:
    suites: tuple[SuiteSummary, ...] = ()
    findings: tuple[Finding, ...] = ()
    known: tuple[Finding, ...] = ()
    gaps: tuple[Gap, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    shard: Shard | None = None
    seed: int | None = None
    # By pattern suite, the Python modules that have no twin and are not skipped.
    unpaired: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The names that `verify --only` narrowed the run to.
    only: tuple[str, ...] = ()

    @classmethod
    def join(cls, parts: Iterable["Report"]) -> "Report":
        parts = list(parts)
        return cls(
            suites=tuple(suite for part in parts for suite in part.suites),
            findings=tuple(finding for part in parts for finding in part.findings),
            known=tuple(finding for part in parts for finding in part.known),
            gaps=tuple(gap for part in parts for gap in part.gaps),
            caveats=tuple(caveat for part in parts for caveat in part.caveats),
            seed=next((part.seed for part in parts if part.seed is not None), None),
        )

    @property
    def status(self) -> Status:
        """The one place that gives a verdict."""
        if self.findings or any(suite.mutants and suite.mutants.missed for suite in self.suites):
            return "differ"
        return "incomplete" if self.gaps or not any(suite.cases for suite in self.suites) else "agree"

    @property
    def reference_ran(self) -> bool:
        return not self.suites or any(host.name == REFERENCE for suite in self.suites for host in suite.hosts)

    @property
    def exit(self) -> Exit:
        return {"agree": Exit.AGREE, "differ": Exit.FINDING, "incomplete": Exit.INCOMPLETE}[self.status]

    def verdict(self, suite: SuiteSummary, host: str) -> str:
        """How one host fared on one suite: a kind of finding, "incomplete", "known" or "agree"."""
        for finding in self.findings:
            if suite.name in finding.suites and host in finding.hosts:
                return finding.kind
        if host not in (finding.name for finding in suite.hosts):
            return ""
        if any(gap.suite in (suite.name, None) and gap.host in (host, None) for gap in self.gaps):
            return "incomplete"
        # Where the reference gave no trace, nothing was held against it.
        if any(
            finding.suite == suite.name and finding.hosts == (REFERENCE,) and finding.kind != "stale"
            for finding in self.findings
        ):
            return "incomplete"
        return (
            "known" if any(finding.suite == suite.name and host in finding.hosts for finding in self.known) else "agree"
        )
