"""Guesses from the differing values alone, such as that one side rounds. None is tested by running anything."""

import json
import math
import re
from collections.abc import Sequence

from crosshost.causes.precision import FLOAT32, SINGLE_PRECISION, is_float32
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
    decimals_of,
    digits_of,
    is_noise,
    is_shortened,
    number_pairs,
    reordered_above,
)
from crosshost.findings import Cause
from crosshost.suite.model import Suite
from crosshost.triage.symptoms import last_command
from crosshost.triage.tolerance import DOUBLE, SINGLE, Error, Tolerance, bound_for, fitting, scale_of
from crosshost.values.canonical import parse
from crosshost.values.paths import Steps, format_path, generalize
from crosshost.words import counted, listed

# The hints that one `compare` rule with a tolerance settles.
OF_PRECISION = (NOISE, ROUNDED, FLOAT32)
_LAST_DIGITS = 1e-14
# A few roundings to float32 leave a relative error below this.
_FLOAT32_DIGITS = 1e-6
# A rounding seldom moves a number by less than this share of its last decimal.
_LEAST_OF_A_UNIT = 1e-3
# Beyond a rounding to two decimals, a tolerance would let ordinary bugs through.
_LARGEST_ACCEPTED_ROUNDING = 0.0051
# A port that rounds finely at every step drifts, by up to this many units of the last.
_DRIFT = 200
_SHOWN_RULES = 12


def hint_id(failure: Failure, *, hosts_differ: bool) -> str | None:
    if (failure.mismatch.expected_error is None) != (failure.mismatch.actual_error is None):
        return RAISES
    if (errors := _errors(failure)) and (found := _precision_hint(errors)):
        return found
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


def hint(
    suite: Suite, id: str, failures: Sequence[Failure], *, hosts_differ: bool, later: Sequence[Error] = ()
) -> Cause:
    """`later` are the errors after the failing steps, which a tolerance has to accept too."""
    first = failures[0]
    errors = [error for failure in failures for error in _errors(failure)] if id in OF_PRECISION else []
    if id == NOISE:
        why, fix = _noise(suite, [*errors, *later])
    elif id == FLOAT32:
        why, fix = _float32(suite, [*errors, *later])
    elif id == ROUNDED:
        decimals = max(_rounded_to(_number_pairs(failure)) or 0 for failure in failures)
        why, fix = _rounding(suite, [one.pair for one in errors], [one.pair for one in later], decimals)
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
    for pair in pairs:
        if pair.error("abs") > _largest_rounding(pair, decimals) or (
            decimals < FINE_DECIMALS and not is_shortened(pair)
        ):
            return None
    return decimals if len({_port_rounds(pair) for pair in pairs if is_shortened(pair)}) == 1 else None


def _largest_rounding(pair: Pair, decimals: int) -> float:
    return 10.0**-decimals * (_DRIFT * max(abs(pair.expected), 1) if decimals >= FINE_DECIMALS else 0.5000001)


def _port_rounds(pair: Pair) -> bool:
    return decimals_of(pair.actual) < decimals_of(pair.expected)


def _errors(failure: Failure) -> list[Error]:
    scale = scale_of(last_command(failure))
    return [Error(pair, scale) for pair in _number_pairs(failure)]


def _shows_float32(pairs: Sequence[Pair]) -> bool:
    return any(is_float32(number) for pair in pairs for number in pair[1:])


def _is_a_round_step(pair: Pair) -> bool:
    """A timestamp that is off by one second has a tiny relative error too, but no rounding gave it."""
    error = pair.error("abs")
    return error > SINGLE.absolute and math.isclose(error, float(f"{error:.2g}"), rel_tol=SINGLE.relative)


def _precision_hint(errors: Sequence[Error]) -> str | None:
    """NOISE, ROUNDED or FLOAT32, if the errors are all of such a size."""
    pairs = [error.pair for error in errors]
    if all(is_noise(pair, _LAST_DIGITS) for pair in pairs):
        return NOISE
    is_noisy = all(is_noise(one.pair, ACCUMULATED_NOISE) or one.is_cancellation(DOUBLE) for one in errors)
    is_single = all(one.is_relative(SINGLE) or one.is_cancellation(SINGLE) for one in errors)
    if is_single and not is_noisy and _shows_float32(pairs):
        return FLOAT32
    decimals = _rounded_to(pairs)
    # 0.1 beside 0.1000000015 is far closer than a rounding to one decimal would leave it.
    if decimals is not None and max(pair.error("abs") for pair in pairs) >= _LEAST_OF_A_UNIT * 10.0**-decimals:
        return ROUNDED
    if is_noisy:
        return NOISE
    if all(is_noise(pair, _FLOAT32_DIGITS) and not _is_a_round_step(pair) for pair in pairs):
        return FLOAT32
    return None if decimals is None else ROUNDED


def _sizes(tolerance: Tolerance, *, in_ulps: bool) -> str:
    sizes = []
    if tolerance.relative:
        error, ulps = (max(pair.error(unit) for pair in tolerance.relative) for unit in ("rel", "ulps"))
        sizes.append(f"{counted(int(ulps), 'ulp')} (a relative {error:.2g})" if in_ulps else f"a relative {error:.2g}")
    if tolerance.absolute:
        sizes.append(f"{max(pair.error('abs') for pair in tolerance.absolute):.2g} beside zero")
    return listed(sizes) if sizes else f"{max(pair.error('abs') for pair in tolerance.beyond):.2g}"


def _acceptance(suite: Suite, accepted: Sequence[Pair], rule: str, *, left: int) -> str:
    """`left` values differ by more than the rule accepts."""
    if not accepted:
        return ""
    rest = f" (but for {counted(left, 'value')} of these cases, too far off to be rounding)" if left else ""
    return _rules(suite, f"To accept it{rest}, add", [pair.steps for pair in accepted], rule)


def _advice(suite: Suite, tolerance: Tolerance) -> str:
    return _acceptance(suite, tolerance.relative + tolerance.absolute, tolerance.rule, left=len(tolerance.beyond))


def _noise(suite: Suite, errors: Sequence[Error]) -> tuple[str, str]:
    tolerance = fitting(errors, DOUBLE)
    why = (
        f"The numbers differ in their last digits only, by up to {_sizes(tolerance, in_ulps=True)}. "
        "Functions such as exp and pow vary between hosts, and a sum varies with its order."
    )
    return why, _advice(suite, tolerance) or "Compute it in the reference's order."


def _float32(suite: Suite, errors: Sequence[Error]) -> tuple[str, str]:
    tolerance = fitting(errors, SINGLE)
    why = f"The numbers differ by up to {_sizes(tolerance, in_ulps=False)}"
    if _shows_float32([error.pair for error in errors]):
        why += ", and some are exactly float32 values."
    else:
        why += ". A float32 on one side does that, and so does a constant with too few digits."
    return why, f"{SINGLE_PRECISION.fix} {_advice(suite, tolerance)}".strip()


def _rounding(suite: Suite, pairs: Sequence[Pair], later: Sequence[Pair], decimals: int) -> tuple[str, str]:
    side = "port" if _port_rounds(next(filter(is_shortened, pairs))) else "reference"
    accepted = [*pairs, *(pair for pair in later if pair.error("abs") <= _largest_rounding(pair, decimals))]
    error = max(pair.error("abs") for pair in accepted)
    why = (
        f"The {side}'s numbers seem to be rounded to {counted(decimals, 'decimal')}. They are off by up to {error:.2g}."
    )
    advice = "Round on both sides or on neither."
    if error > _LARGEST_ACCEPTED_ROUNDING:
        return why, advice
    bound = bound_for(error) if decimals >= FINE_DECIMALS else bound_for(min(error, 10.0**-decimals / 5))
    left = len(pairs) + len(later) - len(accepted)
    return why, f"{advice} {_acceptance(suite, accepted, f'{{ abs = {bound} }}', left=left)}"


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
    name = suite.table_name if re.fullmatch(r"[A-Za-z0-9_-]+", suite.table_name) else json.dumps(suite.table_name)
    lines = (f"{json.dumps(pattern, ensure_ascii=False)} = {rule}" for pattern in patterns)
    return "\n".join([f"{advice} under [tool.crosshost.suites.{name}.compare]:", *lines])
