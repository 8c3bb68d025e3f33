"""A mutator is one source of edits: a name, and a function that is called for each node of a statement.

The function yields code to put in the node's place, or a whole `Edit` for a change elsewhere. It needn't be right:
every edit is run on the cases, and reason.py decides which may be offered. mutators/number.py is a short example.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from tree_sitter import Node

from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.reason import has_reason
from crosshost.triage.repair.site import Site

Mutate = Callable[[Node, Site], Iterator[str | Edit]]


class Stage(Enum):
    """At which statements a mutator runs. candidates.py has the order."""

    # At every statement that ran. For mutators that give an edit or two, and mostly none.
    EVERYWHERE = auto()
    # At the suspects and the statements near them. For mutators that give many edits.
    NEARBY = auto()
    # At the constants, tables and defaults that those statements read.
    DEFINITIONS = auto()
    # Once for each file.
    FILES = auto()
    # At the places where a statement may be missing.
    GAPS = auto()


@dataclass(frozen=True)
class Mutator:
    name: str
    mutate: Mutate
    stages: tuple[Stage, ...]
    # Whether its edits only write in JavaScript what the code already says in Python.
    respells: bool

    def edits(self, site: Site) -> Iterator[Edit]:
        for node in site.nodes:
            for made in self.mutate(node, site):
                for edit in site.replacing(node, made) if isinstance(made, str) else [made]:
                    yield replace(edit, mutator=self.name, has_reason=has_reason(edit, site, respells=self.respells))


def mutator(*stages: Stage, respells: bool = False) -> Callable[[Mutate], Mutator]:
    """Makes a function a mutator of the same name."""
    return lambda mutate: Mutator(mutate.__name__, mutate, stages, respells)
