"""Reads the value that a text holds, for the rule "json". js/core/json-text.ts is its twin.

Two texts give equal values only if they differ in no more than spacing, escapes, the order of keys and the spelling of
numbers. So `{"b": 1.0, "a": "\\u00e9"}` gives what `{"a":"é","b":1}` does, and 9007199254740993 keeps its last digit.
"""

import json
import math
import re
from typing import NamedTuple, NoReturn

from crosshost.limits import MAX_DEPTH
from crosshost.values.canonical import number_text, parse
from crosshost.values.stored import Json

_NUMBER = re.compile(r"(-?)(\d+)(?:\.(\d+))?(?:[eE]([-+]?\d{1,9}))?")


class Held(NamedTuple):
    """In stored form. The wrapper tells a text that holds null from one that is no JSON."""

    value: Json


def held_in(text: str) -> Held | None:
    """None if the text is no JSON, or has a key twice in one object: parsers disagree on what that means."""
    try:
        value = json.loads(
            text, object_pairs_hook=_object, parse_int=_number, parse_float=_number, parse_constant=_refuse
        )
        return Held(value) if _depth(value) <= MAX_DEPTH else None
    except (ValueError, RecursionError):
        return None


def _refuse(token: str) -> NoReturn:
    raise ValueError(token)


def _object(members: list[tuple[str, Json]]) -> dict[str, Json]:
    # A key gains a "#", so that it is never taken for a tag.
    found = {"#" + key if key.startswith("#") else key: value for key, value in members}
    return found if len(found) == len(members) else _refuse("a key is there twice")


def _number(token: str) -> Json:
    """A double if that loses no digit, and otherwise a Decimal, which no double equals."""
    number = float(token)
    if not math.isfinite(number):
        return {"#decimal": _one_spelling(token)}
    shortest = number_text(number)
    if shortest == token or _one_spelling(shortest) == _one_spelling(token):
        return parse(shortest)
    return {"#decimal": _one_spelling(token)}


def _one_spelling(token: str) -> str:
    """Both "1.50" and "0.15e1" give "15e-1"."""
    sign, whole, fraction, exponent = (_NUMBER.fullmatch(token) or _refuse(token)).groups("")
    padded = (whole + fraction).lstrip("0")
    digits = padded.rstrip("0")
    power = int(exponent or 0) - len(fraction) + len(padded) - len(digits)
    return sign + digits + (f"e{power}" if power else "") if digits else "0"


def _depth(value: Json) -> int:
    if type(value) is list:
        return 1 + max(map(_depth, value), default=0)
    return _depth(list(value.values())) if type(value) is dict and "#decimal" not in value else 0
