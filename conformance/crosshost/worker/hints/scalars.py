"""Hints of values that have no parts."""

import math
import sys
from collections.abc import Sequence, Set
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from enum import Enum, Flag
from numbers import Integral
from pathlib import PurePath
from typing import Any

from crosshost.suite.conventions import Conventions
from crosshost.suite.ranges import ASCII, Ranges, TextRange
from crosshost.values.bounds import Bounds
from crosshost.values.codecs.codec import Codec, within
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER
from crosshost.values.numpy_values import is_numpy
from crosshost.values.stored import Json, store
from crosshost.worker.fuzzer.patterns import hinted_pattern, range_pattern
from crosshost.worker.fuzzer.texts import from_source
from crosshost.worker.hints.drawing import Drawing, as_typed, from_typed, numpy_or_itself
from crosshost.worker.hints.hint import Hint, Misfit, NoValue, expect

_ORDINARY_INTEGER = 1000
_ORDINARY_FLOAT = 1e6
_FROM_SOURCE_SHARE = 0.3
_OFFSET_SHARE = 0.5
_OFFSET_HOURS = (-11, -8, -5, -3.5, -1, 1, 2, 5.5, 5.75, 9, 14)
# Under a regular expression, the share of texts that are drawn as any other is, and kept if they match.
_UNGUIDED_SHARE = 0.4
_RANGE_ATTEMPTS = 200
# Of extreme integers, how many are at the very limit of what a double holds exactly.
_SHARE_AT_THE_LIMIT = 0.6


class _CodePoints(Sequence[int]):
    """All code points but the surrogates."""

    def __len__(self) -> int:
        return sys.maxunicode + 1 - 0x800

    def __getitem__(self, index: Any) -> Any:
        return index if index < 0xD800 else index + 0x800

    def __contains__(self, code: Any) -> bool:
        return not 0xD800 <= code < 0xE000


class Ranged(Hint):
    """A type whose values the suite's `ranges` can narrow, by the name of the type or of a parameter."""

    def __init__(self, type_name: str, ranges: Ranges):
        super().__init__()
        self.type_name, self.ranges = type_name, ranges

    def bounds_for(self, drawing: Drawing, name: str) -> Bounds:
        for key in (f"{drawing.function}.{name}", name, self.type_name) if self.ranges else ():
            if (ends := self.ranges.get(key)) and not isinstance(ends, TextRange):
                try:
                    low, high = map(self.read, ends)
                except Misfit as misfit:
                    raise NoValue(f'has a range under "{key}" in which {misfit}') from None
                ge, le = self.bounds.ge, self.bounds.le
                return replace(
                    self.bounds, ge=low if ge is None else max(ge, low), le=high if le is None else min(le, high)
                )
        return self.bounds

    def admits(self, value: Any, drawing: Drawing, name: str) -> bool:
        return self.bounds_for(drawing, name).admit(value)

    def is_unbounded(self) -> bool:
        return self.bounds.low is None or self.bounds.high is None


class Integer(Ranged):
    def read(self, value: Any) -> Any:
        if not isinstance(value, int):
            expect(isinstance(value := numpy_or_itself(value), Integral), value, "int")
        return value

    def holds(self, value: Any) -> bool:
        return type(value) is int

    def fresh(self, drawing: Drawing, name: str) -> Json:
        bounds, random = self.bounds_for(drawing, name), drawing.random
        low = None if bounds.low is None else math.ceil(bounds.low)
        high = None if bounds.high is None else math.floor(bounds.high)
        if low is None and high is None and drawing.wants_extreme() and random.random() < _SHARE_AT_THE_LIMIT:
            value = random.choice((1, -1)) * (MAX_SAFE_INTEGER - random.choice((0, 0, 1, 2)))
        elif (low is not None and high is not None) or drawing.wants_extreme():
            value = drawing.primitives.integer(low, high)
        elif drawing.numbers and random.random() < 0.25:
            value = int(random.choice(drawing.numbers)) + random.choice((0, 0, 1, -1))
        else:
            size = random.randrange(random.choice((4, 13, 13, 130, _ORDINARY_INTEGER)))
            value = within(drawing, low, high, -size if random.random() < 0.15 else size, _ORDINARY_INTEGER)
        return store(value - value % bounds.multiple_of if type(bounds.multiple_of) is int else value)

    def extreme(self, value: Any) -> tuple[Json, Json] | None:
        beyond = self.is_unbounded() and abs(value) > _ORDINARY_INTEGER
        return (-_ORDINARY_INTEGER, _ORDINARY_INTEGER) if beyond else None


class Real(Ranged):
    @property
    def can_be_a_key(self) -> bool:
        return False

    def read(self, value: Any) -> Any:
        if not isinstance(value, float) and type(value) is not int:
            expect(is_numpy(type(value := numpy_or_itself(value))) and not value.shape, value, "float")
        return value

    def holds(self, value: Any) -> bool:
        return type(value) is float

    def fresh(self, drawing: Drawing, name: str) -> Json:
        bounds, any_size = self.bounds_for(drawing, name), drawing.wants_extreme()
        reach = (sys.float_info.max if bounds.allow_inf_nan is False else math.inf) if any_size else _ORDINARY_FLOAT
        low = min(-reach, (bounds.high or 0) - reach) if bounds.low is None else bounds.low
        high = max(reach, low + reach if low > 0 else 0) if bounds.high is None else bounds.high
        nan = math.isinf(low) and math.isinf(high)
        value = drawing.primitives.floating(float(low), float(high), nan=nan, smallest=0 if any_size else 1e-6)
        if bounds.multiple_of and math.isfinite(value):
            value -= value % bounds.multiple_of
        return store(value)

    def extreme(self, value: Any) -> tuple[Json, Json] | None:
        beyond = self.is_unbounded() and not abs(value) <= _ORDINARY_FLOAT
        return (-int(_ORDINARY_FLOAT), int(_ORDINARY_FLOAT)) if beyond else None


def _text_range(ranges: Ranges, drawing: Drawing, name: str) -> TextRange | None:
    keys = (f"{drawing.function}.{name}", name, "str") if ranges else ()
    return next((found for key in keys if isinstance(found := ranges.get(key), TextRange)), None)


class Text(Hint):
    def __init__(self, ranges: Ranges):
        super().__init__()
        self.ranges = ranges

    def read(self, value: Any) -> Any:
        expect(isinstance(value, str), value, "str")
        return value

    def holds(self, value: Any) -> bool:
        return type(value) is str

    def fresh(self, drawing: Drawing, name: str) -> Json:
        if not (text_range := _text_range(self.ranges, drawing, name)):
            return self._any(drawing, _CodePoints())
        is_ascii = text_range.source == ASCII
        for _ in range(_RANGE_ATTEMPTS):
            if is_ascii or drawing.random.random() < _UNGUIDED_SHARE:
                text = self._any(drawing, range(128) if is_ascii else _CodePoints())
            else:
                text = self._matching(text_range, drawing)
            if text is not None and self.admits(text, drawing, name):
                return text
        message = f'no text could be drawn that is within the range "{text_range.source}" and fits its type hint'
        raise text_range.error(message, f'Loosen the range, or give "{name or "the parameter"}" one of its own.')

    def _matching(self, text_range: TextRange, drawing: Drawing) -> str | None:
        try:
            return range_pattern(text_range.source).draw(drawing.random, self.bounds)
        except ValueError as error:
            raise text_range.error(f"no text can be drawn from this range: {error}", "Simplify it.") from None

    def _any(self, drawing: Drawing, code_points: Sequence[int]) -> str | None:
        if self.bounds.pattern is not None:
            return hinted_pattern(self.bounds.pattern).draw(drawing.random, self.bounds)
        if drawing.random.random() < _FROM_SOURCE_SHARE:
            nearby = [value for _, value in drawing.in_this_call.values if type(value) is str]
            if (text := from_source(drawing.primitives, nearby)) is not None:
                return text
        longest = sys.maxsize if self.bounds.max_length is None else self.bounds.max_length
        return drawing.primitives.text(code_points, self.bounds.min_length or 0, longest)

    def admits(self, value: Any, drawing: Drawing, name: str) -> bool:
        pattern, text_range = self.bounds.pattern, _text_range(self.ranges, drawing, name)
        if text_range and not text_range.admits(str(value)):
            return False
        return self.bounds.admit(value) and (pattern is None or hinted_pattern(pattern).matches(str(value)))

    def extreme(self, value: Any) -> tuple[Json, ...] | None:
        return None if value.isascii() or self.bounds.pattern is not None else (ASCII,)


class OneOf(Hint):
    """A Literal, an enum, bool or None."""

    def __init__(self, options: Sequence[Any], enum: type[Enum] | None = None):
        super().__init__()
        self._options, self._enum = options, enum
        self._by_text: dict[str, Any] = {}

    def read(self, value: Any) -> Any:
        if type(value) is not str:
            return self._find(value)
        if value not in self._by_text:
            if (found := self._find(value)) not in self._options:
                return found
            self._by_text[value] = found
        return self._by_text[value]

    def _find(self, value: Any) -> Any:
        for option in self._options:
            plain = option.value if isinstance(option, Enum) else option
            if value in (plain, as_typed(plain)) and isinstance(plain, bool) == isinstance(value, bool):
                return option if isinstance(option, Enum) else value
        try:
            if self._enum:
                return self._enum(value)  # a combination of flags, or what _missing_ accepts
        except (ValueError, TypeError):
            pass
        raise Misfit(f"{value!r:.60} is none of {[as_typed(option) for option in self._options]!r:.200}")

    def holds(self, value: Any) -> bool:
        return any(option is value or (type(option) is type(value) and option == value) for option in self._options)

    def fresh(self, drawing: Drawing, name: str) -> Json:
        chosen = self._options[drawing.primitives.integer(0, len(self._options) - 1)]
        if isinstance(chosen, Flag) and drawing.random.random() < 0.5:
            chosen |= drawing.random.choice(self._options)
        return as_typed(chosen)

    def obstacle(self, within: tuple[Hint, ...] = ()) -> str:
        return super().obstacle(within) if self._options else "has a hint that no value fits"

    @property
    def is_narrowed(self) -> bool:
        return True

    @property
    def every_value(self) -> list[Json] | None:
        return None if self.obstacle() else [as_typed(option) for option in self._options]

    @property
    def can_be_a_key(self) -> bool:
        return any(type(value) in (str, int) for value in self.every_value or ())


class Coded(Ranged):
    """A type that has a codec. `form` is what the port has for it."""

    def __init__(self, kind: type, codec: Codec[Any], form: str | None, ranges: Ranges):
        super().__init__(codec.name, ranges)
        self._kind, self.codec, self._form = kind, codec, form
        self.is_plain = not codec.needs_hint
        self._own_tag = codec.tag if codec.needs_hint else None
        self._needs_its_class = issubclass(kind, PurePath | bytearray)
        if form is None:
            self.problem = f"holds a {codec.name}, and {codec.how_to_configure}"

    def read(self, value: Any) -> Any:
        codec = self.codec
        if type(value) is self._kind:
            return value
        try:
            if type(value) is dict and len(value) == 1 and type(value.get(self._own_tag)) is str:
                read = codec.restore(value[self._own_tag])
            else:
                value = from_typed(value)
                read = value if self.holds(value) else codec.read(value)
        except (ValueError, TypeError, ArithmeticError):
            raise Misfit(f"{value!r:.60} is no {self._kind.__name__}") from None
        return self._kind(read) if self._needs_its_class else read

    def holds(self, value: Any) -> bool:
        return isinstance(value, self.codec.types) and not isinstance(value, datetime)

    def fresh(self, drawing: Drawing, name: str) -> Json:
        bounds = self.bounds_for(drawing, name)
        try:
            value = self.codec.draw(drawing, bounds)
        except (OverflowError, ValueError):
            return None  # just beyond the last date; `draw` tries again
        return as_typed(self.adapted(value, drawing, name))

    def admits(self, value: Any, drawing: Drawing, name: str) -> bool:
        digits = self.bounds.decimal_places
        if digits is not None and value != round(value, digits):
            return False
        return super().admits(value, drawing, name) and not self.codec.loss(value, self._form or "")

    def extreme(self, value: Any) -> tuple[Json, Json] | None:
        return self.codec.ordinary if self.is_unbounded() and not self.codec.is_ordinary(value) else None


class Moment(Coded):
    """A datetime. Unless the hint says whether it is `naive`, the reference decides: see fuzzer/datetimes.py."""

    def __init__(self, kind: type, codec: Codec[Any], conventions: Conventions, *, naive: bool | None):
        super().__init__(kind, codec, conventions.form(codec), conventions.ranges)
        self.naive, self.is_plain = naive, not naive
        # A converter gets a text too, but what it makes of that may have no offset.
        self._has_offsets = conventions.types.get(codec.name) == "string"

    def holds(self, value: Any) -> bool:
        return isinstance(value, datetime)

    def adapted(self, value: Any, drawing: Drawing, name: str) -> Any:
        bounds, primitives = self.bounds_for(drawing, name), drawing.primitives
        ends = [end for end in (bounds.low, bounds.high) if end]
        naive = not ends[0].tzinfo if ends else self.naive
        if primitives.is_naive(drawing.function, name) if naive is None else naive:
            return value.replace(tzinfo=None)
        value = value if value.tzinfo else value.replace(tzinfo=UTC)
        if self._has_offsets and primitives.offsets and drawing.random.random() < _OFFSET_SHARE:
            return value.astimezone(timezone(timedelta(hours=drawing.random.choice(_OFFSET_HOURS))))
        return value

    def admits(self, value: Any, drawing: Drawing, name: str) -> bool:
        return self.naive in (None, value.tzinfo is None) and super().admits(value, drawing, name)


class Anything(Hint):
    """Any JSON value. With a `problem`, it is one that can be written in a case, but not drawn."""

    def __init__(self, problem: str = ""):
        """`problem` says why no value can be drawn, if none can."""
        super().__init__()
        self.problem = problem
        self.ranges: Ranges = {}

    def read(self, value: Any) -> Any:
        return from_typed(value)

    def admits(self, value: Any, drawing: Drawing, name: str) -> bool:
        """The texts within it keep to `ranges`. Keys don't have to, as they may be the names of fields."""
        if not self.ranges:
            return super().admits(value, drawing, name)
        if isinstance(value, str):
            return Text(self.ranges).admits(value, drawing, name) and super().admits(value, drawing, name)
        if isinstance(value, dict):
            return all(self.admits(one, drawing, key if key in self.ranges else name) for key, one in value.items())
        if isinstance(value, list | tuple | Set):
            return all(self.admits(item, drawing, name) for item in value)
        return super().admits(value, drawing, name)

    def within_ranges(self, value: Json, drawing: Drawing, name: str) -> Json:
        """The plain value, with a new text in place of each that `admits` refuses."""
        if type(value) is dict:
            return {
                key: self.within_ranges(one, drawing, key if key in self.ranges else name) for key, one in value.items()
            }
        if type(value) is list:
            return [self.within_ranges(item, drawing, name) for item in value]
        return value if self.admits(value, drawing, name) else Text(self.ranges).fresh(drawing, name)

    def extreme(self, value: Any) -> tuple[Json, ...] | None:
        members = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple | Set) else ()
        is_foreign = (isinstance(value, str) and not value.isascii()) or any(map(self.extreme, members))
        return (ASCII,) if is_foreign else None

    def fresh(self, drawing: Drawing, name: str, depth: int = 2) -> Json:
        if self.problem:
            raise NoValue(self.problem)
        random, primitives = drawing.random, drawing.primitives
        match primitives.integer(0, 6 if depth else 4):
            case 0:
                return None
            case 1:
                return primitives.boolean()
            case 2:
                return Integer("int", {}).fresh(drawing, name)
            case 3:
                return Real("float", {}).fresh(drawing, name)
            case 4:
                return Text(self.ranges).fresh(drawing, name)
            case 5:
                return [self.fresh(drawing, name, depth - 1) for _ in range(random.randint(0, 3))]
        return {
            Text(self.ranges).fresh(drawing, name): self.fresh(drawing, name, depth - 1)
            for _ in range(random.randint(0, 3))
        }


def drawn_from(strategy: Any, drawing: Drawing) -> Json:
    from crosshost.worker.fuzzer.hypothesis_bridge import draw_from

    for value in draw_from(strategy, drawing.primitives):
        return as_typed(value)
    raise NoValue("has a strategy that gave no value in many tries")
