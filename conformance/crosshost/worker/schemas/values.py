"""Ordinary values that keep to a scalar's rule. Whatever is unusual is a break, so that it can be told apart."""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from random import Random
from uuid import UUID

from crosshost.suite.field_rules import Rule
from crosshost.values.bounds import Bounds
from crosshost.values.stored import Json
from crosshost.worker.fuzzer.patterns import hinted_pattern

_WORDS = ("ada", "berlin", "cocoa", "delta", "elm", "fjord", "grace", "harbor")
# Digits come up most, since only one in ten has a right check digit.
_ALPHABETS = (*["0123456789"] * 3, "abcdef", "ABCDEF", "abcDEF123!")
# The share of values that are taken from the field's examples, or from the constants of its validators.
_NEAR_SHARE = 0.3
# How far a number goes from its bound, where it has only one.
_SPAN = 40
# Far from the present on either side, since pydantic's `PastDate` reads the machine's own clock.
_YEARS = (1985, 1999, 2008, 2016, 2071, 2088)


def exact(number: float) -> Decimal:
    return Decimal(str(number))


def unit_of(rule: Rule) -> Decimal:
    """The least step between two of its numbers that is worth a case."""
    if rule["type"] == "integer":
        return Decimal(1)
    return Decimal(1).scaleb(-rule.get("places", 2))


def as_number(rule: Rule, number: Decimal) -> Json:
    """A whole number is never a float, since JavaScript can't send `5.0`."""
    if rule["type"] == "string":
        return f"{number:f}"
    return int(number) if number == int(number) else float(number)


def is_numeric(rule: Rule) -> bool:
    return rule.get("type") in ("integer", "number") or rule.get("format") == "decimal"


def limits_of(rule: Rule) -> tuple[Decimal | None, Decimal | None]:
    low, high = (rule.get(name.lower(), rule.get(f"exclusive{name}")) for name in ("Minimum", "Maximum"))
    return None if low is None else exact(low), None if high is None else exact(high)


def _number(rule: Rule, random: Random) -> Json:
    """Within the bounds and not on them, where there is room."""
    unit = exact(rule.get("multipleOf", 0)) or unit_of(rule)
    low, high = limits_of(rule)
    if "digits" in rule:
        largest = Decimal(10) ** (rule["digits"] - rule.get("places", 2))
        high = largest if high is None else min(high, largest)
    span = _SPAN * max(unit, Decimal(1))
    if low is None:
        low = Decimal(0) if high is None or high > unit else high - span
    first, last = math.floor(low / unit) + 1, math.ceil((low + span if high is None else high) / unit) - 1
    if first > last:
        first, last = first - 1, last + 1
    return as_number(rule, unit * random.randint(first, min(last, first + 10_000)))


def _moment(rule: Rule, random: Random) -> datetime:
    start, days = datetime(random.choice(_YEARS), 1, 1), random.randrange(365)
    with suppress(ValueError):
        if edges := rule.get("edges"):
            start = datetime.fromisoformat(random.choice(edges)[:10])
            days = random.choice((-1, 1)) * random.randint(2, 20)
    return start + timedelta(days, minutes=random.randrange(1, 1440))


def _uuid(rule: Rule, random: Random) -> str:
    digits = UUID(int=random.getrandbits(128), version=4).hex
    return str(UUID(digits[:12] + (rule["format"][4:] or "4") + digits[13:]))


_FORMATS: dict[str, Callable[[Rule, Random], str]] = {
    "date": lambda rule, random: date.isoformat(_moment(rule, random)),
    "date-time": lambda rule, random: _moment(rule, random).isoformat() + "Z",
    "time": lambda rule, random: f"{random.randrange(24):02}:{random.randrange(60):02}:00",
    "duration": lambda rule, random: random.choice((f"P{random.randint(1, 6)}D", f"PT{random.randint(1, 23)}H")),
    "email": lambda rule, random: f"{random.choice(_WORDS)}@example.com",
    "uri": lambda rule, random: f"https://example.com/{random.choice(_WORDS)}",
    "ipv4": lambda rule, random: f"192.0.2.{random.randint(1, 254)}",
    "ipv6": lambda rule, random: f"2001:db8::{random.randint(1, 254):x}",
    "ipvanyaddress": lambda rule, random: f"192.0.2.{random.randint(1, 254)}",
}


def has_format(rule: Rule) -> bool:
    form = rule.get("format", "")
    return form in _FORMATS or form == "decimal" or form.startswith("uuid")


def matching(rule: Rule, random: Random, shortest: int | None, longest: int | None) -> str | None:
    with suppress(ValueError):
        bounds = Bounds(min_length=shortest, max_length=longest)
        return hinted_pattern(rule["pattern"]).draw(random, bounds, only_ascii=True)
    return None


def _text(rule: Rule, random: Random) -> str:
    form, shortest, longest = rule.get("format", ""), rule.get("minLength", 0), rule.get("maxLength")
    if has_format(rule):
        return _FORMATS.get(form, _uuid)(rule, random)
    if "pattern" in rule and (text := matching(rule, random, shortest or 1, longest)) is not None:
        return text
    word = random.choice(_WORDS)
    return str(word * (shortest + 1))[: max(len(word), shortest + 1)][:longest]


def ordinary(rule: Rule, random: Random) -> Json:
    if "enum" in rule:
        return random.choice(rule["enum"])
    if is_numeric(rule):
        return _number(rule, random)
    return {"boolean": random.random() < 0.5, "null": None}.get(rule.get("type", ""), _text(rule, random))


def guessed(rule: Rule, random: Random, further: Callable[[], str]) -> Json:
    """A value that a validator may take where it refuses ordinary ones. `further` gives texts from its module."""
    value, near = ordinary(rule, random), rule.get("near", [])
    if "enum" in rule or rule.get("type") in ("boolean", "null"):
        return value
    numbers, words = [one for one in near if type(one) is not str], [one for one in near if type(one) is str]
    if is_numeric(rule):
        if numbers and random.random() < 2 * _NEAR_SHARE:
            number = exact(random.choice(numbers)) * random.choice((1, 1, 2, 3)) + random.choice((0, 0, 1, -1))
            return as_number(rule, number.to_integral() if rule["type"] == "integer" else number)
        return value
    if rule.get("format") == "date-time":
        return random.choice((value, value.removesuffix("Z")))
    if words and random.random() < _NEAR_SHARE:
        return random.choice(words)
    if "pattern" in rule or (has_format(rule) and not words):
        return value
    word = random.choice(words or [""])
    lengths = [int(one) for one in numbers if 1 < one < 100] or [rule.get("minLength") or random.randint(1, 16)]
    length = random.choice(lengths) + random.choice((0, 0, 0, 1))
    filler = "".join(random.choices(random.choice(_ALPHABETS), k=length))
    joined = (word + value, value + word, f"{value}{word}{random.choice(_WORDS)}{random.choice(words or [''])}com")
    if (roll := random.random()) < 0.6:
        return random.choice((filler, word + filler[len(word) :]))
    return further() if roll < 0.75 else random.choice((value, value.title(), *joined))
