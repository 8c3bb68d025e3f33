"""Between values and text."""

import json
import math
from collections.abc import Callable
from typing import Any

from crosshost.causes import javascript as js
from crosshost.causes.formats import formats
from crosshost.causes.model import Behaviour, Pitfall, Thrown, Way


def _plain_field(value: Any, spec: str) -> str | None:
    if type(value) in (str, int) or spec[-1:].isalpha() or set(spec) & set(".,_"):
        return None
    return format(js.text(value), spec if isinstance(value, str) or not spec.isdigit() else f">{spec}")


def _string(value: Any) -> Any:
    return NotImplemented if type(value) in (str, int) else js.text(value)


def _joined(value: Any) -> Any:
    return "" if value is None else _string(value)


def _stringify(value: Any, *, sort_keys: bool = False, indent: int | None = None, **ignored: Any) -> str:
    def as_port(item: Any) -> Any:
        if isinstance(item, float):
            return js.whole(item) if abs(item) < 1e21 else item if math.isfinite(item) else None
        if isinstance(item, dict):
            return {key: as_port(member) for key, member in item.items()}
        return list(map(as_port, item)) if isinstance(item, list | tuple) else item

    separators = (",", ": " if indent else ":")
    return json.dumps(as_port(value), ensure_ascii=False, sort_keys=sort_keys, indent=indent, separators=separators)


def _checked(parse: Behaviour, accepts: Callable[[float], bool] = lambda number: number == number) -> Behaviour:
    """A port that tests the number, and then does what the reference does about a ValueError."""

    def behave(*given: Any, **named: Any) -> Any:
        number = parse(*given, **named)
        return number if accepts(number) else Thrown(ValueError("not a number"))

    return behave


def _parse_decimal(string: str, base: int = 10) -> float:
    return js.parse_int(string, base)


def _whole_number(string: str) -> float:
    return js.whole(js.to_number(string))


_PREFIX: dict[str, Behaviour] = {"int()": _parse_decimal, "float()": js.parse_float}
_WHOLE: dict[str, Behaviour] = {"int()": _whole_number, "float()": js.to_number}

PITFALLS = (
    Pitfall(
        "value-to-text",
        "Python writes 4.0, 3e-07, True, None and [1, 2]. JavaScript writes 4, 3e-7, true, null and 1,2.",
        "Write str(value), or floatText(x) where Python has a float:\n"
        "const str = (v: unknown): string =>\n"
        '  v == null ? "None" : v === true ? "True" : v === false ? "False"\n'
        "  : Array.isArray(v)\n"
        '    ? "[" + v.map((it) => (typeof it === "string" ? "\'" + it + "\'" : str(it))).join(", ") + "]"\n'
        '  : typeof v === "number" && !Number.isInteger(v) ? floatText(v) : String(v);\n'
        "function floatText(x: number): string {\n"
        '  if (!Number.isFinite(x)) return x > 0 ? "inf" : x < 0 ? "-inf" : "nan";\n'
        '  if (x === 0) return Object.is(x, -0) ? "-0.0" : "0.0";\n'
        '  if (Math.abs(x) < 1e-4 || Math.abs(x) >= 1e16) return x.toExponential().replace(/(e.)(\\d)$/, "$10$2");\n'
        '  return Number.isInteger(x) ? x + ".0" : String(x);\n'
        "}",
        (
            Way("`String` or a template", object, {"str()": _string, "repr()": _string, **formats(_plain_field)}),
            Way("`join`", object, {"str()": _joined, **formats(lambda v, s: "" if v is None else _plain_field(v, s))}),
            Way(
                "`JSON.stringify`",
                object,
                {"dumps()": _stringify},
                'Build the text yourself: json.dumps puts a space after "," and ":", escapes all but ASCII, and keeps '
                'the ".0" of a float.',
            ),
        ),
    ),
    Pitfall(
        "number-parsing",
        "Python reads the whole text, allows _ between digits, and raises on anything else. parseInt and parseFloat "
        'stop at the first odd character, and Number reads "" as 0 and "0x10" as 16.',
        "Write int(text) or float(text), which throw where Python raises:\n"
        "function parse(text: string, form: RegExp): number {\n"
        '  const plain = text.trim().replace(/(?<=\\d)_(?=\\d)/g, "");\n'
        '  if (!form.test(plain)) throw new RangeError("not a number: " + text);\n'
        '  return Number(plain.replace(/inf.*/i, "Infinity"));\n'
        "}\n"
        "const int = (text: string) => parse(text, /^[+-]?\\d+$/);\n"
        "const float = (text: string) => parse(text, /^[+-]?((\\d+\\.?\\d*|\\.\\d+)(e[+-]?\\d+)?|inf(inity)?|nan)$/i);",
        (
            Way("`parseInt` or `parseFloat`", str, _PREFIX),
            Way(
                "`parseInt` or `parseFloat`, checked for NaN",
                str,
                {k: _checked(prefix) for k, prefix in _PREFIX.items()},
            ),
            Way("`parseInt` with no radix", str, {"int()": js.parse_int}),
            Way("`parseInt` with no radix, checked for NaN", str, {"int()": _checked(js.parse_int)}),
            Way("`Number`", str, _WHOLE),
            Way("`Number`, checked for NaN", str, {shape: _checked(prefix) for shape, prefix in _WHOLE.items()}),
            Way(
                "`Number`, checked with `isInteger` or `isFinite`",
                str,
                {
                    "int()": _checked(_whole_number, lambda number: isinstance(number, int)),
                    "float()": _checked(js.to_number, math.isfinite),
                },
            ),
        ),
    ),
)
