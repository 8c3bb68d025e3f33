"""Why a statement is suspected. Logic reads the fields; `str()` gives the sentence for the report.

Each reason also knows which lines it may stand beside: `is_held_by`. triage/caption.py shows no other.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from crosshost.check.failure import Failure
from crosshost.suite.statement import Statement
from crosshost.triage.locate.contrast import contrast
from crosshost.values.stored import Json
from crosshost.values.trace import Raised


class ShownLines(NamedTuple):
    """The two lines that a finding shows."""

    # The lines that it blames, as `file:line`, and the text of the first.
    places: tuple[str, ...]
    code: str
    port: Statement | None
    python: Statement | None
    # Whether the Python statement ran in the shown case, and whether it is the one that the trace compares.
    python_ran: bool
    is_partner: bool
    # Whether an edit of the guilty line mends the case.
    is_mended: bool


def _mentions(code: str, name: str) -> bool:
    """`total` is in `total += 1`, but not in `subtotal` or `cart.total`."""
    return bool(re.search(rf"(?<![\w$#])(?<![\w$)\]?!]\.){re.escape(name)}(?![\w$])", code))


@dataclass(frozen=True)
class WrongVariable:
    name: str
    python: Json
    port: Json

    def __str__(self) -> str:
        return contrast(f"`{self.name}`", self.python, self.port)

    def is_held_by(self, lines: ShownLines) -> bool:
        # If an edit of this line mends the case, what was wrong before the line ran belongs to another fault.
        return _mentions(lines.code, self.name) and (not lines.is_mended or self._may_be_written_by(lines.port))

    def _may_be_written_by(self, statement: Statement | None) -> bool:
        if statement is None or statement.kind not in ("simple", "loop"):
            return False
        # `items.push(x)` assigns nothing, and changes `items`.
        return not statement.assigned or any(
            _mentions(self.name, target) or _mentions(target, self.name) for target in statement.assigned
        )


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

    def is_held_by(self, lines: ShownLines) -> bool:
        if lines.port is None or lines.port.kind != self.statement_kind:
            return False
        if self.statement_kind != "return":
            return lines.python_ran and lines.is_partner
        # A result is that of the paired function too.
        return lines.python is None or (lines.python_ran and lines.python.kind == "return")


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

    def is_held_by(self, lines: ShownLines) -> bool:
        # The mistake may be on an earlier line, as a `const` for a variable is.
        return self.place in lines.places


@dataclass(frozen=True)
class OtherError:
    """Both sides raise, and the classes differ."""

    # Where the port threw, as `file:line`.
    place: str
    python: str
    port: str

    @classmethod
    def of(cls, failure: Failure) -> "OtherError | None":
        raised, thrown = failure.mismatch.expected_error, failure.mismatch.actual_error
        if not (raised and thrown and "error" in failure.paths):
            return None
        return cls(thrown.stack.partition("\n")[0], raised.classes[0], thrown.classes[0])

    def __str__(self) -> str:
        return f"Python raises {self.python}, and this line throws {self.port}"

    def is_held_by(self, lines: ShownLines) -> bool:
        return self.place == lines.places[0] and lines.python is not None and self.python in lines.python.code


@dataclass(frozen=True)
class MissingStatement:
    """The edit that mends the case adds a statement."""

    def __str__(self) -> str:
        return "a statement is missing before this line"

    def is_held_by(self, lines: ShownLines) -> bool:
        return lines.is_mended


@dataclass(frozen=True)
class ActsAsIf:
    """An edit of this statement of the reference gives the port's wrong frame."""

    statement: Statement
    # What the edit does, such as "without `x += 1`".
    words: str

    def __str__(self) -> str:
        return f"the port acts as the reference would {self.words}"

    def is_held_by(self, lines: ShownLines) -> bool:
        return self.statement == lines.python


# What a trace can show.
Reason = WrongVariable | WrongOutcome | Thrown
# All that may be said beside a guilty line.
Remark = Reason | OtherError | MissingStatement | ActsAsIf


def is_stack_overflow(stack: str, error: Raised | None) -> bool:
    return "call stack" in stack or (error is not None and "call stack" in error.message)
