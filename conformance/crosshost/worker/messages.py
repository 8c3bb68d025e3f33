"""Every request that the harness makes of the reference's process, with the type of its replies.

Both processes import this file, and the harness imports no other of worker/. handlers.py answers each request.
Running cases is not here: that request is JSON, and the same for every host.
"""

import pickle
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from crosshost.suite.branch import Survey
from crosshost.suite.case import Case
from crosshost.suite.constants import Constants
from crosshost.suite.interface import Interface
from crosshost.suite.model import Reference
from crosshost.suite.outline import Outline
from crosshost.suite.statement import Statement
from crosshost.values.stored import Json

Reply = TypeVar("Reply", covariant=True)
# How a process runs the reference: as it is, rewritten so that a Trial can switch its operations,
# rewritten to note the branches or the statements that it runs, or with the sum() of the Pythons on the other side of
# 3.12.
Variant = Literal["plain", "switchable", "branches", "statements", "other sum"]

# This many generated cases owe nothing to the written ones, so `record` can tell from them that a hint changed.
UNAIDED_CASES = 3


def to_line(message: object) -> bytes:
    return b64encode(pickle.dumps(message))


def from_line(line: bytes) -> Any:
    return pickle.loads(b64decode(line))


@dataclass(frozen=True)
class Refusal:
    """Ends the replies with an error in the user's code or input."""

    message: str
    hint: str
    file: Path | None
    line: int | None


@dataclass(frozen=True)
class OwnError:
    """Ends the replies with a failure of crosshost's own."""

    summary: str
    traceback: str


class Done:
    """Ends the replies."""


class Request(Generic[Reply]):
    """Its type argument is the type of each of its replies."""


@dataclass(frozen=True)
class Load(Request[Interface]):
    """Imports a suite's reference, before any other request for that suite."""

    reference: Reference
    pythonpath: Sequence[Path]
    variant: Variant


@dataclass(frozen=True)
class ListSecrets(Request[dict[str, str]]):
    """Importing the reference may have added to the environment, as `load_dotenv` does."""


@dataclass(frozen=True)
class ReadOutline(Request[Outline]):
    """Calls nothing."""


class BadCommand(NamedTuple):
    case: int
    command: int
    problem: str
    hint: str


@dataclass(frozen=True)
class CheckCases(Request[BadCommand]):
    """Finds the commands that the reference can't be given at all: in these cases, or else in the written ones."""

    cases: Sequence[Case] | None = None


@dataclass(frozen=True)
class Parameters:
    """What is needed to read a log as calls. All are empty for a machine."""

    # The constructor's parameters, then those of them that have no default, and those that take a random generator.
    of_constructor: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    generators: tuple[str, ...] = ()
    # The functions or methods that can be called with one positional argument.
    take_one_argument: tuple[str, ...] = ()


@dataclass(frozen=True)
class ListParameters(Request[Parameters]):
    """Calls nothing."""


@dataclass(frozen=True)
class CaptureJob:
    """What a pytest process is to watch, and where it leaves an Outcome and a Captured for each suite."""

    references: dict[str, Reference]
    result_file: Path


@dataclass
class Captured(Request[tuple[int, int]]):
    """What the tests did with one suite.

    As a request, it replays the cases that have checkpoints. A reply is the index of a case whose object was changed
    from outside, and the number of its commands that came before that.
    """

    # Each is named after the test that began it, so several may have one name.
    cases: list[Case] = field(default_factory=list)
    # By the index of a case: the further tests that used its object, or the fixture that made it.
    sharers: dict[int, list[str]] = field(default_factory=dict)
    # By the index of a case: the `steps` and the `checkpoints` of its object's Life.
    checkpoints: dict[int, tuple[list[str], dict[int, int]]] = field(default_factory=dict)
    repeats: int = 0
    # For each reason that a call could not be kept, the tests that made such calls.
    dropped: dict[str, list[str]] = field(default_factory=dict)


class DrawnCase(NamedTuple):
    spec: Json
    commands: list[Json]
    # False for a case that is still being drawn, and whose last command is about to run.
    finished: bool = True
    # Whether every command was chosen from a list, not drawn from a strategy.
    listed: bool = True


@dataclass(frozen=True)
class DrawCases(Request[DrawnCase]):
    """Draws the cases that `record` keeps. Each depends on the seed and its number alone."""

    seed: int
    numbers: range
    steps: int
    # Whether to reply before each step too, so that a hang can be placed.
    careful: bool = False


@dataclass(frozen=True)
class Fuzz(Request[DrawnCase]):
    """Draws one round of `fuzz`. The worker remembers the earlier rounds."""

    seed: int
    numbers: range
    steps: int
    # The number and the step of each case of the last round that failed.
    failed: Sequence[tuple[int, int]]
    # Commands that hung or killed a host.
    fatal: Sequence[Json]
    journal: Path
    # The number and the step of each case of the last round that reached new code, on either side.
    promising: Sequence[tuple[int, int]] = ()
    port_constants: Constants | None = None


@dataclass(frozen=True)
class ListBranches(Request[Survey]):
    """Lists the branches that the suite's cases could take, given the keys of those that they took."""

    reached: frozenset[str]


@dataclass(frozen=True)
class ListStatements(Request[list[Statement]]):
    """Lists the statements of the modules loaded so far. A trace's events name them by their index."""


@dataclass(frozen=True)
class Unexplorable:
    reason: str


@dataclass(frozen=True)
class ListSpecs(Request[list[Json] | Unexplorable]):
    """The patches that specs() lists."""


# In place of a transition's target: the reference crashed, or the state is one too many.
CRASHED = -1
BEYOND_LIMIT = -2


@dataclass(frozen=True)
class Transitions:
    """The transitions of the next state, as pairs of a command and a target. States are numbered as they are found."""

    targets: list[tuple[Json, int]]


@dataclass(frozen=True)
class HiddenState:
    """These commands lead to another state than the transitions say, so the snapshot leaves something out."""

    commands: list[Json]


@dataclass(frozen=True)
class Expand(Request[Transitions | HiddenState | Unexplorable]):
    """Searches the reference's states, breadth first."""

    patch: Json
    depth: int | None
    max_states: int
    journal: Path


@dataclass(frozen=True)
class FindShortcuts(Request[list[Json]]):
    """Finds shorter lists of commands that reach one of the case's states, and go on as the case does."""

    case: Case
    max_steps: int
    journal: Path


@dataclass(frozen=True)
class AreOffered(Request[bool]):
    """Whether each case keeps to the type hints, or to what commands() lists."""

    cases: Sequence[Case]


@dataclass(frozen=True)
class FindExtremes(Request[tuple[str, Json, Json]]):
    """The parameters to which the commands give extreme values, each with the two ends of an ordinary range."""

    commands: Sequence[Json]


@dataclass(frozen=True)
class Translate(Request[Case]):
    """Gives each case as the port gets it. What can't be translated says why, and crashes the port."""

    cases: Sequence[Case]


@dataclass(frozen=True)
class TestCall(Request[bool]):
    """Whether a known difference's `when` holds of a command."""

    predicate: str
    command: Json


class SiteInfo(NamedTuple):
    """A place in the reference whose operation can be switched."""

    key: str
    shape: str
    line: int
    code: str
    python_only: bool


@dataclass(frozen=True)
class TrialRun:
    """One case's run. Switches are given by name."""

    answer: Json
    fired: dict[str, int]
    passed: dict[str, set[int]]
    seconds: float
    new_files: dict[str, list[SiteInfo]]


@dataclass(frozen=True)
class TrialEnd:
    reached: set[str]
    applied: set[str]
    new_files: dict[str, list[SiteInfo]]
    # Whether it left the last cases out because of `most_turns`.
    has_worked_enough: bool


@dataclass(frozen=True)
class Trial(Request[TrialRun | TrialEnd]):
    """Runs cases with some switches on, up to the first that hangs."""

    cases: Sequence[Case]
    on: Sequence[str]
    # All switches but these are watched for whether they would change a value; none is, if this is None.
    unwatched: Sequence[str] | None
    # How many passes of a site are watched; all, if this is None.
    passes: int | None
    keep: int
    cpu_seconds: float
    # The files whose sites the harness knows already.
    known_files: Sequence[str]
    # Text to import in place of some of the reference's files. It has no sites.
    overlay: Mapping[str, bytes]
    # For each case, how many of its first commands get no frame, and may come from a checkpoint. Its answer is then
    # that of a case with only the other commands.
    leads: Sequence[int]
    # Taking a checkpoint runs a whole case, so it has a limit of its own.
    checkpoint_seconds: float
    # No further case is begun once the reference's loops have made this many turns, if it is given.
    most_turns: int | None
