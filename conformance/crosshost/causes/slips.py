"""Mistakes that only `mutate` tries, such as `<=` for `<`. In a port, it takes a patch to show one."""

import decimal
import operator
from datetime import date
from decimal import Decimal

from crosshost.causes.model import Behaviour, Pitfall, Way


def _keeping(position: int) -> dict[str, Behaviour]:
    def keep(*values: object, key: object = None) -> object:
        return values[position] if len(values) > 1 else NotImplemented

    return {"min()": keep, "max()": keep}


def _rounding_by(mode: str) -> Way:
    def quantize(number: Decimal, exp: Decimal, *_: object, **__: object) -> Decimal:
        return number.quantize(exp, mode)

    def whole(number: Decimal, *_: object, **__: object) -> Decimal:
        return number.to_integral_value(mode)

    def rounded(number: Decimal, ndigits: int | None = None) -> Decimal | int:
        return int(whole(number)) if ndigits is None else quantize(number, Decimal(1).scaleb(-ndigits))

    behaviours: dict[str, Behaviour] = {".quantize()": quantize, ".to_integral_value()": whole, "round()": rounded}
    return Way(f"rounded by {mode}", Decimal, behaviours)


def _from_sunday(day: date) -> int:
    return day.isoweekday() % 7


_SLIPS = (
    Pitfall(
        "boundary",
        "",
        "",
        (
            Way("`<=` for `<`", object, {"<": operator.le}),
            Way("`<` for `<=`", object, {"<=": operator.lt}),
            Way("`>=` for `>`", object, {">": operator.ge}),
            Way("`>` for `>=`", object, {">=": operator.gt}),
        ),
    ),
    Pitfall(
        "dropped-limit",
        "",
        "",
        (Way("its first argument alone", object, _keeping(0)), Way("its last argument alone", object, _keeping(-1))),
    ),
    Pitfall("dropped-statement", "", "", (Way("left out", object, {"statement": lambda runs: False}),)),
    Pitfall(
        "rounding-mode",
        "",
        "",
        tuple(map(_rounding_by, (decimal.ROUND_HALF_UP, decimal.ROUND_HALF_EVEN, decimal.ROUND_DOWN))),
    ),
    Pitfall(
        "weekday-numbering",
        "",
        "",
        (Way("`getDay()`", date, {".weekday()": _from_sunday, ".isoweekday()": _from_sunday}),),
    ),
)
SLIPS = tuple(Pitfall(one.id, one.why, one.fix, one.ways, is_slip=True) for one in _SLIPS)
