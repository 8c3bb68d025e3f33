"""The list of all that is tried on a model's fields.

The goal is that every field gets every break that its rule calls for. The list follows from the rules alone, so its
length is the same on every machine. A *break* changes one value of a valid input; the model may well accept the result.

For example, `parcels: int = Field(ge=1, le=10)` gets: no key, null, true, "x", [], {}, its value as a text, a half
more, and 0, 1, 2, 9, 10 and 11.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from operator import methodcaller
from random import Random
from typing import NamedTuple

from crosshost.suite.field_rules import ABSENT, Rule, Rules, has_type
from crosshost.values.stored import Json
from crosshost.worker.schemas.values import as_number, exact, has_format, is_numeric, limits_of, matching, unit_of

# The way to a value. Each stop is the index of an option, and then the key or index within it; the last has None.
Route = tuple[tuple[int, str | int | None], ...]
# A dict's keys are drawn, so this stands for its first.
FIRST_KEY = "\0"
EXTRA_KEY = "unknownKey"
_ASTRAL = "\U0001f600"
# Longer than a port is likely to allow, where the model sets no limit.
_LONG_TEXT = 1001
_LONG_LIST = 101
# A limit above these would make the golden file too large.
_LONGEST_TEXT = 70_000
_LONGEST_LIST = 1100
_LARGE_NUMBER = 2**31 + 1
# How often a model that holds itself is entered on one route.
_MOST_NESTINGS = 2
# Where a model is used again this deep, its fields are not broken again.
_DEEPEST_REPEAT = 3
_OTHER_TYPES: tuple[Json, ...] = (None, True, 1, "x", [], {})


class Source(NamedTuple):
    """What a break may draw on."""

    random: Random
    draw: Callable[[Rule], Json]
    # The other values of the object that holds the value.
    siblings: list[Json]


# From the valid value, the one to put in its place.
Change = Callable[[Json, Source], Json]


class Break(NamedTuple):
    route: Route
    change: Change


def breaks_of(rules: Rules) -> list[Break]:
    return list(_within(rules, rules.root, (), (), set()))


def _within(rules: Rules, rule: Rule, route: Route, around: tuple[str, ...], seen: set[str]) -> Iterator[Break]:
    options = rules.options(rule)
    first = next((index for index, option in enumerate(options) if option.get("type") != "null"), 0)
    yield from (Break((*route, (first, None)), _to(value)) for value in _OTHER_TYPES)
    for index, option in enumerate(options):
        yield from (Break((*route, (index, None)), change) for change in _changes(option))
        model = option.get("model", "")
        if model and (around.count(model) >= _MOST_NESTINGS or (model in seen and len(around) >= _DEEPEST_REPEAT)):
            continue
        seen.add(model)
        members: list[tuple[str | int, Rule]] = [*option.get("properties", {}).items()]
        members += enumerate(option.get("prefixItems", ()))
        if "items" in option:
            members.append((len(members), option["items"]))
        if "values" in option:
            members.append((FIRST_KEY, option["values"]))
        for step, member in members:
            inner = (*route, (index, step))
            if "properties" in option:
                yield Break((*inner, (0, None)), _to(ABSENT))
            yield from _within(rules, member, inner, (*around, model) if model else around, seen)


def _to(value: Json) -> Change:
    return lambda old, source: value


def _by(edit: Callable[[Json], Json]) -> Change:
    return lambda old, source: edit(old)


def _changes(rule: Rule) -> Iterator[Change]:
    kind = rule.get("type")
    if kind in ("null", None):
        return
    yield _by(lambda old: old)
    if "enum" in rule:
        yield from map(_to, rule["enum"])
        if kind == "string":
            yield from map(_by, (str.swapcase, lambda old: f"{old}x", lambda old: ""))
        elif kind != "boolean":
            yield from map(_to, (min(rule["enum"]) - 1, max(rule["enum"]) + 1, str(rule["enum"][0])))
        else:
            yield _by(lambda old: not old)
    elif kind == "boolean":
        yield from map(_to, (False, "true", "false", 0))
    elif kind in ("array", "object"):
        yield from _of_container(rule)
    else:
        yield from _of_number(rule) if is_numeric(rule) else _of_format(rule) if has_format(rule) else _of_text(rule)
        yield partial(_as_a_sibling, rule)


def _as_a_sibling(rule: Rule, old: Json, source: Source) -> Json:
    """A validator that compares two fields has its edge where they are equal."""
    alike = [one for one in source.siblings if has_type(rule, one)]
    same_length = [one for one in alike if has_format(rule) and len(str(one)) == len(str(old))]
    return source.random.choice(same_length or alike or [old])


def _of_number(rule: Rule) -> Iterator[Change]:
    unit, (low, high) = unit_of(rule), limits_of(rule)
    edges = [low, high, *(exact(one) for one in rule.get("near", ()) if type(one) is not str)]
    if "digits" in rule:
        edges.append(Decimal(10) ** (rule["digits"] - rule.get("places", 0)))
    steps = dict.fromkeys((unit, exact(rule.get("multipleOf", 0)) or unit))
    numbers = [edge + sign * step for edge in edges if edge is not None for step in steps for sign in (-1, 0, 1)]
    numbers += map(
        Decimal, (0, -1, *([-_LARGE_NUMBER] if low is None else ()), *([_LARGE_NUMBER] if high is None else ()))
    )
    yield from (_to(as_number(rule, number)) for number in dict.fromkeys(numbers))
    # One more tells a multiple, and a finer one a fraction or a place too many.
    for more in (unit, unit / 2):
        yield _by(partial(_plus, rule, more))
    yield _by(lambda old: f"{old}x" if type(old) is str else str(old))


def _plus(rule: Rule, more: Decimal, old: Json) -> Json:
    return as_number(rule, exact(old) + more)


def _lengths(rule: Rule, long: int, longest: int) -> list[int]:
    edges = [rule.get("minLength"), rule.get("maxLength"), *(one for one in rule.get("near", ()) if type(one) is int)]
    lengths = [0, 1, *(edge + step for edge in edges if edge is not None for step in (-1, 0, 1))]
    return [one for one in dict.fromkeys(lengths if "maxLength" in rule else [*lengths, long]) if 0 <= one <= longest]


def _of_text(rule: Rule) -> Iterator[Change]:
    yield from (partial(_text_of_length, rule, length) for length in _lengths(rule, _LONG_TEXT, _LONGEST_TEXT))
    # pydantic counts code points, and JavaScript's `length` counts each of these twice.
    counts = (rule.get("minLength", 0) - 1, rule.get("maxLength", 0))
    yield from (_to(_ASTRAL * count) for count in counts if 0 < count <= _LONGEST_TEXT)
    yield from map(_by, (lambda old: f" {old} ", lambda old: " " * len(old), str.upper, str.lower))
    yield from (_by(partial(_ending_in, last)) for last in (_ASTRAL, "\xe9"))
    for word in (one for one in rule.get("near", ()) if type(one) is str):
        yield from (_to(word), _to(word.swapcase()), _by(partial(_without, word)))
    if "pattern" in rule or "near" in rule:
        yield from (_by(partial(_ending_in, last)) for last in "aA0-_. ")
        yield from (_by(partial(_starting_with, first)) for first in "aA0-")
        yield from map(_by, (lambda old: f"!{old}", lambda old: f"{old}!", lambda old: f"{old}\n"))
        yield from map(_by, (lambda old: old[:-1], lambda old: old + old[-1:], lambda old: old[:1] + old))


def _ending_in(last: str, old: str) -> str:
    return old[:-1] + last


def _starting_with(first: str, old: str) -> str:
    return first + old[1:]


def _without(word: str, old: str) -> str:
    return old.replace(word, "")


def _text_of_length(rule: Rule, length: int, old: str, source: Source) -> str:
    found = matching(rule, source.random, length, length) if "pattern" in rule and length < _LONG_TEXT else None
    return found or old.ljust(length, old[-1:] or "a")[:length]


# Each is a standard spelling or plainly none. Which other spellings a parser takes is nobody's choice.
_BY_FORMAT: dict[str, tuple[Callable[[str], Json], ...]] = {
    "date": (
        lambda old: f"{old[:4]}-02-30",
        lambda old: f"{old[:4]}-13-01",
        lambda old: f"{old}T10:30:00Z",
        lambda old: f"{old[8:]}/{old[5:7]}/{old[:4]}",
    ),
    "date-time": (
        lambda old: old[:19],
        lambda old: f"{old[:19]}Z",
        lambda old: f"{old[:19]}+02:00",
        lambda old: f"{old[:19]}.250{old[19:]}",
        lambda old: f"{old[:4]}-02-30{old[10:]}",
        lambda old: f"{old[:11]}25{old[13:]}",
        lambda old: old[:10],
    ),
    "time": (lambda old: old[:5], lambda old: f"25{old[2:]}", lambda old: f"{old}.250"),
    "uuid": (str.upper, lambda old: old[:-1], lambda old: f"{old[:-1]}g", lambda old: f"{old[:14]}1{old[15:]}"),
    "email": (
        *(methodcaller("replace", "@", at) for at in ("", "@@", " @", ".@", "+tag@", ".o'neil@mail.", "\xe9@")),
        str.upper,
        lambda old: f" {old} ",
        lambda old: old.replace(".", ".."),
        lambda old: old.rpartition(".")[0],
        # pydantic refuses a reserved domain, which a form that goes by a pattern lets through.
        lambda old: f"{old.rpartition('.')[0]}.local",
    ),
    "uri": (lambda old: old.partition("//")[2], lambda old: "ftp" + old[old.find(":") :]),
}


def _of_format(rule: Rule) -> Iterator[Change]:
    form = rule["format"]
    yield _to("")
    yield from map(_by, _BY_FORMAT.get("uuid" if form.startswith("uuid") else form, ()))
    yield from (_to(one) for one in rule.get("near", ()) if type(one) is str)
    for edge in rule.get("edges", ()):
        yield _to(edge)
        with suppress(ValueError, OverflowError):
            kind, step = (date, timedelta(days=1)) if form == "date" else (datetime, timedelta(seconds=1))
            yield from (_to((kind.fromisoformat(edge) + sign * step).isoformat()) for sign in (-1, 1))
    if form in ("date", "date-time"):
        yield from (_by(partial(_in_year, year)) for year in (1904, 2096))


def _in_year(year: int, old: str) -> str:
    return f"{year}{old[4:]}"


def _of_container(rule: Rule) -> Iterator[Change]:
    if "properties" in rule:
        yield _by(lambda old: old | {EXTRA_KEY: 1})
        yield _by(lambda old: {key: old[key] for key in rule["required"]})
        return
    is_flat = (rule.get("items") or rule.get("values") or {}).get("type") not in (None, "array", "object")
    yield from (partial(_of_size, rule, size) for size in _lengths(rule, _LONG_LIST if is_flat else 12, _LONGEST_LIST))
    if rule["type"] == "array":
        yield _by(lambda old: old[:1] + old)
    else:
        yield _by(lambda old: dict(zip(["Any Key"], old.values(), strict=False)))


def _of_size(rule: Rule, size: int, old: Json, source: Source) -> Json:
    """New members differ from the others where a few tries allow it, since a set would drop them."""
    members = list(old.items() if type(old) is dict else old)
    for attempt in range(4 * size):
        if len(members) >= size:
            break
        if type(old) is dict:
            key = str(source.draw(rule["keys"]))
            members.append((f"{key}{attempt}" if key in dict(members) else key, source.draw(rule["values"])))
        elif (item := source.draw(rule.get("items", {}))) not in members or attempt >= 3 * size:
            members.append(item)
    return type(old)(members[:size])
