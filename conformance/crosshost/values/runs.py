"""Finds what repeats in a case's commands, so that a long case can be written in a few words.

The stretches, spelt out in order, are exactly the commands. For example, [a, t, t, t, t, t, f, t, t, t, t, t, f, t, t,
t, t, t, f] is `a` once, and then three times the cycle of five `t` and one `f`.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from crosshost.values.stored import Json, dump

# Fewer equal commands than this are easier to read one by one.
_SHORTEST_RUN = 5
# A cycle of more runs than this is no easier to read than its commands.
_LONGEST_CYCLE = 6
# A cycle must come round this often, and span this many steps, to be more than chance.
_FEWEST_ROUNDS = 3
_FEWEST_STEPS = 10


class Run(NamedTuple):
    command: Json
    length: int


class Stretch(NamedTuple):
    """One run, or a cycle of several that comes round a number of times."""

    runs: tuple[Run, ...]
    rounds: int = 1

    @property
    def steps(self) -> int:
        return self.rounds * sum(run.length for run in self.runs)


def stretches(commands: Sequence[Json]) -> list[Stretch]:
    runs, keys = list[Run](), list[tuple[bytes, int]]()
    # Commands are compared as text, since Python takes 1, 1.0 and True for equal.
    for text, group in groupby(commands, key=dump):
        equal = list(group)
        for run in [Run(equal[0], len(equal))] if len(equal) >= _SHORTEST_RUN else [Run(one, 1) for one in equal]:
            runs.append(run)
            keys.append((text, run.length))
    found, at = [], 0
    while at < len(runs):
        cycles = (
            Stretch(tuple(runs[at : at + period]), rounds)
            for period in range(2, _LONGEST_CYCLE + 1)
            if (rounds := _rounds(keys, at, period)) >= _FEWEST_ROUNDS
        )
        found.append(next((cycle for cycle in cycles if cycle.steps >= _FEWEST_STEPS), Stretch((runs[at],))))
        at += len(found[-1].runs) * found[-1].rounds
    return found


def _rounds(keys: Sequence[tuple[bytes, int]], start: int, period: int) -> int:
    end = start + period
    while end < len(keys) and keys[end] == keys[end - period]:
        end += 1
    return (end - start) // period
