"""What an entry of the catalogue is made of."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from crosshost.causes.shapes import Node, Shape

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
class Rewrite:
    """One way to mend a cause in the port."""

    # Gives the code that might stand in a node's place. $name is a function of js/helpers/python-like.ts.
    replacements: Callable[[Shape, Node], Iterator[str]]
    # Whether the new code also swallows a wrong index or a missing value that comes from another line.
    may_hide: bool = False
    # For a setting, which stands outside all functions: what the expected frame must show for it to be tried.
    sign: re.Pattern[str] | None = None
    # The kinds of value that it is about, with "?" for one that no trace shows. On others it helps only by accident.
    kinds: tuple[str, ...] = ()
    # For a rewrite that fits much sound code: whether the expected frame makes it worth trying.
    suits: Callable[[str], bool] | None = None


@dataclass(frozen=True, eq=False)
class Pitfall:
    """A cause, with the two means of confirming it.

    It is confirmed if one of its `ways` makes the reference act as the port does, or if one of its `rewrites` makes
    the port act as the reference does.
    """

    id: str
    why: str
    # The advice when there is no patch: a sentence, and then any lines of TypeScript that it speaks of.
    fix: str = ""
    ways: tuple[Way, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    # Whether only `mutate` tries its ways. They fit too many ports by chance to confirm anything.
    is_slip: bool = False
