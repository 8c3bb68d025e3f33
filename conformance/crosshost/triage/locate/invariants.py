"""Finding where a port goes wrong by its values alone, for a port that shares no names with its reference.

An invariant is a relation between a variable of the port and Python's values that holds in the agreeing cases.
For example, the port's `acc` takes the same values in turn as Python's `total`. In a failing case, the statement
that first gives `acc` another value breaks that invariant.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from crosshost.triage.locate.traced_run import TracedRun
from crosshost.triage.locate.tracer import TracedCase
from crosshost.values.stored import Json

# An invariant need only hold in this share of the agreeing cases, since a bug may be hidden in some of them.
_LEAST_SHARE = 0.75
# In fewer cases, it may hold by chance.
_FEWEST_CASES = 3
# Every variable is compared with every other, so only the first values of each are kept.
_LONGEST_SERIES = 200
# Statements that break an invariant after this many others have only been given wrong values.
_MOST_BREAKERS = 3

# A function, and a name in it.
Variable = tuple[str, str]


class _Value(NamedTuple):
    time: int
    # The statement that made it.
    number: int
    leaves: tuple[str, ...]


# The port's variable, the relation, and Python's variable. "among" with no variable means all of Python's values.
_Invariant = tuple[Variable, str, Variable | None]


def _leaves(value: Json) -> Iterator[str]:
    """Ports choose other containers and other names for fields, so only the plain values count."""
    if type(value) is dict and "#" not in value:
        yield from sorted(leaf for member in value.values() for leaf in _leaves(member))
    elif type(value) is list:
        yield from (leaf for item in value for leaf in _leaves(item))
    else:
        # A port's -0 arrives as 0.
        yield json.dumps(value + 0 if type(value) is float else value).removesuffix(".0")


def _series(run: TracedRun) -> dict[Variable, list[_Value]]:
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


def _violations(case: TracedCase) -> dict[_Invariant, _Value | None]:
    """For each invariant that might hold, the first value that breaks it."""
    python = {variable: [value.leaves for value in values] for variable, values in _series(case.python).items()}
    all_leaves = {leaf for values in python.values() for leaves in values for leaf in leaves}
    found: dict[_Invariant, _Value | None] = {}
    for variable, values in _series(case.port).items():
        found[variable, "among", None] = next((one for one in values if not all_leaves.issuperset(one.leaves)), None)
        for other, expected in python.items():
            known = set(expected)
            found[variable, "among", other] = next((one for one in values if one.leaves not in known), None)
            found[variable, "in step", other] = _first_out_of_step(values, expected)
    return found


def _first_out_of_step(values: Sequence[_Value], expected: Sequence[tuple[str, ...]]) -> _Value | None:
    """If the port's series ends too soon, its last value is the one."""
    for value, leaves in zip_longest(values, expected):
        if value is None:
            return values[-1]
        if value.leaves != leaves:
            return value
    return None


def _invariants(agreeing: Sequence[TracedCase]) -> set[_Invariant]:
    seen, held = Counter[_Invariant](), Counter[_Invariant]()
    for violations in map(_violations, agreeing):
        seen.update(violations.keys())
        held.update(invariant for invariant, value in violations.items() if value is None)
    return {one for one, count in held.items() if count >= max(_LEAST_SHARE * seen[one], _FEWEST_CASES)}


def first_to_break_invariants(failing: Sequence[TracedCase], agreeing: Sequence[TracedCase]) -> dict[int, float]:
    """Scores the statements that break an invariant: 1 for one that is the first to do so in every failing case."""
    invariants = _invariants(agreeing)
    shares: dict[int, float] = defaultdict(float)
    for violations in map(_violations, failing):
        numbers = dict.fromkeys(value.number for value in sorted(filter(None, map(violations.get, invariants))))
        for rank, number in enumerate(list(numbers)[:_MOST_BREAKERS], 1):
            shares[number] += 1 / rank / len(failing)
    return shares
