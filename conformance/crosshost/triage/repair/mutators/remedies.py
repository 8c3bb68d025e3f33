"""The catalogue's rewrites of the port, as a source of edits. A new one belongs with its cause, in causes/."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from crosshost import causes
from crosshost.causes import model, shapes
from crosshost.triage.repair.mutators.shapes import Shape

Rewrite = Callable[[Shape, Node], Iterator[str]]


class Remedy(NamedTuple):
    """One rewrite with its cause. The last three fields are described in `causes.model.Rewrite`."""

    id: str
    why: str
    rewrite: Rewrite
    may_hide: bool
    sign: re.Pattern[str] | None
    kinds: tuple[str, ...]


def _remedy(pitfall: model.Pitfall, rewrite: model.Rewrite) -> Remedy:
    def replacements(_: Shape, node: Node) -> Iterator[str]:
        return rewrite.replacements(shapes.shape_of(node), node)

    return Remedy(pitfall.id, pitfall.why, replacements, rewrite.may_hide, rewrite.sign, rewrite.kinds)


REMEDIES = [_remedy(pitfall, rewrite) for pitfall in causes.CATALOGUE for rewrite in pitfall.rewrites]
