"""Works out the tolerance that accepts the rounding errors of some failing cases, and little more.

A failure holds only its case's first wrong step, and errors grow. So the cases run to their end, and the bound is the
next power of ten with room above the largest error. An error that is too large to be rounding never widens it.
For example, relative errors of up to 6e-8 give `{ rel = 1e-6 }`, even if some later step is off by a half.
"""

import math
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from crosshost.check.failure import Failure
from crosshost.compare.likeness import ACCUMULATED_NOISE, Pair, cancels, number_pairs
from crosshost.compare.rules import Comparer
from crosshost.hosts.deadline import is_late
from crosshost.hosts.host import Batch
from crosshost.hosts.session import Session
from crosshost.suite.model import REFERENCE, Rule, Suite, is_browser
from crosshost.values.canonical import parse
from crosshost.values.codecs.arrays import NumericArray
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER
from crosshost.values.paths import Pattern
from crosshost.values.simpler import parts
from crosshost.values.stored import Json, scalar_in
from crosshost.values.trace import ALL_FRAMES

# Cases run to their end until they have this many steps between them.
_MOST_STEPS = 20_000
# A bound is at least this many times the largest error seen, since other inputs will err a little more.
_ROOM = 4
_SMALLEST_EXPONENT = -300
_NOISE_BOUNDS = {"rel": ACCUMULATED_NOISE, "abs": 1e-13}


class Precision(NamedTuple):
    """The largest errors that rounding to one kind of float can plausibly cause."""

    relative: float
    # Where large numbers cancel, the error is a share of those. It is at most this share, and at most this size.
    of_inputs: float
    absolute: float
    # It holds all whole numbers up to this, so they don't differ by rounding.
    exact_up_to: int


DOUBLE = Precision(relative=1e-9, of_inputs=1e-14, absolute=1e-9, exact_up_to=MAX_SAFE_INTEGER)
SINGLE = Precision(relative=1e-4, of_inputs=1e-6, absolute=1e-4, exact_up_to=2**24)


class Error(NamedTuple):
    pair: Pair
    # The size of the largest number that the step was given.
    scale: float

    def is_relative(self, precision: Precision) -> bool:
        return not self._is_exact(precision) and self.pair.error("rel") <= precision.relative

    def is_cancellation(self, precision: Precision) -> bool:
        most = min(precision.of_inputs * self.scale, precision.absolute)
        return cancels(self.pair) or self.pair.error("abs") <= most

    def _is_exact(self, precision: Precision) -> bool:
        return all(number == int(number) and abs(number) <= precision.exact_up_to for number in self.pair[1:])


class Tolerance(NamedTuple):
    # Those that a relative bound accepts, those that need an absolute one, and those too large for either.
    relative: list[Pair]
    absolute: list[Pair]
    beyond: list[Pair]

    @property
    def rule(self) -> str:
        units = (("rel", self.relative), ("abs", self.absolute))
        bounds = (f"{unit} = {bound_for(max(pair.error(unit) for pair in pairs))}" for unit, pairs in units if pairs)
        return f"{{ {', '.join(bounds)} }}"


def fitting(errors: Sequence[Error], precision: Precision) -> Tolerance:
    # An absolute bound applies to every value at its path, so it must be small beside the usual one.
    usual = median(abs(error.pair.expected) for error in errors)
    tolerance = Tolerance([], [], [])
    for error in errors:
        is_small = cancels(error.pair) or error.pair.error("abs") <= usual * precision.relative
        if error.is_relative(precision):
            tolerance.relative.append(error.pair)
        elif error.is_cancellation(precision) and is_small:
            tolerance.absolute.append(error.pair)
        else:
            tolerance.beyond.append(error.pair)
    return tolerance


def despite_noise(suite: Suite) -> Suite:
    """The suite with a tolerance for a double's last digits.

    An edit that removes a float32 is right even if NumPy then still sums in another order than the port does.
    """
    noise = (Rule(Pattern.parse(root), "tolerance", _NOISE_BOUNDS) for root in ("result", "state"))
    return suite.variant(rules=(*suite.rules, *noise))


def bound_for(error: float) -> str:
    return f"1e{max(math.ceil(math.log10(error * _ROOM)), _SMALLEST_EXPONENT)}"


def scale_of(command: Json) -> float:
    return max((abs(number) for number in _numbers_in(command) if math.isfinite(number)), default=0)


def _numbers_in(command: Json) -> Iterator[float]:
    for _, part in parts(command):
        if type(part) in (int, float):
            yield part
        elif (scalar := scalar_in(part)) and isinstance(scalar[1], NumericArray):
            yield from scalar[1].items


def later_errors(session: Session, suite: Suite, failures: Sequence[Failure]) -> list[Error]:
    """The numbers that differ after the failing steps, when the cases run on."""
    chosen, steps = dict[int, Failure](), 0
    for failure in failures:
        if len(failure.case.commands) > (failure.step or 0) and id(failure.case) not in chosen and steps < _MOST_STEPS:
            chosen[id(failure.case)] = failure
            steps += len(failure.case.commands)
    if not chosen or is_late(session):
        return []
    batch = Batch(suite, [failure.case for failure in chosen.values()])
    expected = session.host(REFERENCE).run_later(batch, keep=ALL_FRAMES)
    actual = session.host(min(failures[0].hosts, key=is_browser)).run_later(session.translate(batch), keep=ALL_FRAMES)
    comparer, errors = Comparer(suite.rules), list[Error]()
    for failure, python, port in zip(chosen.values(), expected.result(), actual.result(), strict=True):
        frames = zip(python.frames, port.frames, strict=False) if python and port else ()
        for step, (ours, theirs) in enumerate(frames):
            if step > (failure.step or 0) and ours != theirs:
                scale = scale_of(failure.case.commands[step - 1])
                for one in comparer.differences(ours, theirs):
                    both = one.expected and one.actual and (parse(one.expected), parse(one.actual))
                    pairs = number_pairs(one.steps, *both) if both else ()
                    errors += (Error(pair, scale) for pair in pairs if pair)
    return errors
