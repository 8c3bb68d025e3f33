"""Dates, times of day, points in time and durations. What is drawn has whole milliseconds, as a Date does."""

import calendar
import math
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from crosshost.values.bounds import Bounds
from crosshost.values.codecs.codec import Codec, Json, Source, text_of, within
from crosshost.values.codecs.numbers import simpler_integers

_SIMPLEST = datetime(2000, 1, 1, tzinfo=UTC)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DATE_FIELDS, _TIME_FIELDS = ("year", "day", "month"), ("microsecond", "second", "minute", "hour")
_MILLISECOND, _MICROSECOND = timedelta(milliseconds=1), timedelta(microseconds=1)
_DAY_MILLISECONDS = 86_400_000
_FORMS = ("Date", "string", "Temporal")
_NO_MICROSECONDS = "a Date has no microseconds"
_DURATION = re.compile(r"(-?)P(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?")


def _some_day(source: Source) -> date:
    """Often at the end of a month, and often near a leap day, so that two dates of one call lie close."""
    random = source.random
    year = random.choice((2024, 2024, 2023, 2025, random.randint(2000, 2039), random.randint(2000, 2039)))
    if source.wants_extreme():
        year = random.choice((random.randint(1900, 1999), random.randint(1000, 3000)))
    month = random.choice((1, 2, 12, *(random.randint(1, 12) for _ in range(5))))
    last = calendar.monthrange(year, month)[1]
    return date(year, month, random.choice((1, last, last, last - 1, *(random.randint(1, last) for _ in range(4)))))


def _some_milliseconds_of_a_day(source: Source) -> int:
    random = source.random
    unit = random.choice((3_600_000, 60_000, 1000, 1))
    return random.choice((0, _DAY_MILLISECONDS - unit, *[random.randrange(0, _DAY_MILLISECONDS, unit)] * 6))


def _simpler_fields(value: Any, names: tuple[str, ...]) -> Iterator[object]:
    for name in names:
        simplest = getattr(_SIMPLEST, name)
        for option in (simplest, (simplest + getattr(value, name)) // 2) if name == "year" else (simplest,):
            try:
                yield value.replace(**{name: option})
            except ValueError:
                continue  # the 29th of February


def _weight_of_fields(value: Any, names: tuple[str, ...]) -> float:
    return 1 + sum(math.log2(1 + abs(getattr(value, name) - getattr(_SIMPLEST, name))) for name in names)


def _precision(value: time | datetime) -> str:
    return "microseconds" if value.microsecond % 1000 else "milliseconds" if value.microsecond else "seconds"


class DatetimeCodec(Codec[datetime]):
    """As a Date, a naive one counts as UTC."""

    types = (datetime,)
    tag = "#instant"
    name = "datetime"
    forms = _FORMS
    default_form = "Date"
    ordinary = ("2000-01-01T00:00:00Z", "2099-12-31T00:00:00Z")

    def content(self, value: datetime) -> Json:
        utc = value.astimezone(UTC) if value.tzinfo is not UTC and value.utcoffset() is not None else value
        precision = "microseconds" if utc.microsecond % 1000 else "milliseconds"
        return utc.isoformat("T", precision).removesuffix("+00:00") + "Z"

    def restore(self, content: Json) -> datetime:
        instant = datetime.fromisoformat(content)
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)

    def read(self, typed: Any) -> datetime:
        return datetime.fromisoformat(typed)

    def for_port(self, value: datetime, form: str) -> Any:
        if form == "Date":
            return value
        if form == "Temporal":  # an Instant, or a PlainDateTime if it is naive
            return {"#datetime": self.content(value)[: None if value.tzinfo else -1]}
        # In UTC, as toISOString() writes it.
        return self.content(value) if value.utcoffset() == timedelta(0) else value.isoformat("T", _precision(value))

    def loss(self, value: datetime, form: str) -> str | None:
        if form != "string" and value.utcoffset():
            return "the port's type has no offset, so write it in UTC"
        return _NO_MICROSECONDS if form == "Date" and value.microsecond % 1000 else None

    def draw(self, source: Source, bounds: Bounds) -> datetime:
        midnight = datetime.combine(_some_day(source), time(), UTC)
        liked = (midnight - _EPOCH) // _MILLISECOND + _some_milliseconds_of_a_day(source)
        ends = (end and (end if end.tzinfo else end.replace(tzinfo=UTC)) for end in (bounds.low, bounds.high))
        low, high = (end and (end - _EPOCH) // _MILLISECOND for end in ends)
        return _EPOCH + within(source, low, high, liked, 1000 * _DAY_MILLISECONDS) * _MILLISECOND

    def is_ordinary(self, value: datetime) -> bool:
        return 2000 <= value.year <= 2099

    def simpler(self, value: datetime) -> Iterator[object]:
        yield _SIMPLEST
        yield from _simpler_fields(value, _DATE_FIELDS + _TIME_FIELDS)

    def weight(self, value: datetime) -> float:
        return _weight_of_fields(value, _DATE_FIELDS + _TIME_FIELDS)


class LocalDatetimeCodec(Codec[datetime]):
    """A datetime in a command that is naive or has an offset, neither of which DatetimeCodec stores."""

    tag = "#datetime"
    needs_hint = True

    def content(self, value: datetime) -> Json:
        return value.isoformat("T", _precision(value))

    def restore(self, content: Json) -> datetime:
        return datetime.fromisoformat(content)

    def simpler(self, value: datetime) -> Iterator[object]:
        yield _SIMPLEST.replace(tzinfo=value.tzinfo)
        yield from _simpler_fields(value, _DATE_FIELDS + _TIME_FIELDS)

    def weight(self, value: datetime) -> float:
        return _weight_of_fields(value, _DATE_FIELDS + _TIME_FIELDS)


class DateCodec(Codec[date]):
    """As a Date, it is the day's midnight in UTC."""

    types = (date,)
    tag = "#date"
    needs_hint = True
    name = "date"
    forms = _FORMS
    default_form = "Date"
    ordinary = ("2000-01-01", "2099-12-31")

    def content(self, value: date) -> Json:
        return value.isoformat()

    def restore(self, content: Json) -> date:
        return date.fromisoformat(content)

    def read(self, typed: Any) -> date:
        if isinstance(typed, datetime) and typed.time() == time():
            return typed.date()
        return self.restore(typed)

    def for_port(self, value: date, form: str) -> Any:
        if form == "Date":
            return datetime.combine(value, time(), UTC)
        return self.store(value) if form == "Temporal" else self.content(value)

    def draw(self, source: Source, bounds: Bounds) -> date:
        low, high = (end and end.toordinal() for end in (bounds.low, bounds.high))
        return date.fromordinal(within(source, low, high, _some_day(source).toordinal(), 1000))

    def simpler(self, value: date) -> Iterator[object]:
        yield _SIMPLEST.date()
        yield from _simpler_fields(value, _DATE_FIELDS)

    def weight(self, value: date) -> float:
        return _weight_of_fields(value, _DATE_FIELDS)


class TimeCodec(Codec[time]):
    """As a Date, it lies on the first of January 1970, in UTC."""

    types = (time,)
    tag = "#time"
    needs_hint = True
    name = "time"
    forms = _FORMS
    default_form = "string"

    def content(self, value: time) -> Json:
        return value.isoformat(_precision(value))

    def restore(self, content: Json) -> time:
        return time.fromisoformat(content)

    def for_port(self, value: time, form: str) -> Any:
        if form == "Date" and not value.tzinfo:
            return datetime.combine(_EPOCH, value, UTC)
        return self.content(value) if form == "string" else self.store(value)

    def loss(self, value: time, form: str) -> str | None:
        if form != "string" and value.tzinfo:
            return "the port's type has no offset"
        return _NO_MICROSECONDS if form == "Date" and value.microsecond % 1000 else None

    def draw(self, source: Source, bounds: Bounds) -> time:
        ends = bounds.low or time.min, bounds.high or time.max
        low, high = ((datetime.combine(_EPOCH, end, UTC) - _EPOCH) // _MILLISECOND for end in ends)
        milliseconds = within(source, low, high, _some_milliseconds_of_a_day(source), 0)
        return (_EPOCH + milliseconds * _MILLISECOND).time()

    def simpler(self, value: time) -> Iterator[object]:
        yield time()
        yield from _simpler_fields(value, _TIME_FIELDS)

    def weight(self, value: time) -> float:
        return _weight_of_fields(value, _TIME_FIELDS)


class TimedeltaCodec(Codec[timedelta]):
    """Its text is that of ISO 8601, without months and years. A number that a user types counts seconds."""

    types = (timedelta,)
    tag = "#duration"
    needs_hint = True
    name = "timedelta"
    forms = ("ms", "s", "Temporal")
    default_form = None
    ordinary = ("-P3650D", "P3650D")

    def content(self, value: timedelta) -> Json:
        size = abs(value)
        hours, minutes, seconds = size.seconds // 3600, size.seconds // 60 % 60, size.seconds % 60
        clock = {"H": str(hours), "M": str(minutes), "S": f"{seconds}.{size.microseconds:06}".rstrip("0").rstrip(".")}
        within_a_day = "".join(count + unit for unit, count in clock.items() if count != "0")
        text = (f"{size.days}D" if size.days else "") + (f"T{within_a_day}" if within_a_day else "")
        return ("-P" if value < timedelta(0) else "P") + (text or "T0S")

    def restore(self, content: Json) -> timedelta:
        found = _DURATION.fullmatch(text_of(content))
        if not found or not any(found.groups()[1:]):
            raise ValueError(content)
        sign, weeks, days, hours, minutes, seconds = found.groups("0")
        whole, _, decimals = seconds.partition(".")
        if len(decimals := decimals.rstrip("0")) > 6:
            raise ValueError(content)
        clock = 3600 * int(hours) + 60 * int(minutes) + int(whole)
        size = timedelta(7 * int(weeks) + int(days), clock, int(decimals.ljust(6, "0")))
        return -size if sign else size

    def _of_seconds(self, seconds: Fraction) -> timedelta:
        if (microseconds := seconds * 10**6).denominator != 1:
            raise ValueError(seconds)
        return int(microseconds) * _MICROSECOND

    def read(self, typed: Any) -> timedelta:
        return self._of_seconds(Fraction(repr(typed))) if type(typed) in (int, float) else self.restore(typed)

    def _count(self, value: timedelta, form: str) -> Decimal:
        return Decimal(f"{value // _MICROSECOND}e-{3 if form == 'ms' else 6}")

    def for_port(self, value: timedelta, form: str) -> Any:
        return self.store(value) if form == "Temporal" or self.loss(value, form) else float(self._count(value, form))

    def loss(self, value: timedelta, form: str) -> str | None:
        exact = form == "Temporal" or Decimal(repr(float(count := self._count(value, form)))) == count
        return None if exact else "a number can't hold all its digits"

    def draw(self, source: Source, bounds: Bounds) -> timedelta:
        random = source.random
        unit = random.choice((1, 1000, 60_000, 3_600_000, _DAY_MILLISECONDS, _DAY_MILLISECONDS))
        count = random.randrange(10**5 if source.wants_extreme() else random.choice((4, 40, 400)))
        low, high = (None if end is None else end // _MILLISECOND for end in (bounds.low, bounds.high))
        liked = unit * (-count if random.random() < 0.12 else count)
        return within(source, low, high, liked, 40 * _DAY_MILLISECONDS) * _MILLISECOND

    def simpler(self, value: timedelta) -> Iterator[object]:
        for unit in (timedelta(days=1), timedelta(seconds=1), _MILLISECOND):
            yield value // unit * unit
            yield from (count * unit for count in simpler_integers(value // unit))

    def weight(self, value: timedelta) -> float:
        size = abs(value)
        return 1 + math.log2((1 + size.days) * (1 + size.seconds) * (1 + size.microseconds)) + (value != size) / 4
