"""The catalogue's rewrites of the port, as a source of edits. A new one belongs with its cause, in causes/."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from crosshost.causes import CATALOGUE
from crosshost.causes.shapes import Shape

Rewrite = Callable[[Shape, Node], Iterator[str]]


class Remedy(NamedTuple):
    """One rewrite with its cause. The last three fields are described in `causes.model.Rewrite`."""

    id: str
    why: str
    rewrite: Rewrite
    may_hide: bool
    sign: re.Pattern[str] | None
    kinds: tuple[str, ...]


REMEDIES = [
    Remedy(pitfall.id, pitfall.why, rewrite.replacements, rewrite.may_hide, rewrite.sign, rewrite.kinds)
    for pitfall in CATALOGUE
    for rewrite in pitfall.rewrites
]
