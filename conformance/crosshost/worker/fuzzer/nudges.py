"""Small changes to a call's arguments, in stored form. They need no hints: a value keeps the shape that it has."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from random import Random

from crosshost.suite.constants import Constants
from crosshost.values.codecs.arrays import NumericArray, shortest
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER
from crosshost.values.paths import Steps
from crosshost.values.simpler import parts, with_part
from crosshost.values.stored import Json, is_tag, restore, scalar_in, store
from crosshost.worker.fuzzer.own_constants import Boundary
from crosshost.worker.fuzzer.texts import AFFIXES

_LONGEST = 200
# Of the changes to a NumPy array, the share that change its rows and not its items.
_ROWS_SHARE = 0.3


def _kind(value: Json) -> object:
    if (scalar := scalar_in(value)) and isinstance(array := scalar[1], NumericArray):
        return array.dtype, len(array.shape or ())
    return next(iter(value)) if is_tag(value) else type(value)


def _stored_number(new: float, old: float) -> Json:
    """A larger integer would reach the port as a BigInt, which it has no reason to expect."""
    return old if type(new) is int and abs(new) > MAX_SAFE_INTEGER else store(new)


class Nudges:
    """Makes small changes to a call's arguments. Each method takes and gives `[args, kwargs]`."""

    def __init__(self, random: Random, constants: Constants):
        self._random, self._constants = random, constants

    def _places(self, arguments: Json) -> list[tuple[Steps, Json]]:
        return [(steps, part) for steps, part in parts(arguments) if len(steps) > 1]

    def changed(self, arguments: Json, other: Json) -> Json:
        """One part is changed, perhaps into a part of `other`, which is another call of the same function."""
        if not (places := self._places(arguments)):
            return arguments
        steps, part = self._random.choice(places)
        peers = [peer for at, peer in self._places(other) if at[:2] == steps[:2] and len(at) == len(steps)]
        if peers and self._random.random() < 0.15:
            return with_part(arguments, steps, self._random.choice(peers))
        return with_part(arguments, steps, self._near(part, [peer for peer in peers if type(peer) is type(part)]))

    def at_the_limit(self, arguments: Json) -> Json:
        """One integer becomes as large as a double holds exactly, while the rest stay what the function accepts."""
        places = [steps for steps, part in self._places(arguments) if type(part) is int]
        limit = self._random.choice((1, -1)) * (MAX_SAFE_INTEGER - self._random.choice((0, 0, 1, 2)))
        return with_part(arguments, self._random.choice(places), limit) if places else arguments

    def at_a_boundary(self, arguments: Json, parameters: Sequence[str], boundary: Boundary) -> Json:
        """One part gets the boundary's value or length, or the next one. A part that the boundary names comes first."""
        value, way = boundary.value, self._random.choice((0, 0, 0, 1, -1))
        named, others = list[tuple[Steps, Json]](), list[tuple[Steps, Json]]()
        for steps, part in self._places(arguments):
            if (moved := self._moved(part, value, way, by_length="len" in boundary.names)) is not None:
                by_position = steps[0] == 0 and int(steps[1]) < len(parameters)
                labels = (parameters[int(steps[1])], *steps[2:]) if by_position else steps[1:]
                label = next((label for label in reversed(labels) if type(label) is str), "")
                (named if label in boundary.names else others).append((steps, moved))
        return with_part(arguments, *self._random.choice(named or others)) if named or others else arguments

    def _moved(self, part: Json, value: float | str, way: int, *, by_length: bool) -> Json:
        """The value in the type of this part, `way` steps further. None if that type has no such value."""
        if isinstance(value, str):
            return value if type(part) is str else None
        if by_length and type(part) in (str, list):
            length, items = int(value) + way, part or "a" * (type(part) is str)
            return (items * length)[:length] if 0 <= length <= _LONGEST else None
        if type(part) in (int, float):
            return _stored_number(type(part)(value) + way, part)
        if (scalar := scalar_in(part)) and isinstance(scalar[1], Decimal):
            return scalar[0].store(Decimal(repr(value)) + way * Decimal("0.01") if way else Decimal(repr(value)))
        return None

    def related(self, arguments: Json) -> Json:
        """One part is made to depend on another: equal to it, one step from it, within it, or in another case."""
        random, places = self._random, self._places(arguments)
        if not places:
            return arguments
        steps, part = random.choice(places)
        others = [other for at, other in places if _kind(other) == _kind(part) and at[: len(steps)] != steps]
        if not others or type(part) is bool:
            return arguments
        other = random.choice(others)
        if type(part) is str and random.random() < 0.7:
            cut = random.randint(0, len(other))
            pieces = "".join(letter if letter.isalnum() else " " for letter in other).split() or [other]
            options = [other.swapcase(), other[:cut], other[cut:], other + part, part + other, pieces[0]]
            return with_part(arguments, steps, random.choice([*options, pieces[0], random.choice(pieces)]))
        return with_part(arguments, steps, other if random.random() < 0.5 else self._beside(other))

    def _beside(self, value: Json) -> Json:
        """The next value up or down."""
        way = self._random.choice((1, -1))
        if type(value) in (int, float):
            return _stored_number(value + way, value)
        if scalar := scalar_in(value):
            codec, known = scalar
            with suppress(ArithmeticError, TypeError):
                if isinstance(known, Decimal):
                    return codec.store(known + way * Decimal(1).scaleb(int(known.as_tuple().exponent)))
                if isinstance(known, date | timedelta):
                    units = ("days",) if type(known) is date else ("days", "hours", "milliseconds")
                    return codec.store(known + timedelta(**{self._random.choice(units): way}))
        return value

    def _near(self, value: Json, peers: Sequence[Json]) -> Json:
        if type(value) is bool:
            return not value
        if type(value) in (int, float):
            return self._number(value)
        if type(value) is str:
            return self._text(value, self._random.choice(peers or [value]))[:_LONGEST]
        if type(value) is list:
            return self._list(value, self._random.choice(peers or [value]))
        scalar = scalar_in(value)
        if scalar and isinstance(scalar[1], NumericArray):
            return scalar[0].store(self._array(scalar[1]))
        if scalar and isinstance(scalar[1], Decimal) and scalar[1].is_finite() and self._random.random() < 0.6:
            return scalar[0].store(Decimal(repr(self._number(float(scalar[1])))))
        if scalar and isinstance(scalar[1], date | datetime) and self._random.random() < 0.6:
            with suppress(OverflowError):
                return scalar[0].store(scalar[1] + timedelta(self._random.randint(-40, 40)))
        return self._beside(value)

    def _array(self, array: NumericArray) -> NumericArray:
        """Changes some items, or repeats, drops or shuffles rows. The dtype and the number of axes stay."""
        random = self._random
        if array.shape and array.shape[0] <= _LONGEST and random.random() < _ROWS_SHARE:
            rows = self._list(list(range(array.shape[0])), [])
            return array.along(0, rows) if rows or len(array.shape) == 1 else array
        for index in random.choices(range(len(array.items)), k=random.choice((1, 1, 3))) if array.items else ():
            item = shortest(array.items[index], array.dtype)
            with suppress(ValueError):
                array = array.with_item(index, restore(self._near(item, [])) if math.isfinite(item) else 0)
        return array

    def _number(self, value: float) -> Json:
        random = self._random
        # Without a hint, nothing says that the reference can bear a far larger number.
        reach = 1000 + 2 * abs(value)
        literal = random.choice([number for number in self._constants.numbers if abs(number) <= reach] or [0])
        options = [value + 1, value - 1, literal, literal + 1, literal - 1, 0, -value, value * 2, value / 2]
        options += [value + random.randint(-10, 10), random.randint(0, 12)]
        if type(value) is float:
            options += [math.floor(value) + 0.5, round(value + random.random(), 3)]
        with suppress(OverflowError):
            return _stored_number(type(value)(random.choice(options)), value)
        return value

    def _text(self, value: str, other: str) -> str:
        random = self._random
        start, end = sorted(random.randint(0, len(value)) for _ in range(2))
        piece = random.choice(random.choice((self._constants.words or AFFIXES, AFFIXES, "0123456789", other or "a")))
        return random.choice(
            (
                piece + value,
                random.choice(AFFIXES) + value,
                value + piece,
                value[:start] + piece + value[start:],
                value[:start] + piece + value[start + 1 :],
                value[:start] + value[start + 1 :],
                value[:start] + value[end:],
                value[:end] + value[start:],
                value[:start] + other[start:],
                value.swapcase(),
            )
        )

    def _list(self, items: list[Json], other: list[Json]) -> list[Json]:
        random = self._random
        at, pool = random.randint(0, len(items)), items + other
        longer = [*items[:at], random.choice(pool), *items[at:]] if pool and len(items) < _LONGEST else items
        return random.choice(
            (longer, longer, items[:at] + items[at + 1 :], items[:at], random.sample(items, len(items)))
        )
