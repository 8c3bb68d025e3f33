"""The catalogue's rewrites of the port, as a source of edits. A new one belongs with its cause, in causes/."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from crosshost.causes import CATALOGUE
from crosshost.causes.shapes import Shape

Rewrite = Callable[[Shape, Node], Iterator[str]]


class Remedy(NamedTuple):
    """One rewrite with its cause. The last four fields are described in `causes.model.Rewrite`."""

    id: str
    why: str
    rewrite: Rewrite
    may_hide: bool
    sign: re.Pattern[str] | None
    kinds: tuple[str, ...]
    suits: Callable[[str], bool] | None = None


REMEDIES = [
    Remedy(pitfall.id, pitfall.why, rewrite.replacements, rewrite.may_hide, rewrite.sign, rewrite.kinds, rewrite.suits)
    for pitfall in CATALOGUE
    for rewrite in pitfall.rewrites
]


def remedies_within_functions(frame: str) -> list[Remedy]:
    """Those that are worth trying where the reference gave this frame."""
    return [remedy for remedy in REMEDIES if not remedy.sign and (not remedy.suits or remedy.suits(frame))]
