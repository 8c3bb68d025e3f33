"""Shortening a long case by whole blocks of commands, since each try runs thousands of steps.

The goal is to get far in few steps, so the cheap and the bold tries come first. Every try keeps the last command, at
which the case fails, and the order of the others. For example, [build, tick * 900, sell, tick * 900, fire] is tried as
[fire], as [build, tick, tick, fire], as [build, sell, fire], as [tick * 1800, fire], without each half, and so on.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace

from crosshost.suite.case import Case
from crosshost.values.stored import Json, dump

# Each try of a case's two ends is this many times as long as the one before, so together they cost less than the case.
_GROWTH = 4
# Only the commonest kinds of command are tried as blocks.
_KINDS = 3


def by_blocks(best: Callable[[], Case], verb: Callable[[Json], Hashable]) -> Iterator[Case]:
    """`best` gives the shortest failing case so far. It is read after each try, so no success starts this over."""
    yield from _ends(best)
    yield from _kinds(best, dump)
    yield from _kinds(best, verb)
    length = len(best().commands) // 2
    while length:
        yield from _without_blocks(best, length)
        length = min(length, len(best().commands)) // 2


def _ends(best: Callable[[], Case]) -> Iterator[Case]:
    """Many faults need only the last few steps, and perhaps the first few, which set things up."""
    case, kept = best(), 1
    while best() is case and kept * _GROWTH < len(case.commands):
        yield replace(case, commands=case.commands[-kept:])
        if best() is case:
            yield replace(case, commands=case.commands[:kept] + case.commands[-kept:])
        kept *= _GROWTH


def _kinds(best: Callable[[], Case], kind_of: Callable[[Json], Hashable]) -> Iterator[Case]:
    """Commands of one kind are a block too, wherever they stand. Each kind is left out, and kept alone."""
    case = best()
    kinds = {text: kind_of(command) for text, command in {dump(one): one for one in case.commands}.items()}
    counts = Counter(kinds[dump(command)] for command in case.commands[:-1])
    for kind, _ in counts.most_common(_KINDS):
        for is_kept in (False, True):
            *earlier, last = best().commands
            if kept := [command for command in earlier if (kinds[dump(command)] == kind) == is_kept]:
                yield replace(case, commands=[*kept, last])


def _without_blocks(best: Callable[[], Case], length: int) -> Iterator[Case]:
    start, needed = 0, b""
    while start < len((case := best()).commands) - 1:
        end = min(start + length, len(case.commands) - 1)
        # Leaving out either of two equal neighbours gives the same case.
        if (block := dump(case.commands[start:end])) != needed:
            yield replace(case, commands=case.commands[:start] + case.commands[end:])
        if best() is case:
            start, needed = end, block
