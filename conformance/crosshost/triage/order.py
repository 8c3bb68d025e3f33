"""The order of findings: those on the tests' own inputs, then those on ordinary drawn inputs, then on extreme ones.

Explaining keeps to the same order. A suite is explained in one go, so it leaves its less ordinary findings alone while
the time that is left is needed for another suite's. For example, with 60 seconds and 30 suites that each fail a test,
no time goes to a drawn input.
"""

import time
import unicodedata
from collections.abc import Collection, Iterable
from datetime import date
from typing import get_args

from crosshost.check.failure import Failure
from crosshost.findings import Finding, InputKind
from crosshost.suite.interface import Interface
from crosshost.values.simpler import parts
from crosshost.values.stored import Json, scalar_in

# What is kept for each suite that waits with a more ordinary finding: about the time to find one patch.
_SECONDS_FOR_A_SUITE = 10
# Beyond these, a number is no amount or count of everyday work.
_LARGEST = 10**6
_SMALLEST = 1e-6
_LONGEST_TEXT = 200
_ORDINARY_YEARS = range(2000, 2100)
# The letters with accents end here.
_LAST_ORDINARY_CHARACTER = "\u017f"


def kind_of_inputs(failure: Failure, interface: Interface, written: Collection[str]) -> InputKind | None:
    """`written` are the names of the written and captured cases. A stale golden file is no matter of inputs."""
    case, step = failure.case, failure.step
    if failure.kind == "stale":
        return None
    if case.name in written:
        return "tests"
    # A machine itself says which commands it takes.
    if interface.lists_its_inputs:
        return "ordinary"
    commands = case.commands[step - 1 if step and interface.independent_steps else 0 : step]
    return "extreme" if any(_is_extreme(part) for _, part in parts([case.spec, *commands])) else "ordinary"


def _is_extreme(value: Json) -> bool:
    if type(value) is str:
        return len(value) > _LONGEST_TEXT or (
            not (value.isascii() and value.isprintable()) and any(map(_is_odd, value))
        )
    if type(value) in (int, float):
        return value != 0 and not _SMALLEST <= abs(value) <= _LARGEST
    if type(value) is not dict or not (scalar := scalar_in(value)):
        return False
    codec, content = scalar
    if isinstance(content, date):
        return content.year not in _ORDINARY_YEARS
    return codec.tag in ("#number", "#bigint") or not codec.is_ordinary(content)


def _is_odd(character: str) -> bool:
    if character in " \n\t":
        return False
    category = unicodedata.category(character)
    return category[0] in "CZ" or (character > _LAST_ORDINARY_CHARACTER and category != "Sc")


def rank(source: Failure | Finding) -> int:
    """The lower comes first."""
    return get_args(InputKind).index(source.inputs) if source.inputs else 0


def has_time_for(failure: Failure, waiting: Iterable[float], deadline: float) -> bool:
    """`waiting` has, for each suite that is yet to be explained, the rank of its first finding."""
    ahead = sum(other < rank(failure) for other in waiting)
    return not ahead or deadline - time.monotonic() > ahead * _SECONDS_FOR_A_SUITE


def most_ordinary_first(failures: Iterable[Failure]) -> list[Failure]:
    """The first failure stays first unless it is a divergence: of hangs or flaky cases, only it was examined."""
    first, *others = failures
    if first.kind != "divergence":
        return [first, *others]
    return sorted(
        [first, *others], key=lambda one: (one.kind != first.kind, rank(one), one.is_mixed, one.follows, one.is_large)
    )
