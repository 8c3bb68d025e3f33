"""Where a port that shares no names with its reference goes wrong, told by values alone.

In cases that agree, a variable of the port is often seen to follow one of Python's. In a failing case, it stops.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from crosshost.triage.locate.lockstep import Run
from crosshost.values.stored import Json

# A habit counts if it holds in this share of the agreeing cases, since a bug may be hidden in some of them.
_SHARE, _FEWEST_CASES = 0.75, 3
_LONGEST_SERIES, _FIRST_STRAYS = 200, 3

Variable = tuple[str, str]


class _Value(NamedTuple):
    time: int
    # The statement that made it.
    number: int
    leaves: tuple[str, ...]


# The port's variable, how it follows, and whom. "among" with no variable means all of Python's values.
_Habit = tuple[Variable, str, Variable | None]


def _leaves(value: Json) -> Iterator[str]:
    """Ports choose other containers and other names for fields, so only the plain values count."""
    if type(value) is dict and "#" not in value:
        yield from sorted(leaf for member in value.values() for leaf in _leaves(member))
    elif type(value) is list:
        yield from (leaf for item in value for leaf in _leaves(item))
    else:
        # A port's -0 arrives as 0.
        yield json.dumps(value + 0 if type(value) is float else value).removesuffix(".0")


def _series(run: Run) -> dict[Variable, list[_Value]]:
    """The values that each variable had, in turn. A function's results count as a variable."""
    found: dict[Variable, list[_Value]] = {}
    for name, changes in run.changes.items():
        for change in changes[:_LONGEST_SERIES]:
            value = _Value(change.time, change.number, tuple(_leaves(change.value)))
            found.setdefault((change.function, name), []).append(value)
    for number, visits in run.visits.items():
        for visit in visits[:_LONGEST_SERIES] if run.statements[number].kind == "return" else ():
            if visit.outcome:
                value = _Value(visit.outcome[1], number, tuple(_leaves(visit.outcome[0])))
                found.setdefault((run.statements[number].function, "return"), []).append(value)
    return {
        variable: [next(same) for _, same in groupby(sorted(values), lambda value: value.leaves)]
        for variable, values in found.items()
    }


def _breaches(python: Run, port: Run) -> dict[_Habit, _Value | None]:
    """For each habit that might hold, the first value that breaks it."""
    theirs = {variable: [value.leaves for value in values] for variable, values in _series(python).items()}
    pool = {leaf for values in theirs.values() for leaves in values for leaf in leaves}
    breaches: dict[_Habit, _Value | None] = {}
    for variable, values in _series(port).items():
        breaches[variable, "among", None] = _first(values, lambda value: not pool.issuperset(value.leaves))
        for other, expected in theirs.items():
            known = set(expected)
            breaches[variable, "among", other] = next((one for one in values if one.leaves not in known), None)
            astray = (one for at, one in enumerate(values) if [one.leaves] != expected[at : at + 1])
            breaches[variable, "in step", other] = next(astray, values[-1] if len(values) < len(expected) else None)
    return breaches


def _first(values: Sequence[_Value], test: Callable[[_Value], bool]) -> _Value | None:
    return next(filter(test, values), None)


def stray_shares(failing: Sequence[tuple[Run, Run]], agreeing: Sequence[tuple[Run, Run]]) -> dict[int, float]:
    """For the port's statements that break a habit in failing runs: 1 for one that is always the first to do so."""
    seen, held = Counter[_Habit](), Counter[_Habit]()
    for python, port in agreeing:
        breaches = _breaches(python, port)
        seen.update(breaches.keys())
        held.update(habit for habit, breach in breaches.items() if breach is None)
    habits = {habit for habit, count in held.items() if count >= max(_SHARE * seen[habit], _FEWEST_CASES)}
    shares: dict[int, float] = defaultdict(float)
    for python, port in failing:
        breaches = _breaches(python, port)
        numbers = dict.fromkeys(one.number for one in sorted(filter(None, map(breaches.get, habits))))
        for rank, number in enumerate(list(numbers)[:_FIRST_STRAYS], 1):
            shares[number] += 1 / rank / len(failing)
    return shares
