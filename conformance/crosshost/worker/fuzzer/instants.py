"""Draws a case's `now` and its waits, around the hours and the durations that the source and the case hold.

Every wait is a whole number of eighths of a second. Those add up exactly in Python's float seconds, so a correct port,
which counts milliseconds, meets an expiry at the same step.
"""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from random import Random

from crosshost.values.simpler import parts
from crosshost.values.stored import Json, scalar_in
from crosshost.worker.surroundings.signs import Signs

_TICK = 0.125
_LONGEST_WAIT = 400 * 86_400
# A bare number in the source is mostly seconds, but may be any of the other units.
_UNITS = (1, 1, 1, 1, 60, 3600, 86_400, 0.001)
_FIRST_DAY, _DAYS = datetime(2024, 1, 1, tzinfo=UTC), 3 * 365


class Instants:
    def __init__(self, signs: Signs):
        self._numbers: list[float] = []
        self._durations: list[float] = []
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse(signs.source)):
                for value in _constant(node):
                    self._durations += [value.total_seconds()] if isinstance(value, timedelta) else []
                    self._numbers += [] if isinstance(value, timedelta) else [value]
        spaces = [vars(module) for module in signs.modules]
        self._durations += [one.total_seconds() for space in spaces for one in space.values() if type(one) is timedelta]
        self._numbers = [number for number in dict.fromkeys(self._numbers) if 0 < number <= _LONGEST_WAIT]
        self._hours = [0, *(int(number) for number in self._numbers if number <= 24)]
        self._minutes = [0, 0, 0, *(int(number) for number in self._numbers if 1 < number < 60)]

    def now(self, random: Random) -> datetime:
        day = _FIRST_DAY + timedelta(days=random.randrange(_DAYS))
        if random.random() < 0.2:
            day = day.replace(day=1, month=random.choice((1, 3, day.month))) - timedelta(days=random.randrange(2))
        if random.random() < 0.3:
            return day + timedelta(seconds=random.randrange(86_400))
        hours, minutes = random.choice(self._hours), random.choice((0, random.choice(self._minutes)))
        return day + timedelta(hours=hours, minutes=minutes, seconds=random.choice((0, 0, -1, 1)))

    def wait(self, random: Random, inputs: Sequence[Json], elapsed: float) -> float:
        """`inputs` are the case's spec and its latest commands, which may give a duration, as `ttl=60` does."""
        given = [seconds for seconds in _seconds_in(list(inputs)) if 0 < seconds <= _LONGEST_WAIT]
        in_source = [random.choice(self._numbers) * random.choice(_UNITS)] if self._numbers else [1]
        pools = [pool for pool in (self._durations, self._durations, given, given, in_source) if pool]
        seconds = random.choice(random.choice(pools))
        # An expiry may count from the start of the case as well as from the last call.
        if seconds > elapsed and random.random() < 0.5:
            seconds -= elapsed
        seconds = random.choice(
            (seconds, seconds, seconds, seconds - _TICK, seconds + _TICK, seconds * random.random())
        )
        seconds = min(max(round(seconds / _TICK), 1) * _TICK, _LONGEST_WAIT)
        return int(seconds) if seconds == int(seconds) else seconds


def _seconds_in(inputs: Json) -> Iterator[float]:
    for _, part in parts(inputs):
        if type(part) in (int, float):
            yield part
        elif (scalar := scalar_in(part)) and isinstance(scalar[1], timedelta):
            yield scalar[1].total_seconds()


def _constant(node: ast.AST) -> list[float | timedelta]:
    """The value of `90`, `30 * 60` or `timedelta(minutes=30)`, if the node is of such a kind."""
    match node:
        case ast.Constant(int(number) | float(number)):
            return [number]
        case ast.BinOp(left, ast.Mult(), right):
            return [one * other for one in _constant(left) for other in _constant(right) if type(other) is int]
        case ast.Call(ast.Name("timedelta") | ast.Attribute(_, "timedelta"), [], keywords):
            with suppress(TypeError, IndexError, OverflowError):
                return [timedelta(**{str(one.arg): _constant(one.value)[0] for one in keywords})]  # type: ignore[arg-type]
    return []
