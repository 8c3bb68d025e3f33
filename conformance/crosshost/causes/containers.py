"""Empty things, missing things, and the far end of a list."""

from collections import deque
from typing import Any

from crosshost.causes import javascript as js
from crosshost.causes.model import Behaviour, Pitfall, Way

_SEQUENCE = (list, tuple, str, bytes, bytearray, deque)


def _testing(holds: Behaviour) -> dict[str, Behaviour]:
    def test(value: Any) -> Any:
        return NotImplemented if type(value) is bool else holds(value)

    def tests(items: Any) -> list[bool]:
        return [item if type(item) is bool else holds(item) for item in items]

    return {
        "test": test,
        "bool()": test,
        # A generator can't be looked at without running it further than Python would.
        "any()": lambda items: any(tests(items)) if isinstance(items, list | tuple) else NotImplemented,
        "all()": lambda items: all(tests(items)) if isinstance(items, list | tuple) else NotImplemented,
    }


def _none_tests(is_none: Behaviour) -> dict[str, Behaviour]:
    return {"is None": lambda value, _: is_none(value), "is not None": lambda value, _: not is_none(value)}


def _defaulting(present: Behaviour) -> dict[str, Behaviour]:
    def get(members: dict[Any, Any], key: Any, default: Any = None) -> Any:
        return members[key] if key in members and present(members[key]) else default

    def has(members: dict[Any, Any], key: Any) -> bool:
        return key in members and present(members[key])

    return {".get()": get, ".setdefault()": get, ".pop()": get, "in": has, "not in": lambda *it: not has(*it)}


def _null_is_present(members: dict[Any, Any], key: Any) -> Any:
    return js.Nothing.NULL if key in members and members[key] is None else members.get(key)


def _from_the_end(instead: Any) -> dict[str, Behaviour]:
    def index(items: Any, position: Any) -> Any:
        return instead if -len(items) <= position < 0 else items[position]

    return {"index": index}


def _substring(string: str, part: slice) -> Any:
    if part.step is not None:
        return NotImplemented
    start, stop = sorted(max(end, 0) for end in (part.start or 0, len(string) if part.stop is None else part.stop))
    return string[start:stop] if min(part.start or 0, part.stop or 0) < 0 else string[part]


PITFALLS = (
    Pitfall(
        "truthiness",
        'Python takes None, 0, "" and every empty container as false. In JavaScript [] and {} are true, NaN is false, '
        "and ?? passes over null and undefined only.",
        "Write truthy(x) for a test, and truthy(a) ? a : b for a or b:\n"
        "const truthy = (v: any): boolean =>\n"
        '  v && typeof v === "object" ? (v.size ?? Object.keys(v).length) > 0 : Number.isNaN(v) || Boolean(v);',
        (
            Way("the same test, or `||`", object, _testing(js.truthy)),
            Way("`??`, or a test for null", object, _testing(lambda value: not js.is_nullish(value))),
            Way(
                "`!x` for `x is None`",
                object,
                _none_tests(lambda value: not js.truthy(value)),
                'Write x == null, which 0, "" and false don\'t pass.',
            ),
        ),
    ),
    Pitfall(
        "null-or-missing",
        "Python tells a missing key from one that holds None, and has no undefined. "
        "JavaScript's ?? and || take null for missing, and a missing key reads as undefined.",
        "Write get(object, key, fallback), Object.hasOwn for in, and == null for is None:\n"
        "const get = (object: any, key: string, fallback: any = null) =>\n"
        "  (Object.hasOwn(object, key) ? object[key] : fallback);",
        (
            Way("`??` or `!= null`", dict, _defaulting(lambda value: not js.is_nullish(value))),
            Way("`||` or a plain test", dict, _defaulting(js.truthy)),
            Way(
                "a plain lookup, giving undefined",
                dict,
                {".get()": lambda mapping, key: mapping.get(key, js.UNDEFINED)},
            ),
            Way("a lookup that is tested for undefined only", dict, {".get()": _null_is_present}),
            Way("`=== undefined`", object, _none_tests(lambda value: value is js.UNDEFINED)),
        ),
    ),
    Pitfall(
        "negative-index",
        "Python counts a negative index from the end. In JavaScript it gives undefined, and then NaN.",
        "Read with items.at(i), assign to items[i < 0 ? items.length + i : i], and cut with slice.",
        (
            Way("the same index", _SEQUENCE, {**_from_the_end(js.UNDEFINED), "store": lambda items, at: at >= 0}),
            Way("the same index, with `?? null`", _SEQUENCE, _from_the_end(None)),
            Way("the same index, with `?? 0`", (list, tuple), _from_the_end(0)),
            Way("`charAt` or `substring`", str, {**_from_the_end(""), "slice": _substring}),
        ),
    ),
)
