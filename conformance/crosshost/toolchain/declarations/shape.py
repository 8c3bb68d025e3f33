"""A declared type, or the type of a declared value."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

# "named" is a type whose declaration isn't read: a primitive, a global such as Date, or a library's.
# An enum is the union of its values, and a module is an object of its exports.
Kind = Literal["unknown", "named", "literal", "union", "array", "tuple", "object", "function", "class"]
_SCHEMA_LIBRARY = re.compile(r"(npm:)?(zod|@zod/mini|valibot|@valibot/valibot|arktype|yup)(/.*)?")


class Parameter(NamedTuple):
    # Empty if the parameter is taken apart, as in `{ limit }`.
    name: str
    shape: "Shape"
    is_rest: bool = False
    is_optional: bool = False


@dataclass(frozen=True, eq=False)
class Shape:
    kind: Kind
    name: str = ""
    # A union's options, an array's item, a tuple's items, a named type's arguments, or a class's base.
    parts: Sequence["Shape"] = ()
    # A literal's.
    value: object = None
    # The package that a named type is imported from.
    package: str = ""
    # The file that declares a class.
    file: Path | None = None
    # The comment above a function or a member.
    comment: str = ""
    # For an interface, an alias or a class: where it is declared. Two types with one origin are the same type.
    origin: tuple[Path, str] | None = None
    # The fields that a class's constructor assigns. Plain JavaScript declares them nowhere else.
    assigned: Sequence[str] = ()
    # These are read on demand, since types may refer to each other.
    read_members: Callable[[], Mapping[str, "Shape"]] = dict
    read_parameters: Callable[[], Sequence[Parameter] | None] = lambda: None
    read_result: Callable[[], "Shape | None"] = lambda: None
    read_returned: Callable[[], "Shape | None"] = lambda: None

    @cached_property
    def members(self) -> Mapping[str, "Shape"]:
        """The public ones, inherited and static ones too. A getter has the shape of what it returns."""
        return self.read_members()

    @cached_property
    def parameters(self) -> Sequence[Parameter] | None:
        """Of a function, or of a class's constructor. None if they aren't known."""
        return self.read_parameters()

    @cached_property
    def result(self) -> "Shape":
        """What a function returns, or the promise that it returns resolves to."""
        result = self.read_result() or UNKNOWN
        return result.parts[0] if result.name in ("Promise", "PromiseLike") and result.parts else result

    @cached_property
    def returned(self) -> "Shape":
        """The declared result or, if there is none, what the function's `return` statements show of it."""
        return self.read_returned() or UNKNOWN if self.result.kind == "unknown" else self.result

    @property
    def gives_value(self) -> bool:
        """Whether a function has a declared result, or a `return` with a value."""
        return self.result.kind != "unknown" or self.read_returned() is not None

    @property
    def is_nothing(self) -> bool:
        return self.kind == "named" and self.name in ("null", "undefined", "void", "never")

    @property
    def is_schema(self) -> bool:
        """Whether it is a value that a library of Standard Schemas made."""
        return self.kind == "named" and _SCHEMA_LIBRARY.fullmatch(self.package) is not None

    @property
    def options(self) -> Sequence["Shape"]:
        return self.parts if self.kind == "union" else [self]

    @property
    def is_error(self) -> bool:
        """Whether it is a class that descends from Error."""
        bases = self.parts if self.kind == "class" else ()
        return any(base.is_error or (base.kind == "named" and base.name.endswith("Error")) for base in bases)

    def member(self, name: str) -> "Shape | None":
        """Of a union, that of the options which have it."""
        found = [option.members[name] for option in self.options if name in option.members]
        return union(found) if found else None


UNKNOWN = Shape("unknown")
UNDEFINED = Shape("named", "undefined")


def union(shapes: Sequence[Shape]) -> Shape:
    if len(shapes) == 1:
        return shapes[0]
    return Shape("union", parts=[option for shape in shapes for option in shape.options])


def optional(shape: Shape) -> Shape:
    return shape if shape.kind == "unknown" else union([shape, UNDEFINED])
