"""JavaScript's values and conversions, as far as the pitfalls need them."""

import math
import re
import unicodedata
from decimal import ROUND_HALF_UP, Context, Decimal
from enum import Enum
from functools import lru_cache
from typing import Any

from crosshost.values.canonical import number_text
from crosshost.values.codecs import undefined

SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_DECIMAL = re.compile(r"[+-]?(?:Infinity|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)")
_PREFIXED = re.compile("0(?:[xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)")
_ARRAY_INDEX = re.compile("0|[1-9][0-9]{0,9}")
# The order of ASCII's signs in Unicode's default collation. Other symbols stand where the NUL does.
_SIGNS = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~\0$"
_EXPANSIONS = str.maketrans({"æ": "ae\u036f", "œ": "oe\u036f", "ø": "o\u0338", "ł": "l\u0335", "đ": "d\u0335"})
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"


class _Contagious:
    """Arithmetic gives NaN, and no comparison holds."""

    def _nan(self, *others: object) -> Any:
        return NAN

    def _never(self, other: object) -> bool:
        return False

    def __add__(self, other: object) -> Any:
        return text(self) + other if isinstance(other, str) else NAN

    def __radd__(self, other: object) -> Any:
        return other + text(self) if isinstance(other, str) else NAN

    def __bool__(self) -> bool:
        return False

    __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = _nan
    __mod__ = __rmod__ = __pow__ = __rpow__ = __neg__ = __abs__ = __round__ = __floor__ = __ceil__ = __trunc__ = _nan
    __lt__ = __le__ = __gt__ = __ge__ = _never


class _NaN(_Contagious, float):
    """Unlike Python's own, it can be rounded."""

    def __repr__(self) -> str:
        return "NaN"

    def __format__(self, spec: str) -> str:
        return "NaN"


class Nothing(_Contagious, Enum):
    """Values that fail `is None`. An enum is encoded as its value, so frames show `undefined` and `null`."""

    UNDEFINED = undefined.UNDEFINED
    NULL = None

    def __str__(self) -> str:
        return str(self.value)

    def __format__(self, spec: str) -> str:
        return str(self)


NAN = _NaN("nan")
UNDEFINED = Nothing.UNDEFINED


def is_nullish(value: object) -> bool:
    return value is None or isinstance(value, Nothing)


def truthy(value: object) -> bool:
    if isinstance(value, int | float | str):
        return bool(value) and value == value
    return not is_nullish(value)


def double(number: float) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def whole(number: float) -> float:
    """JavaScript has one kind of number, so a whole one must still serve as an index."""
    return int(number) if math.isfinite(number) and number == int(number) else number


def uint32(number: float) -> int:
    return int(double(number)) & 0xFFFFFFFF if math.isfinite(double(number)) else 0


def int32(number: float) -> int:
    return (uint32(number) ^ 0x80000000) - 0x80000000


def remainder(dividend: float, divisor: float) -> float:
    rest = abs(dividend) % abs(divisor)
    return -rest if dividend < 0 else rest


def math_round(number: float) -> int:
    floor = math.floor(number)
    return floor + (number - floor >= 0.5)


def to_fixed(number: float, digits: int) -> str:
    if not abs(number) < 1e21:
        return text(number)
    return format(Decimal(number or 0).quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP, Context(prec=200)), "f")


def units(string: str) -> str:
    """The string with one character for each UTF-16 code unit."""
    return string if string.isascii() else re.sub("[\U00010000-\U0010ffff]", _surrogates, string)


def _surrogates(found: re.Match[str]) -> str:
    high, low = divmod(ord(found[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def from_units(string: str) -> str:
    return string.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def text(value: object) -> str:
    """`String(value)`. Raises TypeError for an object that a port would give its own `toString`."""
    match value:
        case None | Nothing.NULL:
            return "null"
        case Nothing.UNDEFINED:
            return "undefined"
        case Enum():
            return text(value.value)
        case bool():
            return str(value).lower()
        case str() | int():
            return str(value)
        case float():
            return number_text(value) if math.isfinite(value) else _non_finite(value)
        case list() | tuple():
            return ",".join("" if is_nullish(item) else text(item) for item in value)
        case dict():
            return "[object Object]"
    raise TypeError(type(value))


def _non_finite(number: float) -> str:
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def key_rank(key: object) -> float:
    """An object lists the keys that are array indices first, by value, and then the rest as they were added."""
    name = str(key) if type(key) in (int, str) else ""
    return int(name) if _ARRAY_INDEX.fullmatch(name) and int(name) < 2**32 - 1 else math.inf


@lru_cache(4096)
def collation_key(string: str) -> tuple[object, ...]:
    """`localeCompare` in English, exact for ASCII and common accents: by letters, then accents, then case."""
    letters: list[tuple[int, int]] = []
    accents: list[list[int]] = []
    cases: list[bool] = []
    for original in string:
        for character in unicodedata.normalize("NFKD", original.casefold().translate(_EXPANSIONS)):
            if unicodedata.combining(character) and accents:
                accents[-1].append(_ACCENTS.find(character) % (len(_ACCENTS) + 1))
            elif character in _SIGNS[:5] or unicodedata.category(character) not in ("Cc", "Cf"):
                sign = _SIGNS.find(character if character.isascii() else "\0")
                letters.append((len(_SIGNS) if character.isalnum() else sign, ord(character)))
                accents.append([])
                cases.append(original.isupper())
    return letters, accents, cases


def parse_int(string: str, base: int = 0) -> float:
    sign, body = re.findall("(?s)^([+-]?)(.*)", string.lstrip(SPACE))[0]
    if base in (0, 16) and body[:2].lower() == "0x":
        base, body = 16, body[2:]
    digits = re.match(f"(?ai)[{'0123456789abcdefghijklmnopqrstuvwxyz'[: base or 10]}]+", body)
    return whole(double(int(sign + digits[0], base or 10))) if digits else NAN


def parse_float(string: str) -> float:
    found = _DECIMAL.match(string.lstrip(SPACE))
    return float(found[0]) if found else NAN


def to_number(string: str) -> float:
    body = string.strip(SPACE) or "0"
    if _PREFIXED.fullmatch(body):
        return double(int(body, 0))
    return float(body) if _DECIMAL.fullmatch(body) else NAN
