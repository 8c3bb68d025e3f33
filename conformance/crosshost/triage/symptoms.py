"""What a failure looks like from outside: how its values differ, and what is odd about its input."""

import math
from collections.abc import Hashable, Iterator
from datetime import datetime

from crosshost.check.failure import Failure
from crosshost.compare.rules import Difference
from crosshost.values.canonical import parse
from crosshost.values.simpler import parts
from crosshost.values.stored import Json, is_tag, restore, scalar_in

# Numbers that differ by less than this share differ by rounding, not by logic.
_NOISE = 1e-4
_HUGE = 2**20


def main_differences(failure: Failure) -> list[Difference]:
    """Those in the state, if there are any, since a result mostly follows from it. Rounding noise counts last."""
    real = [difference for difference in failure.mismatch.differences if not _is_rounding(difference)] or list(
        failure.mismatch.differences
    )
    return [difference for difference in real if difference.steps[0] == "state"] or real


def numbers(difference: Difference) -> tuple[float, float] | None:
    """Both sides, if they are finite numbers or instants."""
    left, right = _number(difference.expected), _number(difference.actual)
    return None if left is None or right is None else (left, right)


def _number(text: str | None) -> float | None:
    if text and text[0] in "-0123456789":
        return float(text)
    if text and text.startswith('{"#decimal":"') and (scalar := scalar_in(parse(text))):
        return float(scalar[1]) if math.isfinite(scalar[1]) else None
    if text and text.startswith('{"#instant":"'):
        try:
            return datetime.fromisoformat(parse(text)["#instant"]).timestamp()
        except ValueError:
            return None
    return None


def offset(difference: Difference) -> float | None:
    return (both := numbers(difference)) and both[1] - both[0]


def is_noise(failure: Failure) -> bool:
    """Whether all that differs is the last digits of fractions."""
    return bool(failure.mismatch.differences) and all(map(_is_rounding, failure.mismatch.differences))


def _is_rounding(difference: Difference) -> bool:
    both = numbers(difference)
    if not both or (difference.expected or "").startswith("{") or all(number.is_integer() for number in both):
        return False
    return math.isclose(*both, rel_tol=_NOISE, abs_tol=_NOISE**2)


def direction(failure: Failure, *, magnitude: bool = False) -> Hashable:
    """Which way numbers are off, and by how many digits; for other values, their types."""
    if is_noise(failure):
        return "noise"
    ways: set[Hashable] = set()
    for difference in main_differences(failure):
        if (off := offset(difference)) is not None:
            ways.add((off > 0, magnitude and sum(abs(off) >= bound for bound in (1, 2, 10, 100, _HUGE))))
        else:
            ways.add((_type(difference.expected), _type(difference.actual)))
    return frozenset(ways)


def _type(text: str | None) -> str:
    if text is None:
        return "missing"
    return "number" if text[0] in "-0123456789" else text[:6] if text.startswith('{"#') else text[0]


def last_command(failure: Failure) -> Json:
    step = failure.step
    return failure.case.commands[step - 1] if step and step <= len(failure.case.commands) else None


def unusual_inputs(failure: Failure) -> frozenset[str]:
    """Which awkward values the failing command holds: "negative", "fraction", "huge", "accented" and so on."""
    return frozenset(unusual for _, part in parts(last_command(failure)) for unusual in _unusual_inputs(part))


def _unusual_inputs(value: Json) -> Iterator[str]:
    if is_tag(value) and "#number" in value:
        yield "not finite"
    elif type(value) in (int, float) or (is_tag(value) and "#bigint" in value):
        number = restore(value)
        tests = {"negative": number < 0, "fraction": number % 1 != 0, "huge": abs(number) >= _HUGE}
        yield from (name for name, holds in tests.items() if holds)
    elif type(value) is str and not value.isascii():
        yield "astral" if max(value) > "\uffff" else "accented"
    elif type(value) is str and value != value.strip():
        yield "padded"


def ends_its_case(failure: Failure) -> bool:
    """Whether the rest of the case goes uncompared."""
    return failure.step is not None and not failure.known and not failure.convention
