"""The reference's signatures, as `init` holds them against the port's declarations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

# The keys of a class's constructor and of its attributes, beside its methods' names.
CONSTRUCTOR, STATE = "__init__", "self"
# The kind of a value whose hint says nothing.
UNHINTED = "Any"


class Step(NamedTuple):
    """From a value to one of its fields or, with no name, to its items."""

    name: str = ""
    # The field's name in the port, if `names` has no say in it.
    alias: str | None = None


@dataclass(frozen=True)
class Use:
    """One place at which a hint names a type, such as the field `note` of the parameter `price`."""

    # None for the result.
    parameter: str | None
    path: tuple[Step, ...]
    # The type's key under `types`, or else the name of its class.
    kind: str
    # The name of an enum's or a record's class.
    class_name: str = ""
    # An enum's names and values.
    choices: tuple[tuple[str, object], ...] = ()
    # Whether the port could get it as a plain object.
    is_record: bool = False
    # Whether it is a class of the reference's own with no public attribute, so that there is nothing to compare.
    holds_no_data: bool = False
    # A record's public `ClassVar`s, which no frame shows.
    class_variables: tuple[str, ...] = ()


@dataclass(frozen=True)
class Signature:
    parameters: tuple[str, ...]
    uses: tuple[Use, ...]
    # The names that its own `raise` statements give.
    raises: tuple[str, ...] = ()
    # How many of the parameters have no default.
    required: int = 0
    # What the source shows: a `raise` in it or in a function that it calls, and what its `return` statements give.
    may_raise: bool = False
    gives_value: bool = False
    gives_self: bool = False
    may_return_none: bool = False


@dataclass(frozen=True)
class Outline:
    signatures: Mapping[str, Signature]
    # The exception classes that the reference's modules define or import, but for Python's own.
    errors: tuple[str, ...]
    # A module's public pydantic models, or the class itself if it is one.
    models: tuple[str, ...] = ()

    @property
    def attributes(self) -> list[str]:
        """Of a class: the public attributes and properties."""
        uses = self.signatures[STATE].uses if STATE in self.signatures else ()
        return list(dict.fromkeys(use.path[0].name for use in uses))
