"""Why a statement is suspected. Logic reads the fields; `str()` gives the sentence for the report."""

from dataclasses import dataclass

from crosshost.triage.locate.contrast import contrast
from crosshost.values.stored import Json
from crosshost.values.trace import Raised


@dataclass(frozen=True)
class WrongVariable:
    name: str
    python: Json
    port: Json

    def __str__(self) -> str:
        return contrast(f"`{self.name}`", self.python, self.port)


@dataclass(frozen=True)
class WrongOutcome:
    """A condition, a loop's test or a returned value differs."""

    statement_kind: str
    python: Json
    port: Json

    def __str__(self) -> str:
        if self.statement_kind != "loop":
            subject = "the condition" if self.statement_kind == "test" else "the result"
            return contrast(subject, self.python, self.port, holes=True)
        if self.python:
            return "the loop goes on in Python, and ends here"
        return "the loop ends in Python, and goes on here"


@dataclass(frozen=True)
class Thrown:
    # As `file:line`.
    place: str
    error: Raised
    # Whether no earlier value can explain the error, as with a misspelt name.
    is_own_fault: bool

    @classmethod
    def parse(cls, place: str, error: Raised) -> "Thrown":
        """Reads what the engine tells only in the text of its error."""
        return cls(place, error, error.classes[0] == "ReferenceError" or "Assignment to constant" in error.message)

    def __str__(self) -> str:
        return f"{self.place} throws {self.error}"


Reason = WrongVariable | WrongOutcome | Thrown


def is_stack_overflow(stack: str, error: Raised | None) -> bool:
    return "call stack" in stack or (error is not None and "call stack" in error.message)
