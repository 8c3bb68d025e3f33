"""Decimal arithmetic, and the text of a rounded number."""

import decimal
import re
from collections.abc import Iterator
from decimal import Decimal

from crosshost.causes.model import Behaviour, Pitfall, Rewrite, Way
from crosshost.causes.shapes import (
    Binary,
    Call,
    Member,
    Node,
    Shape,
    bare,
    field,
    file_text,
    text_of,
)

_ROUNDINGS = ("ROUND_HALF_EVEN", "ROUND_HALF_UP", "ROUND_DOWN", "ROUND_UP", "ROUND_FLOOR", "ROUND_CEIL")


def _rounding_by(mode: str) -> Way:
    def quantize(number: Decimal, exp: Decimal, *_: object, **__: object) -> Decimal:
        return number.quantize(exp, mode)

    def whole(number: Decimal, *_: object, **__: object) -> Decimal:
        return number.to_integral_value(mode)

    def rounded(number: Decimal, ndigits: int | None = None) -> Decimal | int:
        return int(whole(number)) if ndigits is None else quantize(number, Decimal(1).scaleb(-ndigits))

    behaviours: dict[str, Behaviour] = {".quantize()": quantize, ".to_integral_value()": whole, "round()": rounded}
    return Way(f"rounded by {mode}", Decimal, behaviours)


def _decimal_rounding(shape: Shape, node: Node) -> Iterator[str]:
    for half_even in ("", ", true"):
        match shape:
            case Call(number, "toFixed", [digits]):
                yield f"$roundAsDecimal({bare(number)}, {digits}{half_even}).toFixed({digits})"
            case Binary(left, "/", scale) if found := re.fullmatch(r"Math\.round\((.*) \* (10+)\)", left):
                if found[2] == scale:
                    yield f"$roundAsDecimal({found[1]}, {len(scale) - 1}{half_even})"


def _rounding_mode(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Member(library, mode) if mode.startswith("ROUND_"):
            yield from (f"{library}.{other}" for other in _ROUNDINGS if other != mode)
        case Call(number, "toDecimalPlaces" | "toDP" | "toFixed" | "decimalPlaces" | "dp" as name, [digits]):
            yield from (
                f"{number}.{name}({digits}, {library}.{mode})"
                for library in _decimal_classes(file_text(node))
                for mode in _ROUNDINGS
            )
        case Call(number, "round", [digits]) if number != "Math":
            yield from (
                f"{number}.round({digits}, {library}.roundHalfEven)" for library in _decimal_classes(file_text(node))
            )


def _decimal_precision(shape: Shape, node: Node) -> Iterator[str]:
    text = text_of(node)
    if node.type == "pair" and text_of(field(node, "key")) == "precision":
        yield "precision: 28"
    elif node.type == "import_statement" and "decimal.js" in text and "precision:" not in file_text(node):
        for library in _decimal_classes(text):
            for rounding in ("", f", rounding: {library}.ROUND_HALF_EVEN"):
                yield f"{library}.set({{ precision: 28{rounding} }}){';' if text.endswith(';') else ''}"


def _decimal_classes(source: str) -> list[str]:
    return re.findall(r"""import (?:{ )?(\w+)(?: })? from ["'](?:decimal|big|bignumber)\.js""", source)


def _negative_zero(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(number, "toFixed", [digits]):
            yield f"$signedFixed({bare(number)}, {digits})"


PITFALLS = (
    Pitfall(
        "decimal-rounding",
        "Python rounds the decimal digits, and the port the nearest binary fraction: that of 2.675 lies just below it.",
        rewrites=(Rewrite(_decimal_rounding),),
    ),
    Pitfall(
        "rounding-mode",
        "The two sides round by different rules. Python's Decimal takes a half to the even neighbour unless told "
        "otherwise, and JavaScript's libraries take it up.",
        ways=tuple(map(_rounding_by, (decimal.ROUND_HALF_UP, decimal.ROUND_HALF_EVEN, decimal.ROUND_DOWN))),
        is_slip=True,
        rewrites=(Rewrite(_rounding_mode),),
    ),
    Pitfall(
        "decimal-precision",
        "Python's Decimal keeps 28 significant digits of each result, and rounds a half to the even neighbour. "
        "decimal.js keeps 20 and rounds it up, unless told otherwise.",
        rewrites=(Rewrite(_decimal_precision, sign=re.compile(r"\d[\d.]{17}")),),
    ),
    Pitfall(
        "negative-zero",
        "Python writes the sign of a negative zero, as in -0.00. JavaScript leaves it out.",
        rewrites=(Rewrite(_negative_zero),),
    ),
)
