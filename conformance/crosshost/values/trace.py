"""What a host made of one case."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from crosshost.limits import MAX_COMMANDS
from crosshost.values.paths import Steps
from crosshost.values.stored import load

DIGEST_WIDTH = len("0123abcd ")
ALL_FRAMES = MAX_COMMANDS + 1

FaultKind = Literal["crash", "timeout", "flaky"]

# What a host "raises" in a step that it did not run to its end. js/core/confinement.ts has the names too.
# The port lacks the function, so neither side calls it.
NO_TWIN = "CrosshostNoTwin"
# The port exports no class for an object that the step must build. The error's message is the class's name.
NO_CLASS = "CrosshostNoClass"
# The call tried something that the suite doesn't allow. The second of the error's classes is what `allow` lacks.
REFUSED = "CrosshostRefused"
# The case takes a clock, a stub or a named object, which a host in another language is not given.
UNSUPPORTED = "CrosshostUnsupported"
# The frame of any such step.
UNRUN_FRAME = '{"error":true,"state":null}'

# What js/core/failures.ts throws where, under `fails`, the port returns a failure. The message is what it returned.
FAILED = "CrosshostFailed"


class Raised(NamedTuple):
    """An exception as an outcome. `classes` is its class and ancestors; the rest comes with a whole frame."""

    classes: tuple[str, ...]
    message: str = ""
    stack: str = ""

    @property
    def is_unrun(self) -> bool:
        return self.classes[0] in (NO_TWIN, NO_CLASS, REFUSED, UNSUPPORTED)

    def __str__(self) -> str:
        """It follows the word "raised"."""
        if self.classes[0] == FAILED:
            return "nothing, but returned a failure" + (f": {self.message}" if self.message else "")
        return self.classes[0] + (f": {self.message}" if self.message else "")


@dataclass(frozen=True)
class Fault:
    """Why a case didn't get to its end."""

    kind: FaultKind
    step: int | None
    message: str
    path: str | None = None
    stack: str = ""
    # For a flaky one: how the case failed the first time.
    first_kind: FaultKind | None = None


@dataclass(slots=True)
class Trace:
    digests: str
    raised: dict[int, Raised] = field(default_factory=dict)
    # The canonical texts of the last frames, as many as were asked for.
    frames: list[str] = field(default_factory=list)
    fault: Fault | None = None
    output: str = ""
    # What rewritten code noted as it ran.
    probe: Any = None
    # By step, the errors of the properties or getters that raised while the frame was taken, each by its name.
    getter_errors: dict[int, dict[str, Raised]] = field(default_factory=dict)
    # By step and path, the texts that are compared only where both sides have them: see worker/calls/details.py.
    details: dict[int, dict[Steps, str]] = field(default_factory=dict)

    @property
    def length(self) -> int:
        """The number of frames: one more than the commands that ran."""
        return (len(self.digests) + 1) // DIGEST_WIDTH

    @property
    def exercised(self) -> bool:
        """Whether some command ran without raising."""
        return len(self.raised) < self.length - 1

    def left_unrun(self, step: int) -> bool:
        """Such a step is neither a divergence nor agreement. It goes unchecked, and the report says so."""
        return step in self.raised and self.raised[step].is_unrun

    def digest(self, step: int) -> str:
        return self.digests[step * DIGEST_WIDTH : (step + 1) * DIGEST_WIDTH - 1]

    def frame(self, step: int) -> str | None:
        index = step - (self.length - len(self.frames))
        return self.frames[index] if 0 <= index < len(self.frames) else None

    def until(self, step: int) -> "Trace":
        """The trace of the case that ends at this step. It must hold all its frames."""
        return Trace(
            self.digests[: (step + 1) * DIGEST_WIDTH - 1],
            {at: error for at, error in self.raised.items() if at <= step},
            self.frames[: step + 1],
            getter_errors={at: errors for at, errors in self.getter_errors.items() if at <= step},
            details={at: texts for at, texts in self.details.items() if at <= step},
        )

    def last_step(self) -> "Trace":
        """A trace of its last step alone, as step 0."""
        last = self.length - 1
        return Trace(
            self.digest(last),
            {0: self.raised[last]} if last in self.raised else {},
            self.frames[-1:],
            self.fault,
            getter_errors={0: self.getter_errors[last]} if last in self.getter_errors else {},
            details={0: self.details[last]} if last in self.details else {},
        )


def details_in(listed: Any) -> dict[int, dict[Steps, str]]:
    """From a list of steps, paths and texts. Raises TypeError or ValueError if it is something else."""
    details: dict[int, dict[Steps, str]] = {}
    for step, steps, text in listed:
        load(text)
        details.setdefault(int(step), {})[tuple(steps)] = text
    return details
