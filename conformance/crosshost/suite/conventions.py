"""How the port spells what the reference has: its names, its keyword arguments and its types."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from inspect import Parameter
from typing import Any

from crosshost.errors import InputError
from crosshost.suite.ranges import Ranges
from crosshost.values.codecs.codec import Codec
from crosshost.values.stored import Json

# The forms of the types that JSON has too, the default first.
PLAIN_FORMS = {
    "None": ("null", "undefined"),
    "dict": ("object", "Map"),
    "NamedTuple": ("array", "object"),
    "Enum": ("value", "name"),
}
# A `random.Random` has no form unless `types` gives one.
GENERATOR_FORMS = {"Random": ("seed", "function")}
# The key of a constructor under `calls`.
CONSTRUCTOR = "__init__"


@dataclass(frozen=True)
class Conventions:
    names: str = "same"
    keywords: str = "options"
    # For a type's name, one of its codec's forms, or a converter as "FILE:NAME".
    types: Mapping[str, str] = field(default_factory=dict)
    # Exceptions to `names`.
    rename: Mapping[str, str] = field(default_factory=dict)
    # For the name of a type or a parameter, the least and the greatest value to draw, or a TextRange.
    ranges: Ranges = field(default_factory=dict)
    # How the port reports what Python raises: "throw", "null", or the names of a result object's fields.
    fails: Json = "throw"
    # The `port`, `keywords`, `fails` and `returns` of single functions. A further class's method is "Class.method".
    calls: Mapping[str, Mapping[str, Json]] = field(default_factory=dict)

    @property
    def routes(self) -> dict[str, str]:
        """The `port` of each entry of `calls` that has one."""
        return {key: shape["port"] for key, shape in self.calls.items() if "port" in shape}

    @property
    def change_values(self) -> bool:
        """Whether a value may look different in the port than it is stored."""
        return self.names != "same" or bool(self.types or self.rename)

    def port_name(self, name: str) -> str:
        return self.rename.get(name) or (camel_case(name) if self.names == "camelCase" else name)

    def form(self, codec: Codec[Any]) -> str | None:
        """A converter gets the type's text, whatever it makes of it."""
        form = self.types.get(codec.name, codec.default_form)
        return form if form is None or not is_converter(form) else "string" if "string" in codec.forms else "s"

    def converter_name(self, kind: type) -> str | None:
        """The key in `types` of the converter for this class, or for its nearest base."""
        return next((base.__name__ for base in kind.__mro__ if is_converter(self.types.get(base.__name__, ""))), None)


def is_converter(form: str) -> bool:
    return ":" in form


def placed_names(parameters: Collection[Parameter], keywords: str) -> list[str]:
    """The parameters that the port takes by position, in order. It takes the others in one object that follows them."""
    positional = [one for one in parameters if one.kind < one.VAR_POSITIONAL]
    if any(one.kind is one.VAR_POSITIONAL for one in parameters):
        return [one.name for one in positional]
    placed = {
        "positional": [one for one in parameters if one.kind is not one.VAR_KEYWORD],
        "options": positional,
        "defaults": [one for one in positional if one.default is one.empty],
        "all": [],
    }[keywords]
    return [one.name for one in placed]


def file_of(route: str) -> str:
    """The FILE of a FILE:NAME. Empty for the name of one of the port's exports."""
    return route.rpartition(":")[0]


def collision(port_names: Mapping[str, str]) -> str:
    """Words for the first two of Python's names that are one name in the port. Empty if all differ."""
    first: dict[str, str] = {}
    for name, port_name in port_names.items():
        if first.setdefault(port_name, name) != name:
            return f'"{first[port_name]}" and "{name}" both become "{port_name}" in the port'
    return ""


def distinct(port_names: dict[str, str], owner: str) -> dict[str, str]:
    """The same names, unless one would hide another."""
    if problem := collision(port_names):
        raise InputError(f"in {owner}, {problem}", hint="Give one of them another name in the port, under `rename`.")
    return port_names


def camel_case(name: str) -> str:
    """An operator's name is left as it is."""
    if name.startswith("__") and name.endswith("__"):
        return name
    return re.sub(r"(?<=[^_])_+([^_])", lambda found: found[1].upper(), name.rstrip("_") or name)
