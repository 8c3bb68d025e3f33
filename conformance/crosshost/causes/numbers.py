"""Arithmetic that JavaScript does differently."""

import math
import operator
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any

from crosshost.causes import javascript as js
from crosshost.causes.formats import fixed_point
from crosshost.causes.model import Behaviour, Pitfall, Rewrite, Way
from crosshost.causes.shapes import (
    Binary,
    Call,
    Node,
    Other,
    Shape,
    bare,
    enclosing_function,
    field,
    grouped,
    shape_of,
    text_of,
)
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER

UNSAFE_INTEGER = "unsafe-integer"
NARROW_BITS = "int32-bitwise"
_NUMBER = (int, float)


def _in_doubles(operation: Behaviour) -> Behaviour:
    def behave(left: Any, right: Any) -> Any:
        if not isinstance(right, int) or (operation is pow and right < 0):
            return NotImplemented
        exact = operation(left, right)
        if abs(exact) <= MAX_SAFE_INTEGER and abs(left) <= MAX_SAFE_INTEGER and abs(right) <= MAX_SAFE_INTEGER:
            return exact
        return _as_double(exact if operation is pow else operation(js.double(left), js.double(right)))

    return behave


def _as_double(number: float) -> float:
    return js.whole(js.double(number))


def _power(base: int, exponent: int, modulus: int | None = None) -> Any:
    if modulus is None:
        return _in_doubles(pow)(base, exponent)
    power = js.whole(math.pow(base, exponent)) if exponent * math.log2(abs(base) or 1) < 1024 else js.NAN
    return power % modulus


def _folded(operation: Behaviour, neutral: int) -> Behaviour:
    def behave(items: Iterable[Any], start: int = neutral) -> Any:
        return (
            reduce(_in_doubles(operation), items, start) if all(type(item) is int for item in items) else NotImplemented
        )

    return behave


def _bitwise(read: Callable[[float], int]) -> dict[str, Behaviour]:
    def logical(operation: Behaviour) -> Behaviour:
        def behave(left: int, right: int) -> Any:
            return NotImplemented if type(left) is bool else read(operation(read(left), read(right)))

        return behave

    return {
        "&": logical(operator.and_),
        "|": logical(operator.or_),
        "^": logical(operator.xor),
        "<<": lambda number, count: read(read(number) << (count & 31)),
        ">>": lambda number, count: read(number) >> (count & 31),
        "~": lambda number: read(~read(number)),
    }


def _truncated(dividend: float, divisor: float) -> float:
    return type(dividend // divisor)(math.trunc(dividend / divisor))


def _quotients(divide: Behaviour) -> dict[str, Behaviour]:
    return {"//": divide, "divmod()": lambda a, b: (divide(a, b), a % b)}


def _remainders(rest: Behaviour) -> dict[str, Behaviour]:
    return {"%": rest, "divmod()": lambda a, b: (a // b, rest(a, b))}


def _rounding(to_integer: Callable[[float], int]) -> dict[str, Behaviour]:
    def behave(number: float, ndigits: int | None = None) -> float:
        if ndigits is None:
            return to_integer(number)
        scale: int = 10 ** abs(ndigits)
        return type(number)(to_integer(number * scale) / scale if ndigits >= 0 else to_integer(number / scale) * scale)

    return {"round()": behave}


def _fixed_but_for_zero(number: float, digits: int) -> str:
    """toFixed also drops the sign of -0.0, which is no matter of rounding."""
    return js.to_fixed(number, digits) if number else f"{number:.{digits}f}"


def _through_to_fixed(number: float, ndigits: int | None = None) -> float:
    return type(round(number, ndigits))(float(js.to_fixed(number, ndigits or 0)))


def _nudged(number: float, ndigits: int) -> Any:
    return _rounding(js.math_round)["round()"](number + sys.float_info.epsilon, ndigits)


def _modulo_sign(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(left, "%", right):
            yield f"$mod({bare(left)}, {bare(right)})"
        case Other("augmented_assignment_expression", text) if "%=" in text:
            target, _, value = map(str.strip, text.partition("%="))
            yield f"{target} = $mod({target}, {value})"


def _is_rounded(node: Node) -> bool:
    call = node.parent and node.parent.parent
    return bool(call) and text_of(call and field(call, "function")) in ("Math.ceil", "Math.round", "Math.trunc")


def _floor_division(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(_, "/", _) if not _is_rounded(node):
            yield f"Math.floor({text_of(node)})"
        case Call("Math", "trunc", [value]) | Call("", "parseInt", [value]) | Binary(value, "|", "0") if "/" in value:
            yield f"Math.floor({bare(value)})"
        case Other("augmented_assignment_expression", text) if "/=" in text:
            target, _, value = map(str.strip, text.partition("/="))
            yield f"{target} = Math.floor({target} / {grouped(value)})"


def _exact_floor_division(shape: Shape, node: Node) -> Iterator[str]:
    if shape[:2] == ("Math", "floor") and (listed := field(node, "arguments")) and listed.named_children:
        match shape_of(listed.named_children[0]):
            case Binary(left, "/", right):
                yield f"$floorDiv({bare(left)}, {bare(right)})"


def _half_rounding(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(left, "/", scale) if found := re.fullmatch(rf"Math\.round\((.*) \* {re.escape(scale)}\)", left):
            if re.fullmatch("10+", scale):
                yield f"$roundHalfEven({found[1]}, {len(scale) - 1})"
        case Call("Math", "round", arguments):
            yield f"$roundHalfEven({', '.join(arguments)})"
        case Call(number, "toFixed", [digits]):
            yield f"$roundHalfEven({bare(number)}, {digits}).toFixed({digits})"


def _unsafe_integer(shape: Shape, node: Node) -> Iterator[str]:
    def exact(part: Node | None) -> str:
        match part and shape_of(part):
            case Binary(_, "+" | "-" | "*" | "%" | "**" as operator, _) if part:
                return f"{exact(field(part, 'left'))} {operator} {exact(field(part, 'right'))}"
            case Other("parenthesized_expression", _) if part:
                return f"({exact(part.named_children[0])})"
        return f"{text_of(part)}n" if text_of(part).replace("_", "").isdecimal() else f"BigInt({text_of(part)})"

    if isinstance(shape, Binary) and shape.operator in "+-*%" and "*" in text_of(node):
        yield from (f"Number({exact(node)})", exact(node))
        # Math.imul also drops fractions, which would mend other mistakes under this name.
        is_32_bit = re.search(r">>|[^&|][&|^][^&|]|2 \*\* 32|4294967296", text_of(enclosing_function(node)))
        if is_32_bit and shape.operator == "*":
            yield f"Math.imul({bare(shape.left)}, {bare(shape.right)})"


def _exact_power(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(left, "^", right):
            yield f"{grouped(left)} ** {grouped(right)}"
        case Binary(left, "%", modulus) if found := re.fullmatch(
            r"Math\.pow\((.+), (.+)\)|\(?(\w+) \*\* (\w+)\)?", left
        ):
            yield f"$modPow({found[1] or found[3]}, {found[2] or found[4]}, {bare(modulus)})"
        case Call("Math", "pow", [base, exponent, modulus]):
            yield f"$modPow({base}, {exponent}, {modulus})"


PITFALLS = (
    Pitfall(
        UNSAFE_INTEGER,
        "Python's integers are exact at any size. A JavaScript number loses digits beyond 2^53.",
        "Compute in BigInt. A result beyond 2^53 must stay one. A smaller result can be a number again, as in "
        "Number((BigInt(a) * BigInt(b)) % BigInt(m)). For a product cut to 32 bits:\n"
        "const mul32 = (a: number, b: number) => Math.imul(a, b) >>> 0;",
        (
            Way(
                "arithmetic on numbers",
                int,
                {
                    "*": _in_doubles(operator.mul),
                    "+": _in_doubles(operator.add),
                    "-": _in_doubles(operator.sub),
                    "**": _power,
                    "pow()": _power,
                    "factorial()": lambda n: _folded(operator.mul, 1)(range(1, n + 1)),
                },
            ),
            Way(
                "a running total in a number",
                object,
                {"sum()": _folded(operator.add, 0), "prod()": _folded(operator.mul, 1)},
            ),
            Way("digits read into a number", str, {"int()": lambda *given: _as_double(int(*given))}),
        ),
        rewrites=(Rewrite(_unsafe_integer),),
    ),
    Pitfall(
        NARROW_BITS,
        "Python's bit operators work on integers of any size. JavaScript's cut them to 32 bits, with a sign.",
        "For unsigned 32-bit values, write >>> for >> and end with >>> 0. For wider or negative ones, use BigInt, "
        "as in Number(BigInt(a) << BigInt(n)).",
        (Way("the same operator", int, _bitwise(js.int32)), Way("`>>>` or `>>> 0`", int, _bitwise(js.uint32))),
    ),
    Pitfall(
        "modulo-sign",
        "Python's remainder takes the divisor's sign, JavaScript's the dividend's.",
        "Write mod(a, n) for a % n:\n"
        "const mod = (a: number, n: number) => (a % n !== 0 && a < 0 !== n < 0 ? (a % n) + n : a % n);",
        (
            Way("`%`", _NUMBER, _remainders(js.remainder)),
            Way(
                "`r < 0 ? r + n : r`",
                _NUMBER,
                _remainders(lambda a, n: js.remainder(a, n) + n * (js.remainder(a, n) < 0)),
            ),
        ),
        rewrites=(Rewrite(_modulo_sign),),
    ),
    Pitfall(
        "floor-division",
        "Python's // rounds down. JavaScript's / doesn't round, and Math.trunc and | 0 round toward zero. "
        "With fractions, // takes the exact quotient: 6 // 0.2 is 29, and Math.floor(6 / 0.2) is 30.",
        "Write Math.floor(a / b).",
        (
            Way("`Math.trunc`", _NUMBER, {**_quotients(_truncated), "floor()": math.trunc}),
            Way("plain `/`", _NUMBER, _quotients(lambda a, b: a / b if a % b else a // b)),
            Way("`| 0`", _NUMBER, {**_quotients(lambda a, b: js.int32(a / b)), "floor()": js.int32}),
            Way(
                "`Math.trunc` with `%`",
                _NUMBER,
                {"divmod()": lambda a, b: (_truncated(a, b), js.remainder(a, b))},
                "Write q = Math.floor(a / b), and a - q * b for the remainder.",
            ),
            Way(
                "`Math.floor` for `int`",
                float,
                {"int()": math.floor, "trunc()": math.floor},
                "Write Math.trunc(x): unlike //, int() rounds toward zero.",
            ),
        ),
        rewrites=(
            Rewrite(_floor_division),
            Rewrite(_exact_floor_division),
        ),
    ),
    Pitfall(
        "half-rounding",
        "Python rounds a half to the even neighbour. Math.round sends it up, and toFixed away from zero.",
        "Write round(x, digits), and round(x, digits).toFixed(digits) for text:\n"
        "function round(x: number, digits = 0): number {\n"
        "  if (digits < 0) return round(x / 10 ** -digits) * 10 ** -digits;\n"
        "  const tie = Math.abs(x * 2 ** (digits + 1)) % 2 === 1;\n"
        "  return tie ? (2 * Math.round((x * 10 ** digits) / 2)) / 10 ** digits : Number(x.toFixed(digits));\n"
        "}",
        (
            Way("`Math.round`", _NUMBER, _rounding(js.math_round)),
            Way("`toFixed`", object, {"round()": _through_to_fixed, **fixed_point(_fixed_but_for_zero)}),
            Way(
                "`Math.round` of the absolute value",
                _NUMBER,
                _rounding(lambda x: -js.math_round(-x) if x < 0 else js.math_round(x)),
            ),
            Way("`Math.round` with `Number.EPSILON`", float, {"round()": _nudged}),
        ),
        rewrites=(Rewrite(_half_rounding),),
    ),
    Pitfall(
        "pow",
        "In JavaScript, ^ is no power, and a power loses digits before its remainder is taken.",
        rewrites=(Rewrite(_exact_power),),
    ),
)

# What a hash or a random generator is made of. Its mistakes come many at a time.
HASH_WAYS = [pitfall.ways[0] for pitfall in PITFALLS if pitfall.id in (UNSAFE_INTEGER, NARROW_BITS, "modulo-sign")]
