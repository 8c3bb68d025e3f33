"""Random numbers and texts. They depend on the seed alone, and favour the values at which two languages part."""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, TypeVar

from crosshost.suite.constants import Constants
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER

T = TypeVar("T")

# A range this narrow is mostly a choice among alternatives.
_NARROW = 16
# Faults hide at equal values (a tie, a key that was put before), which independent draws seldom give.
_REUSED_SHARE = 0.12
_RECENT_VALUES = 6
# In this share of cases all values are everyday ones, so that a reference which refuses odd input is still reached.
_MILD_SHARE = 0.3
_EXTREME_SHARE = 0.2
# Where integer types overflow, and where JavaScript changes how it writes a number.
_POWERS = (*(2**n for n in (7, 8, 15, 16, 24, 31, 31, 32, 32, 53, 63, 64)), *(10**n for n in (1, 2, 3, 6, 9, 15, 21)))
# Ties and near ties in rounding, the same switches of notation, and the ends of the range.
_FLOATS = (0.0, 0.1, 0.3, 0.5, 1.005, 2.675, 0.49999999999999994, 1e-5, 1e-7, 1e16, 1e21, 5e-324, math.inf, math.nan)
_MILD_ALPHABETS = ("ab", "abcABC", "0123456789", "01-+._e ", "aB1 ,.-_", "ab \t\n")
_ALPHABETS = (
    *_MILD_ALPHABETS,
    "a$&\\/\"'<*[(%",
    "aZ\xe9\xdf\u0130\u0301\u0663\u4e2d",
    "a\uff5e\U0001f600\U00010400",
    "a \x00\x1c\x85\xa0\r\u2028\ufeff",
)
# Words that mean something to JavaScript: inherited keys, and texts that turn into numbers.
_WORDS = ("__proto__", "constructor", "toString", "length", "null", "NaN", "true", "10", "9", "-0", "1e3", "0x10", "$&")


class Primitives:
    """The choices of one case. Each case weighs alternatives in its own way, so some are missing and others pile up."""

    def __init__(self, random: Random, constants: Constants, *, safe_integers: bool, extremes: bool):
        """`safe_integers` bounds what a strategy leaves unbounded.

        With `extremes`, some cases hold values far beyond ordinary ones, where a hint sets no bounds.
        """
        self.random = random
        # A drawer may narrow these to one function's.
        self.constants = constants
        # Whether a function's parameter or field takes naive datetimes, and whether aware ones may have an offset.
        self.is_naive: Callable[[str, str], bool] = lambda function, name: False
        self.offsets = True
        self._limit = MAX_SAFE_INTEGER if safe_integers else 2**70
        self._weights: dict[tuple[int, int], list[float]] = {}
        self._mild = random.random() < _MILD_SHARE
        self._extreme = extremes and random.random() < _EXTREME_SHARE
        self._earlier: dict[type, list[Any]] = {int: [], float: [], str: []}
        # The choices behind the value being drawn, and those left to repeat of the value before it.
        self._made: list[Any] = []
        self._to_repeat: list[Any] = []

    @property
    def numbers(self) -> Sequence[float]:
        return self.constants.numbers

    def wants_extreme(self) -> bool:
        return self._extreme and self.random.random() < 0.5

    def begin(self, *, again: bool) -> None:
        """Starts a new value. With `again`, its choices repeat those of the last one wherever they fit."""
        self._to_repeat, self._made = self._made[::-1] if again else [], []

    def start_over(self) -> None:
        """After a value was rejected: drops this case's leanings, which may be what rules every value out."""
        self._to_repeat, self._made, self._mild = [], [], False
        self._weights.clear()

    def choice(self, kind: type[T], fits: Callable[[T], bool], fresh: Callable[[], T]) -> T:
        """The choice to repeat, or now and then a recent value, or else a fresh one."""
        value: T
        earlier = self._earlier.get(kind)
        if not (self._to_repeat and type(value := self._to_repeat.pop()) is kind and fits(value)):
            reuse = earlier and self.random.random() < _REUSED_SHARE
            if not (earlier and reuse and fits(value := self.random.choice(earlier[-_RECENT_VALUES:]))):
                value = fresh()
        if earlier is not None:
            earlier.append(value)
        self._made.append(value)
        return value

    def boolean(self, chance: float = 0.5) -> bool:
        return self.choice(bool, lambda true: chance > 0 if true else chance < 1, lambda: self.random.random() < chance)

    def integer(self, least: int | None, most: int | None, centre: int = 0) -> int:
        low = min(-self._limit, most or 0) if least is None else least
        high = max(self._limit, low) if most is None else most
        return self.choice(int, lambda value: low <= value <= high, lambda: self._fresh_integer(low, high, centre))

    def _fresh_integer(self, low: int, high: int, centre: int) -> int:
        random = self.random
        if high - low < _NARROW:
            if (low, high) not in self._weights:
                bias = random.choice((0, 1, 4))
                self._weights[low, high] = [random.random() ** bias + 0.002 for _ in range(low, high + 1)]
            return random.choices(range(low, high + 1), self._weights[low, high])[0]
        centre = min(max(centre, low), high)
        sign = 1 if centre == low else -1 if centre == high else random.choice((1, -1))
        # From the most everyday to the least: small, beside a literal, at a bound, beside a power, of any size.
        roll = random.random() * (0.5 if self._mild else 1)
        if roll < 0.28:
            value = centre + sign * random.randrange(11)
        elif roll < 0.4:
            value = centre + sign * random.randrange(130)
        elif roll < 0.5:
            value = sign * int(random.choice(self.numbers or (0,))) + random.choice((0, 0, 1, -1))
        elif roll < 0.58:
            value = random.choice((low, low, low + 1, high - 1, high, high))
        elif roll < 0.68:
            value = sign * random.choice(_POWERS) + random.choice((0, 1, -1))
        elif roll < 0.88:
            value = centre + sign * random.getrandbits(random.randint(1, (high - low).bit_length()))
        else:
            value = random.randint(low, high)
        return value if low <= value <= high else random.randint(low, high)

    def floating(self, low: float, high: float, *, nan: bool, smallest: float = 0) -> float:
        """`smallest` is the least size of a number other than 0."""

        def fits(value: float) -> bool:
            if math.isnan(value):
                return nan
            return _signed(low) <= _signed(value) <= _signed(high) and not 0 < abs(value) < smallest

        tries = (self._fresh_float(low, high) for _ in range(20))
        return self.choice(float, fits, lambda: next(filter(fits, tries), low))

    def _fresh_float(self, low: float, high: float) -> float:
        random = self.random
        # Halves and quarters, decimals, literals, any in range; then the awkward ones, bounds, powers, any size.
        roll, sign = random.random() * (0.65 if self._mild else 1), random.choice((1.0, -1.0))
        if roll < 0.25:
            return sign * random.randrange(21) / random.choice((1, 2, 2, 4, 8))
        if roll < 0.42:
            return sign * random.randrange(10 ** random.randint(1, 5)) / random.choice((10, 100, 1000))
        if roll < 0.48:
            return sign * float(random.choice(self.numbers or (1,)))
        if roll < 0.65:
            return random.uniform(low, high) if high - low < 1e300 else random.uniform(-100, 100)
        if roll < 0.75:
            return sign * random.choice(_FLOATS)
        if roll < 0.8:
            return random.choice((low, high, math.nextafter(low, high), math.nextafter(high, low)))
        if roll < 0.86:
            return float(sign * random.choice(_POWERS) + random.choice((0, 0.5, 1, -1)))
        return sign * math.ldexp(random.random(), random.randint(-70, 70) if roll < 0.97 else random.randint(-999, 999))

    def text(self, code_points: Sequence[int], shortest: int, longest: int) -> str:
        def fits(text: str) -> bool:
            return shortest <= len(text) <= longest and all(ord(character) in code_points for character in text)

        def fresh() -> str:
            random, words = self.random, self.constants.words
            if random.random() < 0.15 and fits(word := random.choice(random.choice((words or _WORDS, _WORDS)))):
                return word
            if not len(code_points):
                return ""
            chosen = random.choice(_MILD_ALPHABETS if self._mild else _ALPHABETS)
            alphabet = [character for character in chosen if ord(character) in code_points]
            if len(alphabet) < 2 or random.random() < 0.2:
                reach = min(len(code_points), random.choice((128, 128, 1024, len(code_points))))
                alphabet = [chr(code_points[random.randrange(reach)]) for _ in range(8)]
            length = random.randint(shortest, min(longest, shortest + random.choice((2, 4, 4, 8, 8, 40))))
            return "".join(random.choices(alphabet, k=length))

        return self.choice(str, fits, fresh)


def _signed(number: float) -> tuple[float, float]:
    """Orders -0.0 before 0.0."""
    return number, math.copysign(1, number)
