"""A statement of either side, and what a traced run notes of it. Both sides' rewriters make these."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

StatementKind = Literal["entry", "simple", "return", "raise", "jump", "test", "loop"]

# An event is [statement, what, value]. START and END come with the values of the statement's `variables`.
# READ comes with [index in `paths`, value], and OUTCOME with what was tested or returned.
# STEP has a step's number in the place of a statement, and comes before the step's first event.
START, END, READ, OUTCOME, STEP = range(5)
# A trace holds this many events of a case. js/node/probe.ts has the number too.
MAX_EVENTS = 6000
# A rewritten port may make this many turns of all its loops in one step.
MAX_TURNS = 1_000_000


class Statement(NamedTuple):
    file: str
    line: int
    # The nearest function that has a name, as `plain_name` gives it.
    function: str
    kind: StatementKind
    # Its text, without any body.
    code: str
    # The variables that it mentions, and the deeper values such as `items[i].price` that it reads, as they are written.
    variables: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    # Those of the variables that it assigns.
    assigned: tuple[str, ...] = ()
    # How many tests and loops of its function it lies in.
    depth: int = 0


@lru_cache(4096)
def plain_name(text: str) -> str:
    """The same for `self._unit_price["a"]` and `this.#unitPrice.get('a')`."""
    text = re.sub(r"\.(?:get|charAt|at)\(([^(),]*)\)", r"[\1]", re.sub(r"[\s#?!]", "", text))
    text = re.sub(r"""\[["'](\w+)["']\]""", r".\1", re.sub(r"^this\b|(?<=\[)this\b", "self", text))
    return text.replace("_", "").lower() or text
