"""Mistakes that only `mutate` tries, such as `<=` for `<`. In a port, it takes a patch to show one."""

import operator

from crosshost.causes.model import Behaviour, Pitfall, Way


def _keeping(position: int) -> dict[str, Behaviour]:
    def keep(*values: object, key: object = None) -> object:
        return values[position] if len(values) > 1 else NotImplemented

    return {"min()": keep, "max()": keep}


PITFALLS = (
    Pitfall(
        "boundary",
        "A comparison takes in a bound that it should leave out, or the reverse.",
        ways=(
            Way("`<=` for `<`", object, {"<": operator.le}),
            Way("`<` for `<=`", object, {"<=": operator.lt}),
            Way("`>=` for `>`", object, {">": operator.ge}),
            Way("`>` for `>=`", object, {">=": operator.gt}),
        ),
        is_slip=True,
    ),
    Pitfall(
        "dropped-limit",
        "A `min` or `max` is left out.",
        ways=(
            Way("its first argument alone", object, _keeping(0)),
            Way("its last argument alone", object, _keeping(-1)),
        ),
        is_slip=True,
    ),
    Pitfall(
        "dropped-statement",
        "A statement is left out.",
        ways=(Way("left out", object, {"statement": lambda runs: False}),),
        is_slip=True,
    ),
)
