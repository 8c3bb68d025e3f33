"""Asking the reference for generated cases."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice

from crosshost.check.coverage import MOST_MEASURED_STEPS, ReferenceMeter
from crosshost.errors import InputError
from crosshost.hosts.process import HostFault
from crosshost.hosts.session import Session
from crosshost.suite.case import Case, generated_name
from crosshost.suite.interface import Interface
from crosshost.suite.model import Generate, Suite
from crosshost.worker.messages import DrawCases

# For each case that is wanted, this many more are drawn to choose from, up to a number of steps in all.
_SPARE_DRAWS, _MOST_SPARE_STEPS = 4, 12_000
_MOST_REPLACED = 100
# The usual numbers of cases are enough for this many functions or methods.
_USUAL_FUNCTIONS = 25


def in_proportion(cases: int, interface: Interface) -> int:
    """The usual number of cases, or more for a large module or class, so that each function gets as many calls."""
    return max(cases, cases * len(interface.operations) // _USUAL_FUNCTIONS)


def generate_for_calls(interface: Interface) -> Generate:
    """What a new suite of calls generates. A call has no states to get through, so fewer steps reach as far."""
    return Generate(cases=in_proportion(100, interface), steps=25)


def generated_cases(session: Session, suite: Suite, settings: Generate) -> Generator[Case, None, None]:
    """If the reference hangs or dies, the last case is the one that leads there, so that running it tells where."""
    source, number = session.reference("generate"), 0
    try:
        with closing(source.stream(suite, DrawCases(settings.seed, range(settings.cases), settings.steps))) as drawing:
            for drawn in drawing:
                number += 1
                case = Case(generated_name(number), drawn.commands, drawn.spec)
                suite.inputs.check_patch(case, "Correct the reference's specs(), or the schema.")
                yield case
    except HostFault as fault:
        unfinished = None
        with suppress(HostFault):
            for drawn in source.stream(
                suite, DrawCases(settings.seed, range(number, number + 1), settings.steps, True)
            ):
                unfinished = None if drawn.finished else drawn
        if unfinished:
            yield Case(generated_name(number + 1), unfinished.commands, unfinished.spec)
        raise GenerationFault(f"while {generated_name(number + 1)} was drawn, {fault.message}", fault) from None


class GenerationFault(Exception):
    def __init__(self, message: str, fault: HostFault):
        super().__init__(message)
        self.kind = fault.kind


def telling_cases(session: Session, suite: Suite, settings: Generate, meter: ReferenceMeter) -> Iterator[Case]:
    """The generated cases. More are drawn than are wanted, and those that reach further take the last ones' places.

    `meter` has seen the written cases.
    """
    spare_places = min(settings.cases // 2, _MOST_REPLACED)
    spare_draws = min(_SPARE_DRAWS * settings.cases, _MOST_SPARE_STEPS // settings.steps) if spare_places else 0
    candidates: list[Case] = []
    waiting: list[Case] = []
    with closing(generated_cases(session, suite, replace(settings, cases=settings.cases + spare_draws))) as drawn:
        for case in islice(drawn, settings.cases - spare_places):
            yield case
            if meter.steps + len(waiting) * settings.steps < MOST_MEASURED_STEPS:
                waiting.append(case)
        try:
            candidates += islice(drawn, spare_places)
        except GenerationFault:
            yield from candidates
            raise
        meter.news(meter.submit(waiting))
        news = meter.news(meter.submit(candidates))
        # A fault among the spare ones is for `fuzz` to find.
        with suppress(GenerationFault, InputError):
            spare = list(drawn) if news and not meter.has_seen_all() else []
            candidates, news = candidates + spare, news + meter.news(meter.submit(spare))
    order = sorted(range(len(candidates)), key=lambda index: not (index < len(news) and news[index]))
    for number, index in enumerate(sorted(order[:spare_places]), settings.cases - spare_places + 1):
        yield replace(candidates[index], name=generated_name(number))
