"""Guesses from the differing values alone, such as that one side rounds. None is tested by running anything."""

import json
import math
import re
from collections.abc import Sequence

from crosshost.check.failure import Failure
from crosshost.compare.likeness import (
    ACCUMULATED_NOISE,
    FINE_DECIMALS,
    HOSTS,
    NOISE,
    RAISES,
    REORDERED,
    ROUNDED,
    Pair,
    cancels,
    decimals_of,
    digits_of,
    is_noise,
    is_shortened,
    number_pairs,
    reordered_above,
)
from crosshost.findings import Cause
from crosshost.suite.model import Suite
from crosshost.values.canonical import parse
from crosshost.values.paths import Steps, format_path, generalize
from crosshost.words import counted, listed

_LAST_DIGITS = 1e-14
# A port that rounds finely at every step drifts, by up to this many units of the last.
_DRIFT = 200
_SHOWN_RULES = 12


def hint_id(failure: Failure, *, hosts_differ: bool) -> str | None:
    if (failure.mismatch.expected_error is None) != (failure.mismatch.actual_error is None):
        return RAISES
    if pairs := _number_pairs(failure):
        if all(is_noise(pair, _LAST_DIGITS) for pair in pairs):
            return NOISE
        if _rounded_to(pairs) is not None:
            return ROUNDED
        if all(is_noise(pair, ACCUMULATED_NOISE) for pair in pairs):
            return NOISE
    if _reordered_lists(failure):
        return REORDERED
    return HOSTS if hosts_differ else None


def may_be_chance(failure: Failure, hint: str | None) -> bool:
    """Whether a plain bug would now and then give this hint, as 2.4 against 2 does."""
    return hint == REORDERED or (hint == ROUNDED and (_rounded_to(_number_pairs(failure)) or 0) < 2)


def is_one_round_number(failures: Sequence[Failure]) -> bool:
    """Whether all that speaks for rounding is one number such as 0.001, which may as well be a bound or a default."""
    pairs = [pair for failure in failures for pair in _number_pairs(failure) if is_shortened(pair)]
    shorter = {min(pair[1:], key=decimals_of) for pair in pairs}
    return len(shorter) == 1 and digits_of(shorter.pop()) == 1


def hint(suite: Suite, id: str, failures: Sequence[Failure], *, hosts_differ: bool) -> Cause:
    first = failures[0]
    pairs = [pair for failure in failures for pair in _number_pairs(failure)] if id in (NOISE, ROUNDED) else []
    if id == NOISE:
        why, fix = _noise(suite, pairs)
    elif id == ROUNDED:
        decimals = max(_rounded_to(_number_pairs(failure)) or 0 for failure in failures)
        why, fix = _rounding(suite, pairs, decimals)
    elif id == REORDERED:
        lists = [path for failure in failures for path in _reordered_lists(failure)]
        why = "Both sides have the same items, in another order."
        fix = _rules(suite, "Order them as the reference does. If their order means nothing, add", lists, '"unordered"')
    elif id == RAISES and first.mismatch.expected_error:
        why = (
            f"The reference raises {first.mismatch.expected_error.classes[0]}, and the port goes on. "
            "JavaScript has values, such as undefined, NaN and Infinity, for much that Python refuses."
        )
        fix = "Check for this input in the port and throw, or accept it in the reference."
    elif id == RAISES and first.mismatch.actual_error:
        why = f"The port throws {first.mismatch.actual_error.classes[0]}, and the reference goes on."
        fix = "Handle this input in the port, or refuse it in the reference."
    else:
        why, fix = "", "Look for what engines are free to do differently: Math's functions, Intl, dates and locales."
    if hosts_differ:
        others = f"unlike {listed(first.others.agreeing)}" if first.others.agreeing else "and others give yet another"
        why += f"\nThe hosts differ among themselves: this is the frame of {listed(first.hosts)}, {others}."
    return Cause(id, confirmed=False, why=why.strip(), fix=fix)


def _number_pairs(failure: Failure) -> list[Pair]:
    """The differing numbers, or none if anything else differs."""
    pairs: list[Pair | None] = []
    for difference in failure.mismatch.differences:
        if difference.expected is None or difference.actual is None:
            return []
        pairs += number_pairs(difference.steps, parse(difference.expected), parse(difference.actual))
    return [] if None in pairs else [pair for pair in pairs if pair]


def _rounded_to(pairs: Sequence[Pair]) -> int | None:
    """The decimals to which one side is the other rounded. Values computed from rounded ones may stand beside."""
    shorter = [min(pair[1:], key=decimals_of) for pair in pairs if is_shortened(pair)]
    if not shorter:
        return None
    decimals = max(map(decimals_of, shorter))
    unit = 10.0**-decimals
    for pair in pairs:
        drift = _DRIFT * max(abs(pair.expected), 1) if decimals >= FINE_DECIMALS else 0.5000001
        if pair.error("abs") > unit * drift or (decimals < FINE_DECIMALS and not is_shortened(pair)):
            return None
    return decimals if len({_port_rounds(pair) for pair in pairs if is_shortened(pair)}) == 1 else None


def _port_rounds(pair: Pair) -> bool:
    return decimals_of(pair.actual) < decimals_of(pair.expected)


def _noise(suite: Suite, pairs: Sequence[Pair]) -> tuple[str, str]:
    relative = [pair for pair in pairs if not cancels(pair)]
    sizes, bounds = [], []
    if relative:
        error, ulps = (max(pair.error(unit) for pair in relative) for unit in ("rel", "ulps"))
        sizes.append(f"{counted(int(ulps), 'ulp')} (a relative {error:.2g})")
        bounds.append(f"rel = {_bound(error)}")
    if error := max((pair.error("abs") for pair in pairs if cancels(pair)), default=0):
        sizes.append(f"{error:.2g} beside zero")
        bounds.append(f"abs = {_bound(error)}")
    why = (
        f"The numbers differ in their last digits only, by up to {listed(sizes)}. Functions such as exp and pow vary "
        "between hosts, and a sum varies with its order."
    )
    return why, _rules(suite, "To accept it, add", [pair.steps for pair in pairs], f"{{ {', '.join(bounds)} }}")


def _rounding(suite: Suite, pairs: Sequence[Pair], decimals: int) -> tuple[str, str]:
    side = "port" if _port_rounds(next(filter(is_shortened, pairs))) else "reference"
    error = max(pair.error("abs") for pair in pairs)
    why = (
        f"The {side}'s numbers seem to be rounded to {counted(decimals, 'decimal')}. They are off by up to {error:.2g}."
    )
    bound = _bound(error) if decimals >= FINE_DECIMALS else f"{10.0**-decimals:g}"
    advice = "Round on both sides or on neither. To accept it, add"
    return why, _rules(suite, advice, [pair.steps for pair in pairs], f"{{ abs = {bound} }}")


def _bound(error: float) -> str:
    """A power of ten with room to spare: only the first differing steps were seen, and errors grow."""
    return f"1e{max(math.ceil(math.log10(error)) + 2, -300)}"


def _reordered_lists(failure: Failure) -> list[Steps]:
    """The lists whose order accounts for every difference, or none."""
    if not failure.mismatch.expected or not failure.mismatch.actual:
        return []
    frames, found = (parse(failure.mismatch.expected), parse(failure.mismatch.actual)), list[Steps]()
    for difference in failure.mismatch.differences:
        if not any(difference.steps[: len(path)] == path for path in found):
            if (path := reordered_above(difference.steps, *frames)) is None:
                return []
            found.append(path)
    return found


def _rules(suite: Suite, advice: str, paths: Sequence[Steps], rule: str) -> str:
    patterns = sorted({generalize(format_path(path)) for path in paths})
    if len(patterns) > _SHOWN_RULES:
        patterns = sorted({str(path[0]) for path in paths})
    name = suite.name if re.fullmatch(r"[A-Za-z0-9_-]+", suite.name) else json.dumps(suite.name)
    lines = (f"{json.dumps(pattern, ensure_ascii=False)} = {rule}" for pattern in patterns)
    return "\n".join([f"{advice} under [tool.crosshost.suites.{name}.compare]:", *lines])
