"""Further cases of a suite, on which a suspected cause can be tested."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from crosshost.check.generation import GenerationFault, generated_cases
from crosshost.errors import InputError
from crosshost.golden import Reader
from crosshost.mutation.switched_reference import SwitchedReference
from crosshost.suite.case import Case
from crosshost.suite.model import Generate


def golden_cases(switched: SwitchedReference) -> Iterator[Case]:
    """There may be none: `fuzz` needs no golden file."""
    with suppress(InputError), Reader(switched.suite.golden_file) as reader:
        for entry in reader:
            yield entry.case


def drawn_cases(switched: SwitchedReference, cases: int) -> Iterator[Case]:
    """Generated cases other than the recorded ones, as far as the reference can give them."""
    if not switched.interface.cannot_draw:
        recorded = switched.suite.generate or Generate()
        settings = Generate(cases, recorded.steps, recorded.seed + 1)
        with suppress(InputError, GenerationFault):
            yield from generated_cases(switched.session, switched.suite, settings)


def calls(switched: SwitchedReference, cases: Iterable[Case]) -> Iterator[Case]:
    """A function's calls don't depend on each other, so each becomes a case."""
    for case in cases:
        if switched.interface.independent_steps:
            yield from (Case(case.name, [command], case.spec) for command in case.commands)
        else:
            yield case


def ending_at(switched: SwitchedReference, case: Case, step: int) -> Case:
    """What of the case is needed to get the frame of this step, as its last."""
    return Case(
        case.name, case.commands[max(step - 1, 0) if switched.interface.independent_steps else 0 : step], case.spec
    )


def take(cases: Iterable[Case], count: int, steps: int) -> list[Case]:
    """The first cases, up to either limit. None is longer than a tenth of `steps`."""
    taken, longest = list[Case](), max(steps // 10, 1)
    for case in cases:
        taken.append(case.until(longest))
        steps -= len(taken[-1].commands) + 1
        if len(taken) >= count or steps <= 0:
            break
    return taken
