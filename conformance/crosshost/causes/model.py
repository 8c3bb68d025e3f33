"""What an entry of the catalogue is made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Behaviour = Callable[..., Any]


@dataclass(frozen=True)
class Thrown:
    """What a behaviour returns in order to raise."""

    error: Exception


@dataclass(frozen=True, eq=False)
class Way:
    """One way to port an operation wrongly.

    `behaviours` says what the port computes, for each shape of Python that rewrite.py knows. A behaviour gets the
    operands (a method's object first) and changes none. It doesn't apply if the first is no instance of `on`,
    if it returns NotImplemented, or if it raises.
    """

    port: str
    on: type | tuple[type, ...]
    behaviours: Mapping[str, Behaviour]
    # Where the pitfall's own fix doesn't serve.
    fix: str = ""


@dataclass(frozen=True, eq=False)
class Pitfall:
    """A fix is a sentence, and then any lines of TypeScript that it speaks of."""

    id: str
    why: str
    fix: str
    ways: tuple[Way, ...]
    is_slip: bool = False
